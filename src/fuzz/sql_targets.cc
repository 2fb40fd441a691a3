#include "fuzz/target.h"
#include "sql/plan_identity.h"
#include "sql/testing.h"

namespace aglet::fuzz {
namespace {

// Lexes, parses, binds and optimises, which also computes every constant expression.
bool RunScript(std::string_view text) {
  const sql::Script script(text);
  const bool parses = sql::Parse(script).ok();
  const sql::ParsedScript parsed = sql::ParseLeniently(script, 5);
  Require(parses == parsed.failures.empty(), "the strict and the lenient parser agree");
  for (const auto& failure : parsed.failures) {
    Require(failure.span.begin <= failure.span.end && failure.span.end <= script.text().size(),
            "a failure lies within the script");
    sql::NameCreatedAt(script, failure.span);
  }
  sql::EndsStatement(text);
  const Result<sql::Plan> plan = sql::Bind(std::string(text));
  if (plan.ok() && !plan->query.columns.empty()) sql::DescribePlan(plan->query);
  return plan.ok();
}

std::vector<std::string> Scripts() {
  const std::string tables = R"(
CREATE TABLE s (id INT PRIMARY KEY NOT ENFORCED, name VARCHAR(9), price DECIMAL(5, 2), tags MAP<STRING, ARRAY<INT>>,
  ts TIMESTAMP(3), p AS PROCTIME(), WATERMARK FOR ts AS ts - INTERVAL '5' SECOND) WITH ('password' = 'it''s');
CREATE TABLE t (k BIGINT, v STRING) PARTITIONED BY (v) WITH ('connector' = 'hudi');
)";
  return {tables + "INSERT INTO t /*+ OPTIONS('a' = 'b') */ SELECT id, UPPER(name) FROM s WHERE price BETWEEN 1 AND 2;",
          tables + "SELECT v, COUNT(DISTINCT k) FROM t LEFT JOIN s ON id = k GROUP BY ROLLUP (v) HAVING SUM(k) > 1;",
          tables + "SELECT window_end, MAX(id) FROM TABLE(TUMBLE(TABLE s, DESCRIPTOR(ts), INTERVAL '1' HOUR))\n" +
              "GROUP BY window_start, window_end;",
          tables + "WITH r AS (SELECT *, ROW_NUMBER() OVER (PARTITION BY v ORDER BY k DESC) n FROM t)\n" +
              "SELECT k FROM r WHERE n = 1 AND k NOT IN (SELECT id FROM s) UNION SELECT 1 ORDER BY 1 LIMIT 3;",
          "SET a.b = 600sec; -- note\nSELECT CAST('2021-03-04' AS DATE), X'00ff', ARRAY[1.5, NULL][1], 'a' LIKE '_%';"};
}

constexpr Target kTargets[] = {{"sql", RunScript, Scripts}};

}  // namespace

const std::span<const Target> kSqlTargets = kTargets;

}  // namespace aglet::fuzz
