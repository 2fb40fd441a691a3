#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <arrow/array.h>
#include <fmt/format.h>

#include <random>

#include "sql/cast.h"
#include "sql/testing.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using ::testing::ElementsAre;

constexpr char kTables[] = R"(
  CREATE TABLE s (id INT PRIMARY KEY, name STRING, price DECIMAL(5, 2), at TIMESTAMP(3)) WITH ('a' = 'b');
  CREATE TABLE t (k BIGINT, v STRING) WITH ('c' = 'd');)";

PlanNode Query(const std::string& text) { return Must(Bind(kTables + text)).query; }

SqlType Type(const std::string& text) { return Query("SELECT CAST(NULL AS " + text + ")").columns[0].type; }

std::string Show(const ast::Expression& expression) {
  if (expression.operands.empty()) return expression.text;
  const auto show = [](std::string* out, const ast::Expression& operand) { *out += Show(operand); };
  return fmt::format("({} {})", expression.text, absl::StrJoin(expression.operands, " ", show));
}

TEST(Parser, BindsOperatorsByPrecedence) {
  const std::pair<std::string, std::string> cases[] = {
      {"a OR b AND NOT c = 1 OR d", "(OR a (AND b (NOT (= c 1))) d)"},
      {"a - b - -1 * (c + d)", "(- (- a b) (* -1 (+ c d)))"},
      {"a NOT BETWEEN 1 AND 2 AND b IS NOT NULL", "(AND (NOT (BETWEEN a 1 2)) (IS NOT NULL b))"},
      {"a<=-1 IS NULL", "(IS NULL (<= a -1))"},
      {"x.`y``z` in (1, f(*))", "(IN (y`z x) 1 (F *))"}};
  for (const auto& [text, tree] : cases) {
    const auto statements = Must(Parse(Script("select " + text)));
    EXPECT_EQ(Show(std::get<ast::Select>(std::get<ast::Query>(statements[0].body).body).items[0].expression), tree);
  }
}

TEST(Parser, ReadsTypesWithFlinksDefaults) {
  const std::pair<std::string, std::string> cases[] = {
      {"varchar", "STRING"},
      {"numeric", "DECIMAL(10, 0)"},
      {"double precision", "DOUBLE"},
      {"timestamp with local time zone", "TIMESTAMP_LTZ(6)"},
      {"time(3) without time zone", "TIME(3)"},
      {"map <char, array<int not null>>", "MAP<CHAR(1), ARRAY<INT>>"},
      {"row(a binary 'note', `b c` bytes array)", "ROW<`a` BINARY(1), `b c` ARRAY<BYTES>>"}};
  for (const auto& [text, spelling] : cases) EXPECT_EQ(Type(text).ToString(), spelling);
}

TEST(Parser, ReadsSettingsQuotedAndBare) {
  const auto statements =
      Must(Parse(Script("set a.b-c=600sec;SET 'k' = 'it''s; ok';; SET d = hdfs://h:1/x--y -- z\n")));
  std::vector<std::string> pairs;
  pairs.reserve(statements.size());
  for (const auto& statement : statements) {
    pairs.push_back(std::get<ast::Set>(statement.body).key + "|" + std::get<ast::Set>(statement.body).value);
  }
  EXPECT_THAT(pairs, ElementsAre("a.b-c|600sec", "k|it's; ok", "d|hdfs://h:1/x--y"));
}

