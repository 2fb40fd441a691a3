#include "exec/bounded/statement.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <utility>

#include "exec/bounded/renderer.h"
#include "sql/plan_walk.h"

namespace aglet::exec::bounded {
namespace {

using sql::PlanNode;

// DuckDB refuses a greater LIMIT or OFFSET, and no table is so long.
constexpr int64_t kMostRows = int64_t{1} << 61;

// Whether to leave it to OpenInput. What stands on a join or a group stays in this statement where it can, because a
// second statement would take a second share of memory.
bool IsInput(const PlanNode& node) {
  if (node.inputs.empty()) return true;
  if (node.As<sql::AssignWindows>() != nullptr) return sql::Reach(node) == 0;
  bool stateless = node.As<sql::Unnest>() != nullptr || node.As<sql::Watermark>() != nullptr;
  if (const auto* filter = node.As<sql::Filter>()) stateless = IsLocal(filter->condition);
  if (const auto* project = node.As<sql::Project>()) stateless = std::ranges::all_of(project->expressions, IsLocal);
  return stateless && IsInput(node.inputs[0]);
}

std::string_view JoinWord(sql::Join::Kind kind) {
  constexpr std::string_view kWords[] = {"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"};
  return kWords[static_cast<int>(kind)];
}

std::string_view SetWords(sql::SetOperation::Kind kind) {
  constexpr std::string_view kWords[] = {" UNION ALL ", " INTERSECT ALL ", " EXCEPT ALL "};
  return kWords[static_cast<int>(kind)];
}

// A source can be read only once, but a subquery may be written several times.
std::string ShareRepeatedInputs(std::string select, std::span<const Statement::Input> inputs) {
  Names shared;
  for (const Statement::Input& input : inputs) {
    const std::string call = input.name + "()";
    if (select.find(call) == select.rfind(call)) continue;
    absl::StrReplaceAll({{call, input.name}}, &select);
    shared.push_back(fmt::format("{} AS MATERIALIZED (FROM {})", input.name, call));
  }
  return shared.empty() ? select : fmt::format("WITH {} {}", CommaList(shared), select);
}

}  // namespace

Result<Statement> RenderStatement(const PlanNode& query, Grouping grouping, std::vector<const PlanNode*> outside) {
  return Renderer(grouping, std::move(outside)).Render(query);
}

Result<Statement> Renderer::Render(const PlanNode& query) && {
  ARROW_ASSIGN_OR_RAISE(const Relation rows, Render(query, Arrival::kIgnored));
  statement_.sorted = rows.sorted;
  statement_.sql =
      ShareRepeatedInputs(fmt::format("SELECT {} FROM {} {}", rows.columns.empty() ? "true" : CommaList(rows.columns),
                                      rows.from, rows.sorted ? OrderBy(rows.order) : ""),
                          statement_.inputs);
  return std::move(statement_);
}

std::string Renderer::NewName(std::string_view prefix) { return fmt::format("{}{}", prefix, ++names_); }

std::string Renderer::Nest(std::string_view select) { return fmt::format("({}) {}", select, NewName("t")); }

Names Renderer::Extend(Relation& relation, const Names& values) {
  Names names;
  Names items;
  for (const std::string& value : values) items.push_back(value + " AS " + names.emplace_back(NewName()));
  if (!items.empty()) relation.from = Nest(fmt::format("SELECT *, {} FROM {}", CommaList(items), relation.from));
  return names;
}

void Renderer::Restrict(Relation& relation, std::string_view clauses) {
  relation.from = Nest(fmt::format("SELECT * FROM {} {}", relation.from, clauses));
}

Result<Relation> Renderer::Render(const PlanNode& node, Arrival arrival) {
  if (IsInput(node) || std::ranges::count(statement_.outside, &node) > 0) return RenderInput(node, arrival);
  if (node.As<sql::Watermark>() != nullptr) return Render(node.inputs[0], arrival);
  return std::visit(
      [&](const auto& step) -> Result<Relation> {
        if constexpr (requires { RenderStep(step, node, arrival); }) return RenderStep(step, node, arrival);
        return Status::NotImplemented(
            "TUMBLE, HOP and CUMULATE are not supported over rows that depend on an outer query");
      },
      node.step);
}

Result<Relation> Renderer::RenderInput(const PlanNode& node, Arrival arrival) {
  auto input = std::ranges::find(statement_.inputs, &node, &Statement::Input::node);
  if (input == statement_.inputs.end())
    input = statement_.inputs.insert(input, {fmt::format("input{}", statement_.inputs.size()), &node});
  input->in_order |= arrival == Arrival::kDecides;
  Relation rows;
  const std::string number = NewName();
  for (size_t i = 0; i < node.columns.size(); ++i) rows.columns.push_back(NewName());
  rows.from = fmt::format("{}() {}({})", input->name, NewName("t"), CommaList(Concat({number}, rows.columns)));
  if (arrival != Arrival::kIgnored) rows.order = {{.column = number, .never_null = true}};
  return rows;
}

Result<Relation> Renderer::RenderStep(const sql::Filter& filter, const PlanNode& node, Arrival arrival) {
  ARROW_ASSIGN_OR_RAISE(Relation rows, Render(node.inputs[0], arrival));
  ARROW_ASSIGN_OR_RAISE(const Condition condition,
                        RenderCondition(filter.condition, rows.columns, rows.columns.size()));
  if (!condition.visible.empty()) Restrict(rows, "WHERE " + condition.visible);
  // As a column, it stays where it is.
  if (!condition.opaque.empty()) Restrict(rows, "WHERE " + Extend(rows, {condition.opaque})[0]);
  return rows;
}

Result<Relation> Renderer::RenderStep(const sql::Project& project, const PlanNode& node, Arrival arrival) {
  ARROW_ASSIGN_OR_RAISE(Relation rows, Render(node.inputs[0], arrival));
  Names values;
  for (const sql::Expression& expression : project.expressions) {
    if (expression.kind == sql::Expression::Kind::kColumn) continue;
    ARROW_ASSIGN_OR_RAISE(values.emplace_back(), RenderValue(expression, rows.columns));
  }
  const Names computed = Extend(rows, values);
  auto next = computed.begin();
  Names columns;
  for (const sql::Expression& expression : project.expressions) {
    columns.push_back(expression.kind == sql::Expression::Kind::kColumn ? rows.columns[expression.column] : *next++);
  }
  rows.columns = std::move(columns);
  return rows;
}

Result<Relation> Renderer::RenderStep(const sql::Unnest& unnest, const PlanNode& node, Arrival arrival) {
  ARROW_ASSIGN_OR_RAISE(Relation rows, Render(node.inputs[0], arrival));
  const SqlType& type = node.inputs[0].columns[unnest.column].type;
  std::string list = rows.columns[unnest.column];
  if (unnest.outer) list = fmt::format("CASE WHEN len({0}) > 0 THEN {0} ELSE [NULL] END", list);
  const Names added = Extend(rows, {fmt::format("unnest({})", list), fmt::format("unnest(range(len({})))", list)});
  if (arrival != Arrival::kIgnored) rows.order.push_back({added[1]});
  std::string item = added[0];
  if (type.kind == TypeKind::kMultiset) {
    const Names repeated =
        Extend(rows, {fmt::format("({}).f0", item), fmt::format("unnest(range(coalesce(({}).f1, 1)))", item)});
    item = repeated[0];
    if (arrival != Arrival::kIgnored) rows.order.push_back({repeated[1]});
  }
  Names values = {item};
  if (type.kind == TypeKind::kMap || type.children[0].type.kind == TypeKind::kRow) {
    values.resize(node.columns.size() - rows.columns.size());
    for (size_t i = 0; i < values.size(); ++i) values[i] = fmt::format("({}).f{}", item, i);
  }
  const Names fields = Extend(rows, values);
  rows.columns = Concat(rows.columns, fields);
  return rows;
}

// The condition does not choose the version, so it is tested afterwards.
Result<Relation> Renderer::RenderTemporalJoin(const sql::Join& join, const PlanNode& node, Arrival arrival) {
  ARROW_ASSIGN_OR_RAISE(Relation rows, Render(node.inputs[0], arrival));
  ARROW_ASSIGN_OR_RAISE(Relation versions, Render(node.inputs[1], Arrival::kDecides));
  const std::string time = versions.columns[join.times->right];
  Names identity = {time};
  Names tests = {fmt::format("{} >= {}", rows.columns[join.times->left], time)};
  for (const sql::Join::Key& key : join.keys) {
    identity.push_back(versions.columns[key.right]);
    tests.push_back(fmt::format("{} = {}", rows.columns[key.left], identity.back()));
  }
  const sql::SortKey last{sql::SortKey::kArrival, /*descending=*/true};
  Restrict(versions,
           fmt::format("QUALIFY row_number() OVER ({}) = 1", WindowOf(identity, OrderOf({&last, 1}, versions))));
  const bool inner = join.kind == sql::Join::Kind::kInner;
  Restrict(rows, fmt::format("ASOF {} JOIN {} ON {}", JoinWord(join.kind), versions.from, fmt::join(tests, " AND ")));
  if (join.condition) {
    ARROW_ASSIGN_OR_RAISE(const std::string test, RenderValue(*join.condition, Concat(rows.columns, versions.columns)));
    const std::string meets = Extend(rows, {test})[0];
    if (inner) {
      Restrict(rows, "WHERE " + meets);
    } else {
      for (std::string& column : versions.columns) column = fmt::format("CASE WHEN {} THEN {} END", meets, column);
      versions.columns = Extend(rows, versions.columns);
    }
  }
  rows.columns = Concat(rows.columns, versions.columns);
  rows.sorted = false;
  return rows;
}

Result<Relation> Renderer::RenderStep(const sql::Join& join, const PlanNode& node, Arrival arrival) {
  if (join.versioned) return RenderTemporalJoin(join, node, arrival);
  const bool only_left = join.kind == sql::Join::Kind::kSemi || join.kind == sql::Join::Kind::kAnti;
  ARROW_ASSIGN_OR_RAISE(Relation rows, Render(node.inputs[0], arrival));
  ARROW_ASSIGN_OR_RAISE(const Relation right, Render(node.inputs[1], only_left ? Arrival::kIgnored : arrival));
  const Names both = Concat(rows.columns, right.columns);
  Names tests = {"true"};
  for (const sql::Join::Key& key : join.keys) {
    tests.push_back(fmt::format("({} {} {})", rows.columns[key.left], key.nulls_match ? "IS NOT DISTINCT FROM" : "=",
                                right.columns[key.right]));
  }
  Condition condition;
  if (join.condition) {
    ARROW_ASSIGN_OR_RAISE(condition, RenderCondition(*join.condition, both, rows.columns.size()));
  }
  const bool inner = join.kind == sql::Join::Kind::kInner;
  if (!condition.visible.empty()) tests.push_back(condition.visible);
  if (!condition.opaque.empty() && !inner) tests.push_back(condition.opaque);
  const std::string test = fmt::to_string(fmt::join(tests, " AND "));
  // DuckDB mixes subqueries with inner joins only, unless the join is itself written as a subquery.
  const bool has_subquery = join.condition && !IsLocal(*join.condition);
  const std::string matches = fmt::format("FROM {} WHERE {}", right.from, test);
  if (only_left && (has_subquery || !outer_rows_.empty())) {
    Restrict(rows, fmt::format("WHERE {} EXISTS ({})", join.kind == sql::Join::Kind::kAnti ? "NOT" : "", matches));
  } else if (join.kind == sql::Join::Kind::kLeft && has_subquery) {
    Restrict(rows, fmt::format("LEFT JOIN LATERAL {} ON true", Nest(matches)));
  } else {
    Restrict(rows, fmt::format("{} JOIN {} ON {}", JoinWord(join.kind), right.from, test));
  }
  if (!condition.opaque.empty() && inner) Restrict(rows, "WHERE " + Extend(rows, {condition.opaque})[0]);
  if (only_left) return rows;
  rows.columns = both;
  rows.order = Concat(rows.order, right.order);
  for (OrderTerm& term : rows.order) term.never_null = false;
  rows.sorted = false;
  return rows;
}

Result<Relation> Renderer::RenderStep(const sql::SetOperation& operation, const PlanNode& node, Arrival arrival) {
  const bool numbered = operation.kind == sql::SetOperation::Kind::kUnionAll && arrival != Arrival::kIgnored;
  Names selects;
  for (const PlanNode& input : node.inputs) {
    ARROW_ASSIGN_OR_RAISE(Relation rows, Render(input, numbered ? arrival : Arrival::kIgnored));
    // The first column gives the order, and stands in where there is no other.
    rows.order.insert(rows.order.begin(), OrderTerm{std::to_string(selects.size())});
    const std::string first = numbered ? OrderValue(rows.order) : "true";
    const bool needed = numbered || rows.columns.empty();
    selects.push_back(
        fmt::format("SELECT {} FROM {}", CommaList(needed ? Concat({first}, rows.columns) : rows.columns), rows.from));
  }
  Relation rows;
  for (size_t i = 0; i < node.columns.size(); ++i) rows.columns.push_back(NewName());
  const Names names = numbered || rows.columns.empty() ? Concat({NewName()}, rows.columns) : rows.columns;
  rows.from =
      fmt::format("{}({})", Nest(fmt::to_string(fmt::join(selects, SetWords(operation.kind)))), CommaList(names));
  if (numbered) {
    rows.order = {{.column = names[0], .never_null = true}};
  } else if (arrival != Arrival::kIgnored) {
    for (const std::string& column : rows.columns) rows.order.push_back({column});
  }
  return rows;
}

Result<Relation> Renderer::RenderStep(const sql::Sort& sort, const PlanNode& node, Arrival arrival) {
  ARROW_ASSIGN_OR_RAISE(Relation rows, Render(node.inputs[0], HasArrivalKey(sort.keys) ? Arrival::kDecides : arrival));
  rows.order = ThenByArrival(OrderOf(sort.keys, rows), rows);
  rows.sorted = true;
  return rows;
}

Result<Relation> Renderer::RenderStep(const sql::Limit& limit, const PlanNode& node, Arrival arrival) {
  const PlanNode& input = node.inputs[0];
  const int64_t count = std::min(limit.rows, kMostRows);
  const int64_t offset = std::min(limit.offset, kMostRows);
  if (IsInput(input)) {
    // The first rows to arrive, without reading the rest.
    ARROW_ASSIGN_OR_RAISE(Relation rows, RenderInput(input, Arrival::kDecides));
    std::ranges::find(statement_.inputs, &input, &Statement::Input::node)->most_rows = offset + count;
    Restrict(rows, fmt::format("WHERE {0} >= {1} AND {0} < {2}", rows.order[0].column, offset, offset + count));
    rows.sorted = true;
    return rows;
  }
  if (input.As<sql::Sort>() != nullptr) arrival = std::max(arrival, Arrival::kBreaksTies);
  ARROW_ASSIGN_OR_RAISE(Relation rows, Render(input, arrival));
  const bool ordered = rows.sorted || arrival != Arrival::kIgnored;
  Restrict(rows, fmt::format("{} LIMIT {} OFFSET {}", ordered ? OrderBy(rows.order) : "",
                             count == kMostRows ? "ALL" : std::to_string(count), offset));
  return rows;
}

Result<Relation> Renderer::RenderStep(const sql::TopRows& top, const PlanNode& node, Arrival /*arrival*/) {
  ARROW_ASSIGN_OR_RAISE(Relation rows, Render(node.inputs[0], Arrival::kDecides));
  const std::string window = WindowOf(Pick(rows.columns, top.partition), ThenByArrival(OrderOf(top.order, rows), rows));
  const std::string number = Extend(rows, {fmt::format("row_number() OVER ({})", window)})[0];
  Restrict(rows, fmt::format("WHERE {} <= {}", number, top.rows));
  if (top.numbered) rows.columns.push_back(number);
  rows.sorted = false;
  return rows;
}

}  // namespace aglet::exec::bounded
