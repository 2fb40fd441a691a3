#include "sql/definition_binder.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "sql/expression_binder.h"
#include "sql/table_binder.h"

namespace aglet::sql {
namespace {

using Feature = ast::Like::Feature;
using Strategy = ast::Like::Strategy;
using Kind = ColumnPlace::Kind;

// Undoes Script::Locate.
Status WithoutLocation(const Status& status) {
  std::string message = status.message();
  if (const size_t place = message.find(": line "); place != std::string::npos) {
    message.erase(place, message.find(':', place + 1) - place);
    message.resize(std::min(message.find('\n', place), message.size()));
  }
  return status.WithMessage(message);
}

// Adds what a statement declares to a table: to an empty one, to the one that it is LIKE, or to the one that it alters.
class TableBuilder {
 public:
  TableBuilder(const BindContext& context, TableDefinition base, const ast::Like* like)
      : context_(context), script_(context.script), table_(std::move(base)), like_(like) {
    const std::vector<ColumnPlace> columns = DeclaredColumns(table_);
    const auto computed = std::exchange(table_.computed, {});
    const auto metadata = std::exchange(table_.metadata, {});
    for (ColumnPlace column : columns) {
      if (column.kind != Kind::kStored && StrategyOf(FeatureOf(column.kind)) == Strategy::kExcluding) {
        table_.column_comments.erase(column.name);
        continue;
      }
      if (column.kind == Kind::kComputed) column.index = Append(table_.computed, computed[column.index]);
      if (column.kind == Kind::kMetadata) column.index = Append(table_.metadata, metadata[column.index]);
      places_.emplace(column.name, column);
    }
    if (StrategyOf(Feature::kWatermarks) == Strategy::kExcluding) table_.watermark.reset();
    if (StrategyOf(Feature::kConstraints) == Strategy::kExcluding) table_.primary_key.clear();
    if (StrategyOf(Feature::kOptions) == Strategy::kExcluding) table_.options = {};
  }

  Status AddElements(const ast::TableElements& elements) {
    std::set<std::string_view> declared;
    for (const ast::ColumnDefinition& column : elements.columns) {
      if (!declared.insert(column.name.text).second)
        return script_.Invalid(column.name.span, "the column `" + column.name.text + "` is declared twice");
      ARROW_RETURN_NOT_OK(AddColumn(column));
    }
    if (const auto& watermark = elements.watermark) {
      if (table_.watermark && (table_.watermark->column != watermark->column.text ||
                               StrategyOf(Feature::kWatermarks) != Strategy::kOverwriting))
        return Clash(watermark->column.span, "a WATERMARK", "EXCLUDING WATERMARKS or OVERWRITING WATERMARKS");
      expressions_["the watermark"] = watermark->expression;
      table_.watermark = {watermark->column.text, std::string(script_.TextOf(watermark->expression))};
    }
    if (elements.primary_key.empty()) return Status::OK();
    if (!table_.primary_key.empty())
      return Clash(elements.primary_key[0].span, "a primary key", "EXCLUDING CONSTRAINTS");
    ARROW_ASSIGN_OR_RAISE(table_.primary_key, BindKey(elements.primary_key));
    for (const std::string& name : table_.primary_key) table_.columns[places_.at(name).index].type.nullable = false;
    return Status::OK();
  }

  // As in Flink, EXCLUDING PARTITIONS only lets other partition columns take the place of the inherited ones.
  Status AddPartitionKeys(const std::vector<ast::Name>& names) {
    if (names.empty()) return Status::OK();
    if (!table_.partition_keys.empty() && StrategyOf(Feature::kPartitions) != Strategy::kExcluding)
      return Clash(names[0].span, "partition columns", "EXCLUDING PARTITIONS");
    ARROW_ASSIGN_OR_RAISE(table_.partition_keys, BindKey(names));
    return Status::OK();
  }

