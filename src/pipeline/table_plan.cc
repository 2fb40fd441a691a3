#include "pipeline/table_plan.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/overlay.h"
#include "pipeline/branch.h"
#include "pipeline/column_types.h"
#include "sql/sql_text.h"
#include "sql/type_rules.h"

namespace aglet::pipeline {
namespace {

// Every column of any branch. Text holds the values of shards that disagree, as while they are altered one by one.
Result<std::vector<Column>> Unite(const std::vector<Branch>& branches) {
  std::vector<Column> columns;
  for (const Branch& branch : branches) {
    for (const Column& column : branch.outputs) {
      const Column* known = FindAnyCase(columns, column.name);
      if (known == nullptr) {
        columns.push_back(column);
        continue;
      }
      SqlType& type = columns[known - columns.data()].type;
      const auto covering = Covering(type, column.type);
      if (!covering && (sql::IsBytes(type) || sql::IsBytes(column.type))) {
        return Status::Invalid("column `", column.name, "` is ", type.ToString(), " in one of its tables and ",
                               column.type.ToString(), " in another");
      }
      type = covering.value_or(SqlType{TypeKind::kVarchar, SqlType::kUnlimited});
    }
  }
  return columns;
}

class Planner {
 public:
  Planner(const Definition& definition, const Target& target, const hudi::StoredTable& stored, const Demands& demands)
      : definition_(definition), rules_(definition.rules), target_(target), stored_(stored), demands_(demands) {}

  Result<TablePlan> Run(const std::vector<mysql::Shape>& shapes) {
    if (!target_.problem.empty()) return Status::Invalid(target_.problem);
    ARROW_RETURN_NOT_OK(ConsultRecord());
    for (size_t i = 0; i < shapes.size(); ++i) {
      ARROW_ASSIGN_OR_RAISE(branches_.emplace_back(), Branch::Make(definition_, target_.inputs[i], shapes[i], kept_));
    }
    plan_.sink = DeclareSink(definition_, target_);
    if (!plan_.sink.options.Find("table.type")) {
      plan_.sink.options.Set("table.type", stored_.copy_on_write ? "COPY_ON_WRITE" : "MERGE_ON_READ");
    }
    ARROW_RETURN_NOT_OK(ChooseColumns());
    ARROW_RETURN_NOT_OK(ChooseKeys());
    ARROW_RETURN_NOT_OK(CheckMayReload());
    for (size_t i = 0; i < shapes.size(); ++i) AddInput(target_.inputs[i], branches_[i], shapes[i]);
    const auto select = [&](std::string* out, const Branch& branch) { *out += branch.Select(plan_.sink.columns); };
    plan_.insert = fmt::format("INSERT INTO {}\n{};\n", sql::QuoteName(plan_.sink.name),
                               absl::StrJoin(branches_, "\nUNION ALL\n", select));
    return std::move(plan_);
  }

 private:
  void Reload(std::string reason) {
    if (!std::exchange(plan_.reloads, true)) plan_.reload_reason = std::move(reason);
  }

  Status ConsultRecord() {
    if (demands_.user_reloads) {
      if (!stored_.columns.empty() || ReadsOnce(definition_)) Reload("as asked");
      return Status::OK();
    }
    ARROW_ASSIGN_OR_RAISE(const std::optional<Record> record, Record::Find(stored_.positions));
    is_shared_ = stored_.positions.size() > (record ? 1U : 0U);
    if (ReadsOnce(definition_)) Reload("");
    if (!record) {
      starts_at_offset_ = plan_.partial = !LoadsRows(definition_) && !demands_.is_new;
      if (!stored_.holds_rows) return Status::OK();
      kept_ = stored_.columns;
      if (starts_at_offset_) return Status::OK();
      return Status::Invalid("it holds rows that no pipeline has written. ", ReloadAdvice(target_.id));
    }
    plan_.partial = record->partial || demands_.keep_rows;
    kept_ = stored_.columns;
    if (!demands_.reload_reason.empty()) Reload(demands_.reload_reason);
    for (const auto& [id, source] : record->sources) ARROW_RETURN_NOT_OK(ConsultSource(id, source));
    return Status::OK();
  }

  Status ConsultSource(const TableName& id, const Record::Source& source) {
    const auto input = std::ranges::find(target_.inputs, id, &Target::Input::id);
    if (input == target_.inputs.end()) {
      plan_.partial = true;
      if (rules_.removal == SchemaRules::Removal::kKeepRows) return Status::OK();
      return Status::Invalid("it holds rows of ", id.Name(), ", which no longer feeds it. To keep them, add ",
                             "truncate.table to exclude.schema.changes. ", ReloadAdvice(target_.id));
    }
    if (source.transform != input->transform->Identity() && !plan_.partial) {
      Reload("its transform has changed");
      kept_.clear();
    }
    if (source.position.empty()) Reload("it was loaded without a position");
    return Status::OK();
  }

