// What the optimiser makes of queries, and what follows from their plans. tests/queries checks their rows.
#include <arrow/scalar.h>
#include <fmt/format.h>

#include "sql/explain.h"
#include "sql/plan_analysis.h"
#include "sql/plan_identity.h"
#include "sql/plan_walk.h"
#include "sql/testing.h"

namespace aglet::sql {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr char kTables[] = R"(
  CREATE TABLE s (id INT PRIMARY KEY, name STRING, price DECIMAL(5, 2), at TIMESTAMP(3)) WITH ('a' = 'b');
  CREATE TABLE t (k BIGINT, v STRING) WITH ('c' = 'd');
  CREATE TABLE e (id INT, ts TIMESTAMP(3), v STRING, loud AS UPPER(v), pt AS PROCTIME(), WATERMARK FOR ts AS ts)
    WITH ('password' = 'ZQZ');)";

PlanNode Query(const std::string& text) { return Must(Bind(kTables + text)).query; }

// The steps, on one line.
std::string Steps(const PlanNode& node) {
  const std::string text = ExplainPlan({node});
  std::string steps = text.substr(0, text.find_first_of(" \n"));
  for (const PlanNode& input : node.inputs) steps += (&input == node.inputs.data() ? "(" : ", ") + Steps(input);
  return node.inputs.empty() ? steps : steps + ")";
}

TEST(Optimizer, AsksTheSourceForOnlyWhatItNeeds) {
  const PlanNode query =
      Query(R"(SELECT price FROM s /*+ OPTIONS('a' = 'z') */ WHERE (5 < id AND price BETWEEN 1 AND 2.5)
      AND id IN (7, 8.0) AND at = '2020-01-01' AND id <> 3 AND id < 9.5 AND (id = 1 OR at IS NULL) AND at IS NOT NULL)");
  const Scan& scan = *query.Find<Scan>();
  EXPECT_THAT(scan.columns, ElementsAre(0, 2, 3));
  EXPECT_EQ(scan.table.options.Find("a"), "z");
  std::vector<std::string> filters;
  for (const ColumnFilter& filter : scan.filters) {
    filters.push_back(fmt::format("{} {}", filter.column, static_cast<int>(filter.test)));
    for (const auto& value : filter.values) {
      EXPECT_TRUE(
          value->type->Equals(scan.table.columns[*FindColumn(scan.table.columns, filter.column)].type.ToArrow()));
      filters.back() += " " + value->ToString();
    }
  }
  EXPECT_THAT(filters, ElementsAre("id 3 5", "price 4 1.00", "price 2 2.50", "id 0 7 8", "at 0 2020-01-01 00:00:00.000",
                                   "at 6"));
  EXPECT_THAT(Query("SELECT count(*) FROM e").Find<Scan>()->columns, IsEmpty());
}