  Status AddOptions(const Options& options, Span span) {
    for (const auto& [key, value] : options.entries()) {
      if (table_.options.Find(key) && StrategyOf(Feature::kOptions) != Strategy::kOverwriting)
        return Clash(span, "the option '" + key + "'", "EXCLUDING OPTIONS or OVERWRITING OPTIONS");
      table_.options.Set(key, value);
    }
    return Status::OK();
  }

  Result<TableDefinition> Finish(Span span) && {
    const Status status = BindTableColumns(context_, table_).status();
    if (status.ok()) return std::move(table_);
    // The expression was bound as a script of its own. The message is to point into this one.
    for (const auto& [label, expression] : expressions_) {
      if (status.message().starts_with(label)) span = expression;
    }
    return script_.Locate(span, WithoutLocation(status));
  }

 private:
  static Feature FeatureOf(Kind kind) { return kind == Kind::kComputed ? Feature::kGenerated : Feature::kMetadata; }

  Strategy StrategyOf(Feature feature) const {
    for (const Feature named : {feature, Feature::kAll}) {
      if (like_ != nullptr && like_->strategies.contains(named)) return like_->strategies.at(named);
    }
    return feature == Feature::kOptions ? Strategy::kOverwriting : Strategy::kIncluding;
  }

  Status Clash(Span span, std::string_view what, std::string_view remedy) const {
    const bool advise = like_ != nullptr && !remedy.empty();
    return script_.Invalid(span, fmt::format("the table `{}` already has {}{}", table_.name, what,
                                             advise ? fmt::format("; add ({}) after LIKE", remedy) : ""));
  }

  template <typename Item>
  int Append(std::vector<Item>& items, Item item) const {
    item.position = static_cast<int>(places_.size());
    items.push_back(std::move(item));
    return static_cast<int>(items.size()) - 1;
  }

  Status AddColumn(const ast::ColumnDefinition& column) {
    const std::string& name = column.name.text;
    const Kind kind = column.expression ? Kind::kComputed : column.metadata_key ? Kind::kMetadata : Kind::kStored;
    if (const auto found = places_.find(name); found == places_.end()) {
      int index = static_cast<int>(table_.columns.size());
      if (kind == Kind::kStored) table_.columns.push_back({name, column.type});
      if (kind == Kind::kComputed) index = Append(table_.computed, {});
      if (kind == Kind::kMetadata) index = Append(table_.metadata, {});
      places_.emplace(name, ColumnPlace{kind, index, name});
    } else if (kind == Kind::kStored || found->second.kind != kind) {
      return Clash(column.name.span, "a column `" + name + "`", "");
    } else if (StrategyOf(FeatureOf(kind)) != Strategy::kOverwriting) {
      return Clash(column.name.span, "a column `" + name + "`",
                   kind == Kind::kComputed ? "OVERWRITING GENERATED" : "OVERWRITING METADATA");
    }
    const int index = places_.at(name).index;
    if (column.expression) {
      expressions_["the computed column `" + name + "`"] = *column.expression;
      ComputedColumn& computed = table_.computed[index];
      computed = {computed.position, name, std::string(script_.TextOf(*column.expression))};
    } else if (column.metadata_key) {
      MetadataColumn& metadata = table_.metadata[index];
      metadata = {metadata.position, {name, column.type}, *column.metadata_key, column.is_virtual};
    }
    if (column.comment) table_.column_comments[name] = *column.comment;
    return Status::OK();
  }

  Result<std::vector<std::string>> BindKey(const std::vector<ast::Name>& names) const {
    std::vector<std::string> key;
    for (const ast::Name& name : names) {
      if (places_.contains(name.text) && places_.at(name.text).kind != Kind::kStored)
        return script_.Invalid(name.span, "`" + name.text + "` is not a stored column, so it cannot be in a key");
      ARROW_RETURN_NOT_OK(ResolveColumn(script_, name, table_.columns));
      if (std::ranges::count(key, name.text) > 0)
        return script_.Invalid(name.span, "`" + name.text + "` is named twice");
      key.push_back(name.text);
    }
    return key;
  }

