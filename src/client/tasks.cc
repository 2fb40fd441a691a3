#include "client/tasks.h"

#include <fmt/format.h>

#include <mutex>
#include <set>
#include <utility>

#include "client/schema_changes.h"
#include "connectors/hudi/row_changes.h"
#include "connectors/memory/memory_source.h"
#include "connectors/registry.h"
#include "connectors/simple_sinks.h"
#include "sql/modify_binder.h"
#include "sql/table_binder.h"

namespace aglet {
namespace {

namespace ast = sql::ast;

class ResultSink final : public TransientSink {
 public:
  explicit ResultSink(ResultHandler& handler) : handler_(handler) {}

  Status Write(int, const ChangeBatch& batch) override {
    const std::lock_guard lock(mutex_);
    return handler_.Rows(batch);
  }

  Status Finish(bool) override { return handler_.End(); }

 private:
  ResultHandler& handler_;
  std::mutex mutex_;
};

// Keeps alive the tables in memory that it has opened, for a job that opens them again after they were replaced.
auto MakeSourceOpener() {
  struct Kept {
    std::mutex mutex;
    std::set<std::shared_ptr<const memory::Table>> tables;
  };
  return [kept = std::make_shared<Kept>()](const ScanRequest& request) {
    if (auto table = memory::FindTable(request.table)) {
      const std::lock_guard lock(kept->mutex);
      kept->tables.insert(std::move(table));
    }
    return OpenSource(request);
  };
}

Task MakeTask(const StatementContext& context, sql::Span span, std::string_view verb, sql::Plan plan) {
  std::string name = plan.target ? fmt::format("{} `{}`", verb, plan.target->table.name) : std::string(verb);
  Task task{{.name = std::move(name),
             .plan = std::move(plan),
             .settings = context.environment.settings,
             .open_source = MakeSourceOpener(),
             .open_sink = OpenSink},
            span};
  AllowSchemaChanges(task.spec);
  return task;
}

Result<Task> BindInsertTask(const StatementContext& context, const ast::Insert& insert, sql::Span span) {
  const sql::BindContext binding = context.binding();
  ARROW_ASSIGN_OR_RAISE(sql::Plan plan, sql::BindInsert(binding, insert));
  Task task = MakeTask(context, span, insert.overwrite ? "INSERT OVERWRITE" : "INSERT INTO", std::move(plan));
  task.query_start = binding.settings.query_start;
  return task;
}

std::vector<Task> Only(Task task) {
  std::vector<Task> tasks;
  tasks.push_back(std::move(task));
  return tasks;
}

// With the references in its options expanded.
Result<TableDefinition> BindHudiTable(const StatementContext& context, const ast::TableName& name,
                                      const Options& hints) {
  ARROW_ASSIGN_OR_RAISE(const sql::BoundTable bound, sql::BindTable(context.binding(), name, hints));
  if (bound.view) return context.script.Invalid(name.span, "`" + bound.place.table + "` is a view");
  Result<TableDefinition> table = PrepareTable(bound.definition);
  ARROW_RETURN_NOT_OK(context.script.Locate(name.span, table.status()));
  if (table->options.Find("connector") == "hudi") return table;
  return context.script.Unsupported(name.span, "changing the rows of a table that is not a Hudi table");
}

// The table is read once, whatever the session's mode, and no row may be lost on the way back.
Task MakeChangeTask(const StatementContext& context, std::string_view verb, sql::Plan plan) {
  Task task = MakeTask(context, context.span, verb, std::move(plan));
  task.spec.settings.batch_mode = true;
  task.spec.settings.drop_null_rows = false;
  return task;
}

}  // namespace

Result<std::vector<Task>> BindTasks(const StatementContext& context, const ast::Query& query) {
  ARROW_ASSIGN_OR_RAISE(sql::Plan plan, sql::BindQuery(context.binding(), query));
  Task task = MakeTask(context, context.span, "SELECT", std::move(plan));
  task.spec.open_sink = [&handler = context.handler, width = task.spec.settings.max_column_width](
                            const WriteRequest& request) -> Result<std::unique_ptr<Sink>> {
    ARROW_RETURN_NOT_OK(
        handler.Begin({request.table.columns, !request.bounded || request.retracts, request.runtime.time_zone, width}));
    return std::make_unique<ResultSink>(handler);
  };
  return Only(std::move(task));
}

Result<std::vector<Task>> BindTasks(const StatementContext& context, const ast::Insert& insert) {
  return BindInsertTask(context, insert, context.span).Map(Only);
}

Result<std::vector<Task>> BindTasks(const StatementContext& context, const ast::StatementSet& set) {
  std::vector<Task> tasks;
  for (const auto& [insert, span] : set.members) {
    ARROW_ASSIGN_OR_RAISE(tasks.emplace_back(), BindInsertTask(context, insert, span));
  }
  return tasks;
}

Result<std::vector<Task>> BindTasks(const StatementContext& context, const ast::Modify& modify) {
  ARROW_ASSIGN_OR_RAISE(const TableDefinition table, BindHudiTable(context, modify.table, modify.hints));
  const bool deletes = modify.assignments.empty();
  std::vector<std::string> assigned;
  assigned.reserve(modify.assignments.size());
  for (const ast::Assignment& assignment : modify.assignments) assigned.push_back(assignment.column.text);

  ast::Modify hinted = modify;
  hudi::ReadWholeTable(hinted.hints);
  sql::BindContext binding = context.binding();
  binding.settings.query_start = context.environment.settings.runtime.clock->Now();
  ARROW_ASSIGN_OR_RAISE(sql::Plan plan, sql::BindChangedRows(binding, hinted));
  const Result<bool> rewrite = hudi::MustRewrite(table, assigned, /*open=*/!context.environment.rehearsal);
  ARROW_RETURN_NOT_OK(context.script.Locate(modify.table.span, rewrite.status()));
  if (*rewrite) {
    hudi::WriteEveryRow(hinted.hints);
    ARROW_ASSIGN_OR_RAISE(plan, sql::BindRewrite(binding, hinted));
  }

  Task task = MakeChangeTask(context, deletes ? "DELETE FROM" : "UPDATE", std::move(plan));
  if (*rewrite) task.spec.name += ", rewriting it";
  const auto change = std::make_shared<hudi::RowChange>(table, deletes && !*rewrite);
  task.spec.open_source = [change](const ScanRequest& request) -> Result<std::unique_ptr<Source>> {
    ARROW_RETURN_NOT_OK(change->BeforeReading());
    return OpenSource(request);
  };
  task.spec.open_sink = [change](WriteRequest request) -> Result<std::unique_ptr<Sink>> {
    ARROW_ASSIGN_OR_RAISE(request.table, PrepareTable(request.table));
    return change->OpenSink(std::move(request));
  };
  return Only(std::move(task));
}

Result<std::vector<Task>> BindTasks(const StatementContext& context, const ast::Truncate& truncate) {
  ARROW_RETURN_NOT_OK(BindHudiTable(context, truncate.table, {}));
  ast::Modify deletion{truncate.table};
  hudi::WriteEveryRow(deletion.hints);
  ARROW_ASSIGN_OR_RAISE(sql::Plan plan, sql::BindRewrite(context.binding(), deletion));
  return Only(MakeChangeTask(context, "TRUNCATE TABLE", std::move(plan)));
}

}  // namespace aglet
