#include "client/session.h"

#include <algorithm>
#include <utility>

#include "client/completion.h"
#include "client/interpreter.h"
#include "client/launcher.h"
#include "client/rehearsal.h"
#include "client/tasks.h"
#include "connectors/memory/memory_source.h"
#include "sql/parser.h"

namespace aglet {

struct Session::State {
  using StatementRunner = std::function<Status(const sql::Script&, const sql::ast::Statement&, bool last)>;

  Status RunScript(std::string_view text, const StatementRunner& run);

  Environment environment;
  Launcher launcher;
  bool quit = false;
  std::map<TablePath, std::shared_ptr<const memory::Table>> registered;
};

Session::Session(const SessionOptions& options) : state_(new State{.launcher = Launcher(options)}) {}

Session::~Session() = default;

Status Session::SetDefaults(const Options& keys) {
  state_->environment.default_keys = keys;
  return state_->environment.Apply(keys);
}

Status Session::State::RunScript(std::string_view text, const StatementRunner& run) {
  const sql::Script script(text);
  ARROW_ASSIGN_OR_RAISE(const std::vector<sql::ast::Statement> statements, sql::Parse(script));
  if (statements.size() > 1) ARROW_RETURN_NOT_OK(FindUnsupported(environment, script, statements));
  Status status;
  for (const sql::ast::Statement& statement : statements) {
    quit = quit || (status.ok() && std::holds_alternative<sql::ast::Quit>(statement.body));
    if (!status.ok() || launcher.ended_by_stop() || quit) break;
    status = launcher.table().stopped() || launcher.interrupted
                 ? Status::Cancelled("interrupted before line ", script.LineOf(statement.span))
                 : run(script, statement, &statement == &statements.back());
  }
  std::erase_if(registered, [&](const auto& entry) {
    const auto found = environment.catalogs.temporary_tables.find(entry.first);
    return found == environment.catalogs.temporary_tables.end() || !memory::FindTable(found->second);
  });
  ARROW_RETURN_NOT_OK(launcher.table().failure());
  return status;
}

Status Session::Execute(std::string_view text, ResultHandler& handler) {
  state_->launcher.interrupted = false;
  return state_->RunScript(text, [&](const sql::Script& script, const sql::ast::Statement& statement, bool) {
    return RunStatement({state_->environment, state_->launcher, script, statement.span, handler}, statement);
  });
}

Status Session::Submit(std::string_view text, const Submission& submission) {
  Launcher& launcher = state_->launcher;
  const auto run = [&](const sql::Script& script, const sql::ast::Statement& statement, bool last) {
    const StatementContext context{state_->environment, launcher, script, statement.span,
                                   last ? submission.last : submission.earlier};
    const auto* query = std::get_if<sql::ast::Query>(&statement.body);
    if (!last || query == nullptr) return RunStatement(context, statement);
    ARROW_ASSIGN_OR_RAISE(std::vector<Task> tasks, BindTasks(context, *query));
    submission.on_query(launcher.StartApart(context, std::move(tasks.front())));
    return Status::OK();
  };
  launcher.interrupted = false;
  const std::stop_callback interrupt(submission.stop, [this] { Interrupt(); });
  launcher.on_write = submission.on_write;
  Status status = state_->RunScript(text, run);
  launcher.on_write = nullptr;
  state_->quit = false;  // QUIT ends only its script
  return status;
}

const Options& Session::keys() const { return state_->environment.set_keys; }

Status Session::Register(const std::string& name, const arrow::Schema& schema, arrow::RecordBatchVector batches) {
  Catalogs& catalogs = state_->environment.catalogs;
  const TablePath path{catalogs.current_catalog, catalogs.current_database, name};
  if (catalogs.temporary_views.contains(path) ||
      (catalogs.temporary_tables.contains(path) && !state_->registered.contains(path))) {
    return Status::AlreadyExists("a temporary table or view `", name, "` already exists; DROP it first");
  }
  ARROW_ASSIGN_OR_RAISE(auto table,
                        Annotate(memory::MakeTable(name, schema, std::move(batches)), "table `" + name + "`"));
  catalogs.temporary_tables[path] = table->definition;
  state_->registered[path] = std::move(table);
  return Status::OK();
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

StatusSnapshot Session::Snapshot() const { return StatusSnapshot::Of(state_->launcher.table().Statuses()); }

void Session::StopJob(int id) { state_->launcher.table().Stop(id); }

void Session::Interrupt() {
  state_->launcher.interrupted = true;
  state_->launcher.table().StopForeground();
}

void Session::Stop() { state_->launcher.table().StopAll(); }
bool Session::stopped() const { return state_->launcher.table().stopped(); }

}  // namespace aglet