  const BindContext& context_;
  const Script& script_;
  TableDefinition table_;
  const ast::Like* like_;
  std::map<std::string, ColumnPlace> places_;
  std::map<std::string, Span> expressions_;  // by how their errors begin
};

Result<TableDefinition> BindBase(const BindContext& context, const ast::CreateTable& create) {
  if (create.query) {
    ARROW_ASSIGN_OR_RAISE(Plan plan, BindQuery(context, *create.query));
    for (const Column& column : plan.query.columns) {
      if (column.type.kind == TypeKind::kNull)
        return context.script.Invalid(create.name.span, "the column `" + column.name + "` has no type; CAST its NULL");
    }
    return TableDefinition{.columns = std::move(plan.query.columns)};
  }
  if (!create.like) return TableDefinition{};
  ARROW_ASSIGN_OR_RAISE(BoundTable source, BindTable(context, create.like->source));
  if (source.view) return context.script.Invalid(create.like->source.span, "LIKE takes a table, and this is a view");
  source.definition.inherited = {};
  return std::move(source.definition);
}

}  // namespace

Result<TableDefinition> BindDefinition(const BindContext& context, const ast::CreateTable& create) {
  ARROW_ASSIGN_OR_RAISE(TableDefinition base, BindBase(context, create));
  TableBuilder builder(context, std::move(base), create.like ? &*create.like : nullptr);
  ARROW_RETURN_NOT_OK(builder.AddElements(create.elements));
  ARROW_RETURN_NOT_OK(builder.AddPartitionKeys(create.partition_keys));
  ARROW_RETURN_NOT_OK(builder.AddOptions(create.options, create.name.span));
  ARROW_ASSIGN_OR_RAISE(TableDefinition table, std::move(builder).Finish(create.name.span));
  table.name = create.name.parts.back();
  table.comment = create.comment;
  return table;
}

Result<TableDefinition> BindAlteration(const BindContext& context, const ast::Alter& alter, TableDefinition table) {
  if (std::ranges::count(alter.reset, "connector") > 0)
    return context.script.Invalid(alter.name.span, "the option 'connector' cannot be reset");
  const Options options = std::exchange(table.options, {});
  for (const auto& [key, value] : options.entries()) {
    if (std::ranges::count(alter.reset, key) == 0) table.options.Set(key, value);
  }
  if (alter.new_name) table.name = alter.new_name->parts.back();
  TableBuilder builder(context, std::move(table), nullptr);
  ARROW_RETURN_NOT_OK(builder.AddElements(alter.added));
  ARROW_RETURN_NOT_OK(builder.AddOptions(alter.set, alter.name.span));
  return std::move(builder).Finish(alter.name.span);
}

Result<ViewDefinition> BindViewDefinition(const BindContext& context, const ast::CreateView& create) {
  ViewDefinition view{.name = create.name.parts.back(),
                      .comment = create.comment,
                      .query = std::string(context.script.TextOf(create.text)),
                      .catalog = context.catalogs.current_catalog,
                      .database = context.catalogs.current_database};
  ARROW_ASSIGN_OR_RAISE(Plan plan, BindQuery(context, create.query));
  view.columns = std::move(plan.query.columns);
  for (const Column& column : view.columns) view.query_columns.push_back(column.name);
  if (create.columns.empty()) return view;
  if (create.columns.size() != view.columns.size()) {
    return context.script.Invalid(create.name.span, fmt::format("the view names {} columns, but its query gives {}",
                                                                create.columns.size(), view.columns.size()));
  }
  std::set<std::string_view> declared;
  for (size_t i = 0; i < view.columns.size(); ++i) {
    const ast::Name& name = create.columns[i];
    if (!declared.insert(name.text).second)
      return context.script.Invalid(name.span, "`" + name.text + "` is named twice");
    view.columns[i].name = name.text;
  }
  return view;
}

}  // namespace aglet::sql