TEST(Parser, SaysWhatIsWrongAndWhere) {
  const std::pair<std::string, std::string> cases[] = {
      {"SELECT 1;\r\n  SELEC 2", "line 2, column 3: expected a statement, found \"SELEC\"; did you mean SELECT?"},
      {"SELECT a FORM t", "found \"FORM\"; did you mean FROM?"},
      {"SELECT * FROM t WHRE a = 1", "did you mean WHERE?"},
      {"SELECT 1\nSELECT 2", "line 2, column 1: expected \";\""},
      {"SELECT a, FROM t", "column 11: expected an expression, found \"FROM\""},
      {"SELECT (1", "expected \")\", found the end of the script"},
      {"SELECT 'a", "column 8: this quote is never closed"},
      {"SELECT 1 /* a", "this comment is never closed"},
      {"SELECT 0x1F", "a number runs into a word"},
      {"SELECT \"a\"", "double quotes are not Flink SQL"},
      {"SELECT ‘a’", "full-width or curly quote"},
      {"SELECT 名，b", "column 9: this is a full-width comma"},
      {"SET a=b；", "full-width semicolon"},
      {"SELECT '\xC4\xE3'", "not valid UTF-8"},
      {"CREATE TABLE t (a STRNG)", "expected a type, found \"STRNG\"; did you mean STRING?"},
      {"CREATE TABLE t (a DECIMAL(39))", "a precision from 1 to 38"},
      {"CREATE TABLE t (a DECIMAL(3, 4))", "a scale from 0 to 3"},
      {"CREATE TABLE t (order INT)", "a keyword needs `backticks`"},
      {"CREATE TABLE t (a INT PRIMARY KEY, PRIMARY KEY (a))", "already has a primary key"},
      {"CREATE TABLE t (a INT) WITH ('a' = 'b' 'c' = 'd')", "expected \",\" or \")\", found \"'c'\""},
      {"DROP TABLE a.b.c.d", "at most three parts"},
      {"SELECT * FROM a LEFT JOIN b WHERE a.x = b.x", "expected ON or USING"},
      {"SELECT * FROM a /*+ OPTION('k' = 'v') */", "did you mean OPTIONS?"},
      {"SELECT * FROM t MATCH_RECOGNIZE (PARTITION BY k)", "MATCH_RECOGNIZE is not supported"},
      {"SELECT * FROM t, LATERAL TABLE(split(a))", "the table function SPLIT is not supported"},
      {"WITH RECURSIVE r AS (SELECT 1) SELECT * FROM r", "WITH RECURSIVE is not supported"},
      {"SELECT 1 GROUP BY CUBE (a, b, c, d, e, f, g, h, i, j, k, l, m)", "more than 4096 grouping sets"}};
  for (const auto& [text, message] : cases) EXPECT_THAT(Parse(Script(text)), FailsWith(message)) << text;
}

TEST(Parser, RefusesAbsurdNestingButNotLongLists) {
  constexpr int kMany = 20'000;
  for (const std::string& text :
       {"SELECT " + Repeat("(", kMany), Repeat("(", kMany), "SELECT " + Repeat("NOT ", kMany),
        "SELECT " + Repeat("- ", kMany), "SELECT 1" + Repeat("+1", kMany), "SELECT 1" + Repeat(" IS NULL", kMany),
        "SELECT " + Repeat("ARRAY[", kMany), Repeat("SELECT * FROM (", kMany), "SELECT * FROM " + Repeat("(", kMany),
        "SELECT * FROM t" + Repeat(", t", kMany), "SELECT 1" + Repeat(" EXCEPT SELECT 1", kMany),
        Repeat("WITH a AS (", kMany), "SELECT 1 GROUP BY " + Repeat("GROUPING SETS (", kMany),
        "SELECT " + Repeat("SUM(a) OVER (ORDER BY ", kMany), "CREATE TABLE t (a " + Repeat("ROW<a ", kMany),
        "CREATE TABLE t (a INT" + Repeat(" ARRAY", kMany)}) {
    EXPECT_THAT(Parse(Script(text)), FailsWith("nested more than 200 deep")) << text.substr(0, 40);
  }
  EXPECT_THAT(Bind("SELECT TRUE" + Repeat(" BETWEEN TRUE AND TRUE", 100)), FailsWith("too complex"));
  ASSERT_OK(Bind(kTables + ("SELECT id FROM s WHERE id = 0" + Repeat(" OR id = 1", kMany))).status());
}

// Whichever character is lost or mistyped, no message may show the password or a part of it.
TEST(Script, NeverShowsASecret) {
  for (const std::string text :
       {"CREATE TABLE t (a INT) WITH ('username' = 'root', 'password' = 'ZQZ QZQ', 'port' = '1'); SELECT x FROM t",
        "CREATE TABLE t (a INT) WITH (\n'user' = 'root',\n'access.key.secret'\n  =\n  'ZQZQZQ'\n); SELECT x FROM t",
        "CREATE TABLE t (a INT) WITH ('url' = 'mysql://root:ZQZQZQ@host/db'); SELECT x FROM t",
        "SET 'fs.token' = 'QZQZQZ'; SELECT x"}) {
    for (size_t at = 0; at < text.size(); ++at) {
      // A key or an address that is itself misspelt cannot be known for a secret's.
      if (absl::ascii_islower(text[at]) || std::string_view(":/@").find(text[at]) != std::string_view::npos) continue;
      for (const std::string typo : {"", "'", "\"", "`", "’", "，", "\n", " ", ","}) {
        const std::string broken = std::string(text).replace(at, 1, typo);
        const std::string message = Bind(broken).status().message();
        EXPECT_FALSE(message.find("ZQ") != std::string::npos || message.find("QZ") != std::string::npos)
            << broken << "\n"
            << message;
      }
    }
  }
  EXPECT_THAT(Bind("SET fs.password=ZQZ QZQ"), FailsWith("found \"******\"\n  SET fs.password=******\n"));
  EXPECT_THAT(Bind("CREATE TABLE t (token STRING, passed BOOLEN)"), FailsWith("(token STRING, passed BOOLEN)"));
}

