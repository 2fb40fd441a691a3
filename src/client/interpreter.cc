#include "client/interpreter.h"

#include <fmt/format.h>

#include "client/definitions.h"
#include "client/listings.h"
#include "client/tasks.h"
#include "sql/explain.h"

namespace aglet {
namespace {

namespace ast = sql::ast;

constexpr std::string_view kHelp =
    R"(A statement ends with a semicolon, and may take several lines.

SELECT, VALUES            Run a query. Ctrl-C ends it.
INSERT INTO | OVERWRITE   Write to a table. An endless INSERT goes on in the background.
UPDATE, DELETE, TRUNCATE  Change the rows of a Hudi table, in one commit.
BEGIN STATEMENT SET; ...  Check several INSERTs, then start them together at END;
EXPLAIN                   Show the plan of a query or an INSERT.
CREATE, DROP              A CATALOG, DATABASE, TABLE or VIEW.
ALTER TABLE               ADD columns, SET or RESET options, RENAME TO.
USE [CATALOG]             Choose where short names lead.
SHOW                      CATALOGS, DATABASES, TABLES, VIEWS, FUNCTIONS, PARTITIONS t, CREATE TABLE t.
DESCRIBE                  List the columns of a table or view.
SET, RESET                SET 'key' = 'value'; changes a setting, and SET; lists them.
SHOW JOBS, STOP JOB 'id'  List the jobs in the background; let one commit and stop.
QUIT, EXIT, Ctrl-D        Let all jobs commit and stop, and leave.

Tab completes keywords and names. Up, Down and Ctrl-R recall statements. Ctrl-C clears the one being typed.)";

Status Run(const StatementContext& context, const ast::Set& set) {
  Options keys = context.environment.set_keys;
  keys.Set(set.key, set.value);
  ARROW_RETURN_NOT_OK(context.script.Locate(context.span, context.environment.Apply(std::move(keys))));
  return context.Done(fmt::format("Set '{}'.", set.key));
}

Status Run(const StatementContext& context, const ast::Reset& reset) {
  Options keys = context.environment.default_keys;
  for (const auto& [key, value] : context.environment.set_keys.entries()) {
    if (reset.key && key != reset.key) keys.Set(key, value);
  }
  ARROW_RETURN_NOT_OK(context.script.Locate(context.span, context.environment.Apply(std::move(keys))));
  return context.Done(reset.key ? fmt::format("Reset '{}'.", *reset.key) : "Reset all settings.");
}

Status Run(const StatementContext& context, const ast::Explain& explain) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<Task> tasks,
                        std::visit([&](const auto& subject) { return BindTasks(context, subject); }, explain.subject));
  std::string text;
  for (const Task& task : tasks) text += sql::ExplainPlan(task.spec.plan);
  return ShowText(context, text);
}

Status Run(const StatementContext& context, const ast::WithoutEffect& statement) {
  return context.Notice(
      fmt::format("line {} has no effect: {}", context.script.LineOf(context.span), statement.reason));
}

Status Run(const StatementContext& context, const ast::StopJob& stop) {
  ARROW_RETURN_NOT_OK(context.script.Locate(context.span, context.jobs.Stop(stop.id)));
  return context.Done(fmt::format("Stopped job {}.", stop.id));
}

Status Run(const StatementContext& context, const ast::Help&) { return ShowText(context, kHelp); }
Status Run(const StatementContext&, const ast::Quit&) { return Status::OK(); }

template <typename Body>
Status Dispatch(const StatementContext& context, const Body& body) {
  if constexpr (requires { BindTasks(context, body); }) {
    ARROW_ASSIGN_OR_RAISE(std::vector<Task> tasks, BindTasks(context, body));
    return context.jobs.Run(context, std::move(tasks));
  } else {
    return Run(context, body);
  }
}

}  // namespace

Status RunStatement(const StatementContext& context, const ast::Statement& statement) {
  ARROW_RETURN_NOT_OK(std::visit([&](const auto& body) { return Dispatch(context, body); }, statement.body));
  const auto* create = std::get_if<ast::CreateTable>(&statement.body);
  if (create == nullptr || !create->query) return Status::OK();
  return Dispatch(context, ast::Insert{.target = {create->name}, .query = *create->query});
}

}  // namespace aglet
