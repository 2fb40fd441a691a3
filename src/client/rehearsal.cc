#include "client/rehearsal.h"

#include "client/interpreter.h"
#include "client/task_check.h"

namespace aglet {

Status Rehearsal::Play(const sql::Script& script, const sql::ast::Statement& statement) {
  return RunStatement({environment_, *this, script, statement.span, *this}, statement);
}

Status Rehearsal::Run(const StatementContext& context, std::vector<Task> tasks) {
  for (const Task& task : tasks) ARROW_RETURN_NOT_OK(on_task_(context.script, task));
  return Status::OK();
}

Status FindUnsupported(const Environment& environment, const sql::Script& script,
                       const std::vector<sql::ast::Statement>& statements) {
  Rehearsal rehearsal(environment,
                      [](const sql::Script& text, const Task& task) { return CheckTask(text, task).status(); });
  for (const sql::ast::Statement& statement : statements) {
    if (std::holds_alternative<sql::ast::Quit>(statement.body)) break;
    if (Status status = rehearsal.Play(script, statement); status.IsNotImplemented()) return status;
  }
  return Status::OK();
}

}  // namespace aglet
