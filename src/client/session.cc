#include "client/session.h"

#include <algorithm>
#include <utility>

#include "client/completion.h"
#include "client/interpreter.h"
#include "client/launcher.h"
#include "client/rehearsal.h"
#include "sql/parser.h"

namespace aglet {

struct Session::State {
  Environment environment;
  Launcher launcher;
  bool quit = false;
};

Session::Session(const SessionOptions& options) : state_(new State{.launcher = Launcher(options)}) {}

Session::~Session() = default;

Status Session::SetDefaults(const Options& keys) {
  state_->environment.default_keys = keys;
  return state_->environment.Apply(keys);
}

Status Session::Execute(std::string_view text, ResultHandler& handler) {
  Launcher& launcher = state_->launcher;
  launcher.interrupted = false;
  const sql::Script script(text);
  ARROW_ASSIGN_OR_RAISE(const std::vector<sql::ast::Statement> statements, sql::Parse(script));
  if (statements.size() > 1) ARROW_RETURN_NOT_OK(FindUnsupported(state_->environment, script, statements));
  Status status;
  for (const sql::ast::Statement& statement : statements) {
    state_->quit = state_->quit || (status.ok() && std::holds_alternative<sql::ast::Quit>(statement.body));
    if (!status.ok() || launcher.ended_by_stop() || state_->quit) break;
    status = stopped() || launcher.interrupted
                 ? Status::Cancelled("interrupted before line ", script.LineOf(statement.span))
                 : RunStatement({state_->environment, launcher, script, statement.span, handler}, statement);
  }
  ARROW_RETURN_NOT_OK(launcher.table().failure());
  return status;
}

bool Session::quit() const { return state_->quit; }

Completion Session::Complete(std::string_view text, size_t cursor) const {
  return aglet::Complete(state_->environment, text, cursor);
}

Status Session::Wait() { return state_->launcher.table().WaitForAll(); }

std::vector<JobInfo> Session::Jobs() const {
  std::vector<JobInfo> jobs = state_->launcher.List();
  std::erase_if(jobs, [](const JobInfo& job) { return job.progress.ended; });
  return jobs;
}

void Session::StopJob(int id) { state_->launcher.table().Stop(id); }

void Session::Interrupt() {
  state_->launcher.interrupted = true;
  state_->launcher.table().StopForeground();
}

void Session::Stop() { state_->launcher.table().StopAll(); }
bool Session::stopped() const { return state_->launcher.table().stopped(); }

}  // namespace aglet
