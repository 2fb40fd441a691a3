// What SQL files cannot show: every layout of Arrow, failures, interrupts and spilling. See also tests/test_bounded.py.
#include "exec/bounded/query.h"

#include <arrow/json/from_string.h>
#include <arrow/table.h>

#include <atomic>
#include <filesystem>
#include <numeric>

#include "base/scratch.h"
#include "base/testing.h"

namespace aglet::exec {
namespace {

using namespace std::chrono_literals;
using sql::PlanNode;
using Step = SplitReader::Step;
using SteadyClock = std::chrono::steady_clock;

const SqlType kBigInt{TypeKind::kBigInt};
const SqlType kString{TypeKind::kVarchar, SqlType::kUnlimited};

// Its two readers share a function, which is told how many steps came before.
class FunctionSource final : public Source {
 public:
  using Next = std::function<Result<Step>(int64_t)>;

  explicit FunctionSource(Next next) : next_(std::move(next)) {}

  SourceTraits traits() const override { return {.bounded = true}; }
  Result<std::string> Resume(const Positions&) override { return ""; }
  std::string Position() const override { return {}; }
  SourceProgress Progress() const override { return {}; }

  Result<std::optional<Stage>> NextStage() override {
    if (steps_ > 0) return std::nullopt;
    Stage stage;
    for (int i = 0; i < 2; ++i) stage.readers.push_back(std::make_unique<Reader>(*this));
    return std::optional(std::move(stage));
  }

 private:
  struct Reader final : SplitReader {
    explicit Reader(FunctionSource& of) : source(of) {}
    Result<Step> Next() override { return source.next_(source.steps_++); }
    FunctionSource& source;
  };

