#include "exec/computed_columns.h"

#include <arrow/array.h>
#include <arrow/builder.h>

#include "base/change_batch.h"
#include "base/team.h"
#include "base/testing.h"
#include "sql/expression_binder.h"
#include "sql/expression_builder.h"
#include "sql/expression_parser.h"

namespace aglet::exec {
namespace {

class OneColumn : public sql::Names {
 public:
  Result<std::optional<sql::Expression>> Resolve(const sql::ast::Expression& syntax) override {
    if (syntax.kind != sql::ast::Expression::Kind::kName) return std::nullopt;
    return sql::ColumnAt(0, {TypeKind::kBigInt});
  }
};

sql::Expression Bind(std::string_view text) {
  const sql::Script script(text);
  sql::TokenReader reader(script);
  OneColumn names;
  return Must(sql::BindExpression(script, {}, names, sql::ParseExpression(reader)));
}

RecordBatchPtr Numbers(int64_t first) {
  arrow::Int64Builder numbers;
  for (int64_t n = first; n < first + kBatchRows; ++n)
    EXPECT_TRUE((n % 7 == 1 ? numbers.AppendNull() : numbers.Append(n)).ok());
  return arrow::RecordBatch::Make(arrow::schema({arrow::field("n", arrow::int64())}), kBatchRows,
                                  {Must(numbers.Finish())});
}

TEST(ComputedColumns, AreTheSameOnAnyNumberOfThreads) {
  std::vector<arrow::ArrayVector> results;
  for (const int threads : {1, 5}) {
    Team team(threads, 1);
    const Team::Worker worker(team);
    ComputedColumns columns;
    for (const char* text : {"n", "SHA256(CAST(n AS STRING))", "RAND(3)", "MAP[1, ARRAY[ROW(n > 9, 'x')]]", "5 / n"})
      ASSERT_OK(columns.Add(Bind(text), absl::UTCTimeZone(), text));
    // The first batch shows what they cost.
    Must(columns.Compute(*Numbers(1)));
    results.push_back(Must(columns.Compute(*Numbers(100'000))));
    EXPECT_THAT(columns.Compute(*Numbers(-kBatchRows + 9)), FailsWith("5 / n: division by zero"));
  }
  for (size_t i = 0; i < results[0].size(); ++i) EXPECT_TRUE(results[1][i]->Equals(results[0][i])) << i;
}

}  // namespace
}  // namespace aglet::exec
