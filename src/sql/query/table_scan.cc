// A table's rows with its metadata columns, computed columns and watermark.
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "sql/expression_parser.h"
#include "sql/query/clauses.h"
#include "sql/query/row_names.h"
#include "sql/table_binder.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

// `source_watermark` is what SOURCE_WATERMARK() stands for, where that may be called.
Result<Expression> BindDeclared(const QueryContext& context, std::span<const Field> fields, std::string_view text,
                                const std::optional<Expression>& source_watermark = std::nullopt) {
  const Script script(text);
  TokenReader reader(script);
  if (source_watermark && reader.At("SOURCE_WATERMARK ( )")) return *source_watermark;
  const ast::Expression syntax = ParseExpression(reader);
  if (reader.kind() != TokenKind::kEnd) reader.FailExpecting("the end of the expression");
  ARROW_RETURN_NOT_OK(reader.status());
  // With none to spend, a table cannot come to read itself through a subquery.
  const int subqueries = std::exchange(context.allowance.subqueries, 0);
  const BindContext bind{script, context.bind.catalogs, context.bind.settings};
  const QueryContext inside{bind, context.allowance};
  Result<Expression> value = RowNames(inside, fields, "a table's definition").Bind(syntax);
  if (std::exchange(context.allowance.subqueries, subqueries) < 0) return Status::Invalid("it cannot have a subquery");
  return value;
}

Status AddWatermark(const QueryContext& context, const WatermarkDefinition& watermark, Relation& relation) {
  const auto index = FindColumn(relation.plan.columns, watermark.column);
  if (!index) return Status::Invalid("there is no such column");
  Field& field = relation.fields[*index];
  if (field.time) return Status::Invalid("a processing time has no watermark");
  if (!IsTimestamp(field.column.type)) {
    return Status::Invalid("the column must be a TIMESTAMP or TIMESTAMP_LTZ, but is ", field.column.type.ToString());
  }
  ARROW_ASSIGN_OR_RAISE(Expression value,
                        BindDeclared(context, relation.fields, watermark.expression, ColumnOf(relation.plan, *index)));
  if (!IsTimestamp(value.type)) return Status::Invalid("it must be a timestamp, but is ", value.type.ToString());
  ExpressionMaker make(context.bind.settings);
  if (value.type.kind != field.column.type.kind) value = make.Cast(std::move(value), field.column.type);
  field.time = TimeAttribute{.instants = field.column.type.kind == TypeKind::kTimestampLtz};
  relation.plan = Above(std::move(relation.plan), Watermark{std::move(value)});
  return make.status();
}

}  // namespace

Result<Relation> ScanTable(const QueryContext& context, TableDefinition table) {
  std::vector<Column> scanned = table.columns;
  for (const MetadataColumn& metadata : table.metadata) scanned.push_back(metadata.column);
  std::vector<int> indices = FirstIndices(scanned.size());
  Relation scan = RelationOf({Scan{std::move(table), std::move(indices)}, std::move(scanned)});
  const TableDefinition& definition = scan.plan.As<Scan>()->table;
  const std::optional<WatermarkDefinition> watermark = definition.watermark;

  Relation relation;
  std::vector<Expression> values;
  for (const auto& [kind, index, name] : DeclaredColumns(definition)) {
    if (kind == ColumnPlace::Kind::kComputed) {
      ARROW_ASSIGN_OR_RAISE(values.emplace_back(),
                            Annotate(BindDeclared(context, scan.fields, definition.computed[index].expression),
                                     fmt::format("the computed column `{}`", name)));
    } else {
      const auto first = kind == ColumnPlace::Kind::kMetadata ? definition.columns.size() : 0;
      values.push_back(ColumnOf(scan.plan, static_cast<int>(first + index)));
    }
    relation.fields.push_back({{std::string(name), values.back().type}, TimeOf(values.back(), scan.fields)});
  }
  relation.plan = ProjectRows(std::move(scan.plan), std::move(values));
  std::ranges::transform(relation.fields, relation.plan.columns.begin(), &Field::column);
  if (watermark) {
    ARROW_RETURN_NOT_OK(Annotate(AddWatermark(context, *watermark, relation),
                                 fmt::format("the watermark for `{}`", watermark->column)));
  }
  return relation;
}

}  // namespace aglet::sql