TEST(Parser, SurvivesMutatedScripts) {
  const std::string valid = std::string(kTables) + R"(INSERT INTO t /*+ OPTIONS('a'='b') */ (v, k)
    SELECT CAST(MAP['a', ARRAY[1.5e0, NULL]] AS STRING), s.id FROM s WHERE at > '2020-01-01' AND price NOT IN (1, 2.5);
    VALUES (ROW(X'00', DATE '2020-01-01'), -1), (NULL, 2.5) LIMIT 1; SELECT count(*), min(name) m FROM s x;
    WITH w AS (SELECT id, RANK() OVER (PARTITION BY name ORDER BY at) r FROM s) SELECT v, SUM(r) FROM w FULL JOIN t
    ON k = id WHERE NOT EXISTS (SELECT 1 FROM s WHERE s.id > w.r) GROUP BY ROLLUP (v) UNION SELECT name, (SELECT MAX(k)
    FROM t WHERE v = name) FROM TABLE(TUMBLE(TABLE s, DESCRIPTOR(at), INTERVAL '1' DAY)), UNNEST(ARRAY[id]) u ORDER BY 2)";
  ASSERT_OK(Bind(valid).status());
  std::mt19937 random(1);  // NOLINT: a fixed seed
  for (int round = 0; round < 3000; ++round) {
    std::string text = valid;
    for (int edits = 1 + round % 3; edits > 0; --edits) {
      text.replace(random() % text.size(), random() % 8, valid.substr(random() % valid.size(), random() % 8));
    }
    if (const Status status = Bind(text).status(); !status.ok() && !status.IsAlreadyExists()) {
      ASSERT_TRUE(status.message().starts_with("line ")) << text << status;
    }
  }
}

// Columns take short cuts that single values do not.
TEST(Cast, GivesAColumnWhatItGivesEachValue) {
  const PlanNode samples = Query(R"(VALUES
    (TRUE, CAST(-128 AS TINYINT), 2147483647, -9223372036854775807, CAST(0.1 AS FLOAT), 1e300, -999.99, '12', X'31',
     DATE '1969-12-31', TIME '01:02:03', TIMESTAMP '1969-12-31 23:59:59.9', ARRAY[1], MAP['k', ROW(1)]),
    (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
    (FALSE, CAST(1 AS TINYINT), -3, 16777217, CAST(-2.5 AS FLOAT), -0.5e0, 0.05, '1', X'3132',
     DATE '2021-03-04', TIME '23:59:59', TIMESTAMP '2021-03-04 05:06:07.1', ARRAY[NULL, 2], MAP['l', NULL]))");
  const absl::TimeZone zone = absl::FixedTimeZone(3600);
  int compared = 0;
  for (const char* name :
       {"BOOLEAN",       "TINYINT",        "BIGINT",        "FLOAT",         "DOUBLE",
        "DECIMAL(5, 1)", "DECIMAL(22, 3)", "DECIMAL(3)",    "CHAR(2)",       "VARCHAR(1)",
        "STRING",        "BINARY(2)",      "BYTES",         "DATE",          "TIME",
        "TIMESTAMP(0)",  "TIMESTAMP(9)",   "TIMESTAMP_LTZ", "ARRAY<DOUBLE>", "MAP<STRING, ROW<a INT>>"}) {
    const SqlType to = Type(name);
    for (int i = 0; i < std::ssize(samples.columns); ++i) {
      const SqlType& from = samples.columns[i].type;
      if (!CanCast(from, to) || (IsText(from) && !IsText(to) && !IsNumber(to))) continue;
      const auto values = samples.Find<Values>()->rows->column(i);
      const auto cast = Must(CastArray(values, from, to, zone));
      ASSERT_OK(cast->ValidateFull());
      ASSERT_TRUE(cast->type()->Equals(to.ToArrow()));
      for (int row = 0; row < 3; ++row, ++compared) {
        EXPECT_TRUE(ReadValue(*cast, row, to) == Must(CastValue(ReadValue(*values, row, from), from, to, zone)))
            << from.ToString() << " to " << name << ", row " << row;
      }
    }
  }
  EXPECT_GT(compared, 300);
}

}  // namespace
}  // namespace aglet::sql
