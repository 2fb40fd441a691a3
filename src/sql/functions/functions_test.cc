#include <absl/strings/str_split.h>
#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <random>
#include <thread>

#include "base/calendar.h"
#include "base/change_batch.h"
#include "base/testing.h"
#include "base/time_zone.h"
#include "sql/evaluate.h"
#include "sql/expression_binder.h"
#include "sql/expression_parser.h"
#include "sql/literal.h"

namespace aglet::sql {
namespace {

// Each name is a column of a batch, or else the constant that it has in one row.
class Columns : public Names {
 public:
  Result<std::optional<Expression>> Resolve(const ast::Expression& syntax) override {
    if (syntax.kind != ast::Expression::Kind::kName) return std::nullopt;
    const int index = *FindColumn(columns, syntax.text);
    const SqlType& type = columns[index].type;
    return row ? Constant(type, ReadValue(*batch->column(index), *row, type)) : ColumnAt(index, type);
  }

  Result<Expression> Bind(std::string_view text) {
    const Script script(text);
    TokenReader reader(script);
    const ast::Expression syntax = ParseExpression(reader);
    ARROW_RETURN_NOT_OK(reader.status());
    return BindExpression(script, settings, *this, syntax);
  }

  ExpressionSettings settings{*ParseTimeZone("America/New_York")};
  std::vector<Column> columns;
  RecordBatchPtr batch;
  std::optional<int64_t> row;
};

// A name, then an array of the values that the column draws from.
constexpr std::string_view kSamples[] = {
    "b ARRAY[TRUE, FALSE, NULL]",
    "t CAST(ARRAY[-128, 0, 3, 127, NULL] AS ARRAY<TINYINT>)",
    "i ARRAY[-2147483648, -2, 0, 1, 2, 7, NULL]",
    "n ARRAY[-9223372036854775808, 0, 1615705200, 9223372036854775807]",
    "f CAST(ARRAY[0.1, -2.5, NULL] AS ARRAY<FLOAT>)",
    "c ARRAY[-999.99, 0.05, 0, NULL]",
    "w ARRAY[9999999999999999999.9999999999999999999, -0.5, NULL]",
    "s ARRAY['', '12', 'a,b=2', 'é😀x', '2021-11-07 01:30:00', '{\"a\": [1, 2]}', NULL]",
    "ts ARRAY[TIMESTAMP '1969-12-31 23:59:59.999999', TIMESTAMP '2021-03-14 02:30:00', NULL]",
    "a ARRAY[ARRAY[1], ARRAY[2, NULL, 2], NULL]",
    "m ARRAY[MAP['12', 1], MAP['', 2, 'k', NULL], NULL]",
    "r ARRAY[ROW(1, 'x'), ROW(2, '7'), NULL]"};

constexpr std::string_view kExpressions = R"(t * t + i
n / t
n % i - f
-t + ABS(n)
c * w / c
ROUND(w + c, 1) > w
ROUND(n, t)
ROUND(f, i)
b AND i > 0 OR NOT b AND s IS NULL
i <> 0 AND 10 / i > 1
s IN ('', '12') = (i IN (1, 2))
CASE WHEN i = 0 THEN t WHEN i = 1 THEN 5 / i WHEN b THEN CASE WHEN t <> 0 THEN i / t END ELSE 9 END
CASE WHEN i = 7 THEN UPPER(s) WHEN b THEN 'yes' ELSE s || s END
CASE WHEN b THEN a WHEN i = 2 THEN ARRAY[i, t] END
COALESCE(i, NULLIF(t, 0), TRY_CAST(s AS INT), 100 / t)
COALESCE(b, i > 0, s = '')
GREATEST(t, i, c)
CONCAT_WS(s, 'x', SUBSTRING(s, t), CAST(c AS STRING), CAST(b AS CHAR(5)))
s LIKE '%_2%' OR REGEXP(s, '^a')
REGEXP_REPLACE(s, '\d*', LPAD(s, t, '-'))
STR_TO_MAP(s)
SPLIT(s, ',')[i % 2 + 2]
MD5(s) || JSON_QUERY(s, '$.a')
JSON_OBJECT('a' VALUE a, 'm' VALUE m, 'r' VALUE r, 'n' VALUE JSON_ARRAY(c, ts))
CAST(ts AS TIMESTAMP_LTZ(3)) + t * INTERVAL '1' MONTH
DATE_FORMAT(FLOOR(ts TO WEEK), 'yyyyMMdd') || FROM_UNIXTIME(n)
UNIX_TIMESTAMP(s) + TIMESTAMPDIFF(MONTH, ts, TO_TIMESTAMP(s))
a[i % 2 + 2] + m[s] + (r).`EXPR$0` + CARDINALITY(m)
ROW(a, m, s) = ROW(a, m, '12')
TRY_CAST(r AS ROW<x DOUBLE, y INT>)
CAST(m AS MAP<CHAR(2), DECIMAL(3, 1)>)
MAP_UNION(m, MAP['k', i, COALESCE(s, 'k'), t])
MAP_FROM_ARRAYS(MAP_KEYS(m), MAP_VALUES(m))
MAP_ENTRIES(m)
ARRAY_SORT(ARRAY_UNION(ARRAY_APPEND(a, i), ARRAY_SLICE(a, t)), b)
ARRAY_POSITION(ARRAY_REMOVE(a, t), i) + ARRAY_MAX(a)
ARRAY_JOIN(CAST(a AS ARRAY<STRING>), s, '?'))";

Columns RandomColumns(std::mt19937& random) {
  constexpr int kRows = 150;
  Columns names;
  arrow::ArrayVector arrays;
  for (const std::string_view sample : kSamples) {
    const Expression choices = Must(names.Bind(sample.substr(sample.find(' '))));
    const SqlType& type = ItemType(choices.type, 0);
    std::vector<Value> values(kRows);
    for (Value& value : values) value = choices.value.items()[random() % choices.value.items().size()];
    names.columns.push_back({std::string(sample.substr(0, sample.find(' '))), type});
    arrays.push_back(Must(ToArray(values, type)));
  }
  names.batch = arrow::RecordBatch::Make(ToArrowSchema(names.columns), kRows, arrays);
  return names;
}

TEST(Functions, GiveAnySliceOfAColumnWhatTheyGiveEachConstant) {
  std::mt19937 random(1);  // NOLINT: a fixed seed
  Columns names = RandomColumns(random);
  for (const std::string_view text : absl::StrSplit(kExpressions, '\n')) {
    SCOPED_TRACE(text);
    std::vector<Result<Value>> expected;
    for (names.row = 0; *names.row < names.batch->num_rows(); ++*names.row) {
      expected.push_back(EvaluateOnce(Must(names.Bind(text)), names.settings.zone));
    }
    names.row.reset();
    const Expression expression = Must(names.Bind(text));
    int compared = 0;
    for (int round = 0; round < 60; ++round) {
      const auto first = static_cast<int64_t>(random() % 70);
      const auto count = static_cast<int64_t>(random() % (round % 2 == 0 ? 4 : 80));
      const auto given = Must(Compile(expression, names.settings.zone))(*names.batch->Slice(first, count));
      ASSERT_EQ(given.ok(),
                std::all_of(&expected[first], &expected[first + count], [](const auto& it) { return it.ok(); }));
      if (!given.ok()) continue;
      ASSERT_OK((*given)->ValidateFull());
      ASSERT_TRUE((*given)->type()->Equals(expression.type.ToArrow()));
      ASSERT_EQ((*given)->length(), count);
      for (int64_t row = 0; row < count; ++row, ++compared) {
        ASSERT_TRUE(ReadValue(**given, row, expression.type) == *expected[first + row]) << "row " << first + row;
      }
    }
    EXPECT_GT(compared, 10);
  }
}

TEST(Functions, GiveTheRemainderByAConstantOfAnySize) {
  std::mt19937_64 random(GTEST_FLAG_GET(random_seed));
  std::vector<int64_t> numbers{0, 1, -1, 2, INT32_MAX, UINT32_MAX - 1, UINT32_MAX, int64_t{1} << 32, INT64_MAX};
  while (numbers.size() < 200) numbers.push_back(static_cast<int64_t>(random()) >> random() % 64);
  std::vector<Value> values;
  values.reserve(numbers.size());
  for (const int64_t number : numbers) values.push_back({number});
  Columns names;
  names.columns = {{"n", {TypeKind::kBigInt}}};
  names.batch = arrow::RecordBatch::Make(ToArrowSchema(names.columns), std::ssize(values),
                                         {Must(ToArray(values, names.columns[0].type))});
  for (const int64_t divisor : numbers) {
    if (divisor == 0) continue;
    const Expression expression = Must(names.Bind("n % CAST(" + std::to_string(divisor) + " AS BIGINT)"));
    const auto given = Must(Must(Compile(expression, names.settings.zone))(*names.batch));
    for (size_t row = 0; row < numbers.size(); ++row) {
      ASSERT_EQ(given->data()->GetValues<int64_t>(1)[row], numbers[row] % divisor) << numbers[row] << " % " << divisor;
    }
  }
}

TEST(Functions, ASeedGivesEachEvaluatorTheSameSequenceOnAnyThread) {
  std::mt19937 random(1);  // NOLINT: a fixed seed
  Columns names = RandomColumns(random);
  const Expression draw = Must(names.Bind("RAND(42)"));
  const auto next = [&](const Evaluator& evaluator) {
    return ReadValue(*Must(evaluator(*names.batch->Slice(0, 1))), 0, draw.type).real();
  };
  for (int round = 0; round < 3; ++round) {
    EXPECT_EQ(Must(EvaluateOnce(draw, names.settings.zone)).real(), 0.7275636800328681);
    const Evaluator evaluator = Must(Compile(draw, names.settings.zone));
    EXPECT_EQ(next(evaluator), 0.7275636800328681);
    std::thread([&] { EXPECT_EQ(next(evaluator), 0.6832234717598454); }).join();
  }
}

TEST(Functions, HashBytesThatAreNotTextAsEarlierVersionsDid) {
  EXPECT_EQ(Must(Columns().Bind("HASH_CODE(X'6180C3A9FFE4B8F09F9880')")).value.integer(), 714284459);
}

TEST(Functions, ReadTheClockForEachBatchUnlessTheQueryHasAStart) {
  struct TickingClock : Clock {
    TimePoint Now() const override { return TimePoint(Duration(++ticks)); }
    void Sleep(Duration /*duration*/) override {}
    mutable int64_t ticks = 0;
  } clock;
  std::mt19937 random(1);  // NOLINT: a fixed seed
  Columns names = RandomColumns(random);
  const Expression now = Must(names.Bind("NOW()"));
  const Evaluator evaluator = Must(Compile(now, names.settings.zone, clock));
  for (const int64_t tick : {1, 2}) EXPECT_EQ(ReadValue(*Must(evaluator(*names.batch)), 9, now.type).integer(), tick);
  names.settings.query_start = TimePoint(Duration(5));
  EXPECT_EQ(Must(names.Bind("CAST(LOCALTIMESTAMP AS STRING)")).value.bytes(), "1969-12-31 19:00:00.005");
  EXPECT_FALSE(IsDeterministic(Must(names.Bind("YEAR(PROCTIME())"))));
}

TEST(Calendar, AgreesWithAbseil) {
  std::mt19937_64 random(1);  // NOLINT: a fixed seed
  for (const char* name : {"America/New_York", "Australia/Lord_Howe", "Pacific/Apia", "UTC"}) {
    const absl::TimeZone zone = *ParseTimeZone(name);
    ZoneOffsets offsets(zone);
    int64_t second = 0;
    for (int step = 0; step < 40'000; ++step) {
      second = step % 10'000 == 0 ? static_cast<int64_t>(random() % 40'000) * 500'000 - 4'000'000'000 : second + 1800;
      if (step == 1) second = 1'310'000'000;  // the year in which Samoa skipped a day
      const absl::CivilSecond civil = absl::CivilSecond(1970) + second;
      const Date date = DateOf(FloorDivide(second, kSecondsPerDay));
      ASSERT_EQ(absl::CivilDay(date.year, date.month, date.day), absl::CivilDay(civil));
      ASSERT_EQ(DaysOf(date), FloorDivide(second, kSecondsPerDay));
      ASSERT_EQ(offsets.At(second), zone.At(absl::FromUnixSeconds(second)).offset);
      ASSERT_EQ(offsets.InstantOf(second), absl::ToUnixSeconds(zone.At(civil).pre));
    }
  }
}

}  // namespace
}  // namespace aglet::sql