  // Stored columns keep their order and their spelling.
  Status ChooseColumns() {
    ARROW_ASSIGN_OR_RAISE(const std::vector<Column> wanted, Unite(branches_));
    std::vector<Column>& columns = plan_.sink.columns;
    std::vector<std::string> changes;
    for (const Column& old : kept_) {
      const Column* now = FindAnyCase(wanted, old.name);
      if (now == nullptr && (rules_.forbids_changes || (rules_.drops_columns && !plan_.partial))) {
        Reload(changes.emplace_back(fmt::format("column `{}` was dropped", old.name)));
        continue;
      }
      const SqlType type = now == nullptr ? Roomiest(old.type) : Covering(old.type, now->type).value_or(now->type);
      columns.push_back({old.name, type});
      if (StoredAlike(type, old.type)) continue;
      changes.push_back(fmt::format("column `{}` goes from {} to {}", old.name, old.type.ToString(), type.ToString()));
      if (!rules_.changes_types) return Status::Invalid(changes.back(), ", but alter.column.type is not carried");
      if (!ReadersPromote(old.type, type)) Reload(changes.back());
    }
    for (const Column& column : wanted) {
      if (FindAnyCase(kept_, column.name) != nullptr) continue;
      columns.push_back(column);
      if (!kept_.empty()) changes.push_back(fmt::format("column `{}` is added", column.name));
    }
    plan_.evolution = absl::StrJoin(changes, ", ");
    if (changes.empty() || !rules_.forbids_changes) return Status::OK();
    return Status::Invalid(plan_.evolution, ", and schema.change.behavior is exception. ", ReloadAdvice(target_.id));
  }

  Status ChooseKeys() {
    TableDefinition& sink = plan_.sink;
    const auto spelled = [&](std::vector<std::string> names) {
      for (std::string& name : names) name = FindAnyCase(sink.columns, name)->name;
      return names;
    };
    sink.primary_key = spelled(branches_[0].key);
    sink.partition_keys = spelled(branches_[0].transform->partition_keys);
    for (size_t i = 1; i < branches_.size(); ++i) {
      if (std::ranges::is_permutation(spelled(branches_[i].key), sink.primary_key) &&
          spelled(branches_[i].transform->partition_keys) == sink.partition_keys) {
        continue;
      }
      return Status::Invalid(target_.inputs[0].id.Name(), " and ", target_.inputs[i].id.Name(),
                             " have different primary or partition keys");
    }
    return Status::OK();
  }

  Status CheckMayReload() const {
    if (!plan_.reloads || !(plan_.partial || is_shared_)) return Status::OK();
    return Status::Invalid("it would have to be loaded again (", plan_.reload_reason, "), and so lose ",
                           is_shared_ ? "the rows of other jobs" : "any rows that MySQL no longer has", ". ",
                           ReloadAdvice(target_.id));
  }

  void AddInput(const Target::Input& input, const Branch& branch, const mysql::Shape& shape) {
    TableDefinition table = branch.source;
    if (!starts_at_offset_ && !ReadsOnce(definition_)) {
      table.options = {};
      for (const auto& [key, value] : branch.source.options.entries()) {
        if (!key.starts_with("scan.startup.")) table.options.Set(key, value);
      }
    }
    plan_.inputs.push_back({input.id, std::move(table), shape.Fingerprint(), input.transform->Identity()});
  }

  const Definition& definition_;
  const SchemaRules& rules_;
  const Target& target_;
  const hudi::StoredTable& stored_;
  const Demands& demands_;
  std::vector<Column> kept_;  // the stored columns, unless they are derived afresh
  bool starts_at_offset_ = false;
  bool is_shared_ = false;
  std::vector<Branch> branches_;
  TablePlan plan_;
};

}  // namespace

bool ReadsOnce(const Definition& definition) {
  return definition.startup == mysql::Startup::kSnapshot ||
         absl::AsciiStrToLower(definition.settings.GetString("execution.runtime-mode", "")) == "batch";
}

bool LoadsRows(const Definition& definition) {
  return ReadsOnce(definition) || definition.startup == mysql::Startup::kInitial;
}

TableDefinition DeclareSink(const Definition& definition, const Target& target) {
  const auto& [database, table] = target.id;
  Options options{{"connector", "hudi"},
                  {"path", fmt::format("{}/{}/{}", absl::StripSuffix(definition.warehouse, "/"), database, table)},
                  {"hoodie.table.name", table}};
  const Options given = Overlay(definition.sink, target.inputs[0].transform->table_options);
  if (given.Find("hive_sync.enable")) {
    options.Set("hive_sync.db", database);
    options.Set("hive_sync.table", table);
  }
  return {.name = target.id.Name(), .options = Overlay(std::move(options), given)};
}

Result<TablePlan> PlanTable(const Definition& definition, const Target& target, const std::vector<mysql::Shape>& shapes,
                            const hudi::StoredTable& stored, const Demands& demands) {
  return Planner(definition, target, stored, demands).Run(shapes);
}

std::string ReloadAdvice(const TableName& target) {
  return fmt::format("To replace its rows with MySQL's, run the pipeline once with --reload {}", target.Name());
}

}  // namespace aglet::pipeline