  Next next_;
  std::atomic<int64_t> steps_ = 0;
};

std::unique_ptr<Source> Open(const PlanNode& plan, const FunctionSource::Next& next,
                             const Runtime& runtime = {.threads = 2}) {
  return Must(OpenBoundedQuery(plan, [&](const PlanNode&) { return std::make_unique<FunctionSource>(next); }, runtime));
}

Status Drain(Source& source, const std::function<void(const RecordBatchPtr&)>& take) {
  ARROW_ASSIGN_OR_RAISE(const auto stage, source.NextStage());
  for (const auto& reader : stage->readers) {
    for (Step step; !step.finished;) {
      ARROW_ASSIGN_OR_RAISE(step, reader->Next());
      if (step.batch.rows) take(step.batch.rows);
    }
  }
  return Status::OK();
}

RecordBatchPtr Answer(const PlanNode& plan, const RecordBatchPtr& rows) {
  const auto source =
      Open(plan, [&](int64_t step) { return Step{.batch = {step == 0 ? rows : nullptr}, .finished = true}; });
  std::vector<RecordBatchPtr> batches;
  EXPECT_EQ(Drain(*source, [&](const RecordBatchPtr& batch) { batches.push_back(batch); }), Status::OK());
  return Must(arrow::ConcatenateRecordBatches(batches));
}

PlanNode Scan(std::vector<Column> columns) { return {sql::Scan{}, std::move(columns)}; }

PlanNode SortedByFirst(const PlanNode& input) { return {sql::Sort{{{.column = 0}}}, input.columns, {input}}; }

// Numbers in a scrambled order, and a text of 100 bytes.
std::vector<Column> WideColumns() { return {{"n", kBigInt}, {"text", kString}}; }

Step WideRows(int64_t step, int64_t steps) {
  if (step >= steps) return {.finished = true};
  arrow::Int64Builder numbers;
  arrow::StringBuilder texts;
  for (int64_t row = 0; row < kBatchRows; ++row) {
    const int64_t number = row * steps + step;
    std::ignore = numbers.Append(number);
    std::ignore = texts.Append(std::string(100, static_cast<char>('a' + number % 26)));
  }
  return {{arrow::RecordBatch::Make(ToArrowSchema(WideColumns()), kBatchRows,
                                    {Must(numbers.Finish()), Must(texts.Finish())})}};
}

TEST(BoundedQuery, EveryTypeSurvivesASortAndAGroup) {
  const SqlType real{TypeKind::kDouble};
  const SqlType texts{.kind = TypeKind::kArray, .children = {{"element", kString}}};
  const SqlType row{.kind = TypeKind::kRow, .children = {{"a", real}, {"b", texts}, {"c", {TypeKind::kNull}}}};
  const std::pair<SqlType, std::string> cases[] = {
      {kBigInt, "[0, 1, 2, 3, 4]"},
      {{TypeKind::kNull}, "[null, null, null, null, null]"},
      {{TypeKind::kBoolean}, "[true, false, null, true, true]"},
      {{TypeKind::kTinyInt}, "[1, -128, 127, null, 0]"},
      {{TypeKind::kSmallInt}, "[1, -32768, 32767, null, 0]"},
      {{TypeKind::kFloat}, "[1, NaN, -0.0, null, -Inf]"},
      {real, "[1, NaN, -0.0, null, -1e300]"},
      {{TypeKind::kDecimal, 18, 2}, R"(["1.00", "-9999999999999999.99", null, "0.01", "-0.01"])"},
      {{TypeKind::kDecimal, 38, 0},
       R"(["1", "-99999999999999999999999999999999999999", null, "18446744073709551616", "0"])"},
      {kString, R"(["x", "", "twelve bytes", "thirteen \u0000byte", null])"},
      {{TypeKind::kDate}, "[0, -2147483648, 2147483647, null, 1]"},
      {{TypeKind::kTime}, "[0, 86399999, 1, null, 1]"},
      {{TypeKind::kTimestampLtz, 9}, "[0, -9223372036854775808, 9223372036854775807, null, 1]"},
      {texts, R"([["skipped"], [], null, [null, "a text that is not inlined"], ["b"]])"},
      {{.kind = TypeKind::kMap, .children = {{"key", kString}, {"value", row}}},
       R"([[["a", null]], [["z", [1, ["x"], null]], ["a", null]], null, [], [["", [null, null, null]]]])"},
      {row, R"([[1, ["a"], null], null, [null, null, null], [-0.0, [], null], [NaN, [null], null]])"},
      {{TypeKind::kRow}, "[[], [], null, [], null]"},
  };
  std::vector<Column> columns;
  arrow::ArrayVector arrays;
  for (const auto& [type, json] : cases) {
    columns.push_back({"c", type});
    arrays.push_back(Must(arrow::json::ArrayFromJSONString(type.ToArrow(), json)));
  }
  const RecordBatchPtr rows = arrow::RecordBatch::Make(ToArrowSchema(columns), 5, arrays)->Slice(1);
  sql::Aggregate distinct{std::vector<int>(columns.size())};
  std::iota(distinct.keys.begin(), distinct.keys.end(), 0);
  const RecordBatchPtr answer = Answer(SortedByFirst({distinct, columns, {Scan(columns)}}), rows);
  ASSERT_OK(answer->ValidateFull());
  EXPECT_TRUE(answer->Equals(*rows, arrow::EqualOptions().nans_equal(true).signed_zeros_equal(false)))
      << answer->ToString();
}

TEST(BoundedQuery, CountsRowsWithoutColumns) {
  const PlanNode pairs{sql::Join{}, {}, {Scan({}), Scan({})}};
  EXPECT_EQ(Answer(pairs, arrow::RecordBatch::Make(ToArrowSchema({}), 150, arrow::ArrayVector{}))->num_rows(), 22'500);
}

TEST(BoundedQuery, AnInputsErrorKeepsItsKind) {
  const PlanNode plan = SortedByFirst(Scan(WideColumns()));
  const auto source = Open(plan, [](int64_t step) -> Result<Step> {
    if (step == 3) return Conflict("it's \"gone\"\nfor good");
    return WideRows(step, 5);
  });
  const Status status = Drain(*source, [](const RecordBatchPtr&) { ADD_FAILURE(); });
  EXPECT_TRUE(IsConflict(status));
  EXPECT_EQ(status.message(), "it's \"gone\"\nfor good");
}

TEST(BoundedQuery, ALimitEndsItsInput) {
  const PlanNode plan{sql::Limit{.rows = 2, .offset = kBatchRows - 1}, WideColumns(), {Scan(WideColumns())}};
  const auto source = Open(plan, [](int64_t step) { return WideRows(step, 1'000'000); });
  std::vector<int64_t> numbers;
  ASSERT_OK(Drain(*source, [&](const RecordBatchPtr& batch) {
    for (const auto number : static_cast<const arrow::Int64Array&>(*batch->column(0))) numbers.push_back(*number);
  }));
  EXPECT_THAT(numbers, testing::ElementsAre((kBatchRows - 1) * 1'000'000, 1));
}

// Each of these would run for hours: waiting for input, computing, and with a reader that does not read.
TEST(BoundedQuery, StopsPromptly) {
  const PlanNode pairs{sql::Join{}, {}, {Scan({}), Scan({})}};
  const PlanNode triples{sql::Join{}, {}, {pairs, Scan({})}};
  const PlanNode count{sql::Aggregate{.calls = {{.type = kBigInt}}}, {{"n", kBigInt}}, {triples}};
  const FunctionSource::Next idle = [](int64_t) {
    std::this_thread::sleep_for(10ms);
    return Step{};
  };
  const FunctionSource::Next many = [](int64_t) {
    return Step{.batch = {arrow::RecordBatch::Make(ToArrowSchema({}), 100'000, arrow::ArrayVector{})},
                .finished = true};
  };
  for (const auto& [plan, next] : {std::pair(&count, idle), {&count, many}, {&triples, many}}) {
    for (const int steps : {0, 1, 3}) {
      auto source = Open(*plan, next);
      auto stage = Must(source->NextStage());
      const auto start = SteadyClock::now();
      for (int i = 0; i < steps; ++i) EXPECT_FALSE(Must(stage->readers[0]->Next()).finished);
      stage.reset();
      source.reset();
      EXPECT_LT(SteadyClock::now() - start, 5s);
    }
  }
}

TEST(BoundedQuery, SortsByWayOfTheDiskAndCleansUp) {
  const auto folder = Must(ScratchFolder::Make());
  const std::string original = std::filesystem::temp_directory_path();
  setenv("TMPDIR", folder->path().c_str(), 1);
  constexpr int64_t kSteps = 60;
  const PlanNode plan = SortedByFirst(Scan(WideColumns()));
  auto source =
      Open(plan, [](int64_t step) { return WideRows(step, kSteps); }, {.threads = 2, .memory_bytes = 16 << 20});
  int64_t rows = 0;
  int64_t wrong = 0;
  bool spilled = false;
  EXPECT_EQ(Drain(*source,
                  [&](const RecordBatchPtr& batch) {
                    for (const auto& entry : std::filesystem::recursive_directory_iterator(folder->path()))
                      spilled |= entry.is_regular_file();
                    const auto& numbers = static_cast<const arrow::Int64Array&>(*batch->column(0));
                    const auto& texts = static_cast<const arrow::StringArray&>(*batch->column(1));
                    for (int64_t i = 0; i < batch->num_rows(); ++i, ++rows) {
                      wrong += numbers.Value(i) != rows || texts.GetView(i).back() != 'a' + rows % 26;
                    }
                  }),
            Status::OK());
  source.reset();
  setenv("TMPDIR", original.c_str(), 1);
  EXPECT_EQ(rows, kSteps * kBatchRows);
  EXPECT_EQ(wrong, 0);
  EXPECT_TRUE(spilled);
  EXPECT_TRUE(std::filesystem::is_empty(folder->path()));
}

}  // namespace
}  // namespace aglet::exec