TEST(Optimizer, ExplainsAJoinWithItsKeysAndPushedFilters) {
  EXPECT_EQ(ExplainPlan(Must(Bind(kTables + std::string(R"(INSERT INTO t SELECT COUNT(*), loud FROM s, e
      WHERE s.id = e.id + 1 AND price > 2 AND name < v GROUP BY loud HAVING loud <> 'x')")))),
            R"(Insert into t
  Project EXPR$1 AS k, loud AS v
    Aggregate by=[loud] calls=[COUNT(*)]
      Project loud
        InnerJoin keys=[id = EXPR$5] on name < v
          Project id, name
            Filter price > 2.00
              Scan s columns=[id, name, price] skipping by=[price]
          Project v, loud, id + 1 AS EXPR$5
            Filter loud <> 'x'
              Project id, v, UPPER(v) AS loud
                Scan e columns=[id, v]
)");
}

TEST(Optimizer, LeavesOnlyTheStepsThatAreNeeded) {
  const std::pair<std::string, std::string> cases[] = {
      {"SELECT a + 1 FROM (SELECT id * 2 AS a, loud FROM (SELECT * FROM e ORDER BY v)) GROUP BY a",
       "Project(Aggregate(Project(Scan)))"},
      {"SELECT r, r FROM (SELECT RAND() AS r FROM t)", "Project(Project(Scan))"},
      {"SELECT k FROM (SELECT k + 1 AS k FROM (SELECT * FROM t ORDER BY v)) LIMIT 3", "Project(Limit(Sort(Scan)))"},
      {"SELECT v FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY pt DESC) AS r FROM e) WHERE r = 1",
       "Project(TopRows(Scan))"},
      {"SELECT v FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY id ORDER BY ts) AS r FROM e) WHERE r = 1 AND id = 2",
       "Project(TopRows(Filter(Scan)))"},
      {"SELECT LAG(v) OVER (ORDER BY ts) FROM e", "Project(Over(Watermark(Scan)))"},
      {"SELECT COUNT(*) FROM e WHERE id > 1 GROUP BY TUMBLE(ts, INTERVAL '1' DAY)",
       "Project(Aggregate(Project(Tumble(Project(Filter(Watermark(Scan)))))))"},
      {"SELECT COUNT(*) FROM e GROUP BY TUMBLE(pt, INTERVAL '1' DAY)",
       "Project(Aggregate(Project(Tumble(Project(Scan)))))"},
      {"SELECT k FROM t LEFT JOIN s ON v = name WHERE id > 1", "Project(InnerJoin(Scan, Project(Filter(Scan))))"},
      {"SELECT price FROM e LEFT JOIN s FOR SYSTEM_TIME AS OF pt ON e.id = s.id",
       "Project(LeftLookupJoin(Scan, Scan))"},
      {"SELECT * FROM (SELECT v FROM t UNION ALL SELECT v FROM e) WHERE v = 'a'",
       "Project(UnionAll(Filter(Scan), Filter(Scan)))"},
      {"SELECT k FROM t WHERE v IN (SELECT name FROM s)", "Project(SemiJoin(Scan, Scan))"},
      {"SELECT k FROM t WHERE NOT EXISTS (SELECT * FROM s WHERE name = v)", "Project(AntiJoin(Scan, Scan))"},
      {"SELECT (SELECT MAX(id) FROM s WHERE name = v) FROM t", "Project(LeftJoin(Scan, Project(Aggregate(Scan))))"}};
  for (const auto& [query, steps] : cases) EXPECT_EQ(Steps(Query(query)), steps) << query;
}

TEST(Optimizer, FindsHowFarApartTheTimesOfAJoinAre) {
  const auto explain = [](const std::string& from) { return ExplainPlan({Query("SELECT a.v FROM " + from)}); };
  const std::string windows = "TABLE(TUMBLE(TABLE e, DESCRIPTOR(ts), INTERVAL '1' DAY))";
  const std::pair<std::string, std::string> bounded[] = {
      {"e a, e b WHERE a.id = b.id AND a.ts BETWEEN b.ts - INTERVAL '4' SECOND AND b.ts", "apart=[0ms, 4000ms]"},
      {"e a FULL JOIN e b ON b.ts + INTERVAL '1' SECOND > a.ts AND INTERVAL '2' SECOND + a.ts >= b.ts",
       "apart=[-1000ms, 2000ms]"},
      {"(SELECT v, pt FROM e) a JOIN e b ON b.pt BETWEEN a.pt AND a.pt + INTERVAL '1' SECOND", "apart=[0ms, 1000ms]"},
      {windows + " a LEFT JOIN " + windows + " b USING (window_start, window_end)", "apart=[0ms, 0ms]"}};
  for (const auto& [from, bounds] : bounded) EXPECT_THAT(explain(from), HasSubstr(bounds));
  for (const char* from :
       {"e a JOIN e b ON a.ts < b.ts", "e a JOIN e b ON a.ts = b.ts OR a.id = b.id",
        "e a JOIN e b ON b.ts BETWEEN a.ts AND a.ts + INTERVAL '1' MONTH",
        "e a LEFT JOIN e b ON a.id = b.id WHERE a.ts = b.ts OR b.ts IS NULL", "e a JOIN s ON a.ts = s.at",
        "e a JOIN (SELECT * FROM e WHERE v IN (SELECT v FROM t)) b ON a.ts = b.ts"}) {
    EXPECT_THAT(explain(from), testing::AllOf(Not(HasSubstr("apart")), Not(HasSubstr("Watermark"))));
  }
}

TEST(Binder, RefusesWhatWouldGrowWithoutBound) {
  const auto chain = [](int links, std::string_view link) {
    std::string text = "WITH w0 AS (SELECT k FROM t)";
    for (int i = 1; i <= links; ++i) text += fmt::format(", w{} AS ({})", i, fmt::format(fmt::runtime(link), i - 1));
    return Bind(fmt::format("{}{} SELECT k FROM w{}", kTables, text, links));
  };
  EXPECT_THAT(chain(60, "SELECT k FROM w{0} UNION ALL SELECT k FROM w{0}"), FailsWith("too large"));
  EXPECT_THAT(chain(40, "SELECT DISTINCT k + 1 AS k FROM w{0}"), FailsWith("more than 20 groupings"));
  EXPECT_THAT(chain(5000, "SELECT k FROM w{0}"), FailsWith("nested too deep"));
  EXPECT_THAT(chain(30, "SELECT VAR_POP((SELECT k FROM w{0})) AS k FROM t"), FailsWith("too large"));
  EXPECT_LT(Size(Must(chain(40, "SELECT k FROM t WHERE k NOT IN (SELECT k FROM w{0})")).query), 100'000);
  const Plan doubling = Must(chain(100, "SELECT k + k AS k FROM w{0}"));
  EXPECT_LT(DescribeRows(doubling.query, std::vector<std::string>{"k"}).size(), 10'000);
}

TEST(Analysis, FindsUniqueKeys) {
  using Keys = std::vector<std::vector<int>>;
  const std::pair<std::string, Keys> cases[] = {
      {"SELECT name, CAST(id AS BIGINT) FROM s WHERE id > 1", {{1}}},
      {"SELECT CAST(id AS TINYINT), id + 1 FROM s", {}},
      {"SELECT COUNT(*), v, k FROM t GROUP BY k, v", {{1, 2}}},
      {"SELECT v FROM t GROUP BY k, v", {}},
      {"SELECT v, COUNT(*) FROM t GROUP BY ROLLUP (v)", {}},
      {"SELECT MAX(k) FROM t", {{}}},
      {"SELECT k, r FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY v) r FROM t) WHERE r < 3", {{0, 1}}},
      {"SELECT a.id, b.id FROM s a JOIN s b ON a.name = b.name", {{0, 1}}},
      {"SELECT a.id, n FROM s a LEFT JOIN (SELECT v, COUNT(*) n FROM t GROUP BY v) ON name = v", {{0}}},
      {"SELECT a.id, n FROM s a RIGHT JOIN (SELECT v, COUNT(*) n FROM t GROUP BY v) ON name = v", {}},
      {"SELECT id FROM s JOIN t ON name = v", {}},
      {"SELECT id FROM s UNION ALL SELECT id FROM s", {}}};
  for (const auto& [query, keys] : cases)
    EXPECT_EQ(UniqueKeys(Query(query), [](auto&) { return true; }), keys) << query;
  EXPECT_THAT(UniqueKeys(Query("SELECT id FROM s"), [](auto&) { return false; }), IsEmpty());
}

// Stored positions depend on these texts.
TEST(Analysis, DescribesRowsAsEarlierVersionsDid) {
  const std::pair<std::string, std::string> cases[] = {
      {"id FROM s WHERE price > 1 AND name IN ('a', 'b')",
       "where and(gt(`5:price,'1:1),in(`4:name,'1:a,'1:b));key `2:id;"},
      {"x.id i FROM s x WHERE (name IN ('b', 'a')) AND 1.0 < price",
       "where and(gt(`5:price,'1:1),in(`4:name,'1:a,'1:b));key `2:id;"},
      {"id FROM s WHERE name = at AND CAST(id AS DECIMAL(38, 0)) > price",
       "where and(gt(`2:id,`5:price),in(`4:name,`2:at));key `2:id;"},
      {"CAST(price AS INT) FROM s", "key `5:price;"},
      {"7 FROM s WHERE TRUE", "where '4:TRUE;key '1:7;"},
      {"NULL FROM s WHERE 1 = 1 AND id IS NOT NULL", "where and(in('1:1,'1:1),notnull(`2:id));key null;"},
      {"id FROM s WHERE id NOT BETWEEN 1 AND 2.5 OR at <> '2020-01-01' OR name IN ('a', NULL)",
       "where or(in(`4:name,'1:a),in(`4:name,null),ne(`2:at,'19:2020-01-01 00:00:00),"
       "not(and(ge(`2:id,'1:1),le(`2:id,'3:2.5))));key `2:id;"}};
  for (const auto& [select, text] : cases) {
    EXPECT_EQ(DescribeRows(Query("INSERT INTO t (k) SELECT " + select), std::vector<std::string>{"k"}), text);
  }
}

TEST(Analysis, DescribesTheRowsOfEveryInput) {
  const auto rows = [](std::string_view second) {
    const std::string insert = fmt::format("INSERT INTO t SELECT id, name FROM s UNION ALL SELECT {}", second);
    return DescribeRows(Query(insert), std::vector<std::string>{"k"});
  };
  EXPECT_EQ(rows("id, v FROM e WHERE id > 1"), rows("x.id, loud FROM e x WHERE 1 < id"));
  EXPECT_NE(rows("id, v FROM e WHERE id > 1"), rows("id, v FROM e WHERE id > 2"));
  EXPECT_NE(rows("id + 1, v FROM e"), rows("id - 1, v FROM e"));
}

TEST(Analysis, DescribesAPlanAlikeOnlyAfterCosmeticEdits) {
  const std::string base =
      DescribePlan(Query("SELECT v, SUM(id) FROM t JOIN s ON v = name WHERE k > 1 AND k < 9 GROUP BY v"));
  // Stored state depends on this text.
  EXPECT_EQ(base, R"(plan 1
Scan/0 `1:k BIGINT;`1:v STRING
Filter/1 and(gt($0,'1:1),lt($0,'1:9));BIGINT;STRING
Project/1 $1;STRING
Scan/0 `2:id INT;`4:name STRING
InnerJoin keys=[$0 = $2]/2 STRING;INT;STRING
Project/1 $0;cast($1,BIGINT);STRING;BIGINT
Aggregate by=[$0] calls=[SUM($1)]/1 STRING;BIGINT
Project/1 $0;cast($1,INT);STRING;INT
)");
  EXPECT_EQ(base, DescribePlan(Query(R"(select x.v AS w, sum(id) total from t /*+ OPTIONS('c' = 'e') */ x, s
                                        where 9 > k and name = x.v and k > 1 group by v)")));
  for (const char* other : {"SELECT v, MAX(id) FROM t JOIN s ON v = name WHERE k > 1 AND k < 9 GROUP BY v",
                            "SELECT v, SUM(DISTINCT id) FROM t JOIN s ON v = name WHERE k > 1 AND k < 9 GROUP BY v",
                            "SELECT v, SUM(id) FROM t LEFT JOIN s ON v = name WHERE k > 1 AND k < 9 GROUP BY v",
                            "SELECT v, SUM(id) FROM t JOIN s ON v = name WHERE k > 2 AND k < 9 GROUP BY v",
                            "SELECT v, SUM(id) FROM t JOIN s ON v = name WHERE k > 1 AND k < 9 GROUP BY v, k"}) {
    EXPECT_NE(base, DescribePlan(Query(other))) << other;
  }
  EXPECT_THAT(DescribePlan(Query("SELECT DISTINCT v FROM e")), Not(HasSubstr("ZQZ")));
}

}  // namespace
}  // namespace aglet::sql
