#include "client/session.h"

#include <arrow/array.h>
#include <fmt/format.h>

#include <chrono>
#include <mutex>
#include <utility>

#include "base/log.h"
#include "base/quantity_text.h"
#include "client/definitions.h"
#include "client/job_table.h"
#include "client/position_claims.h"
#include "connectors/registry.h"
#include "connectors/simple_sinks.h"
#include "sql/binder.h"
#include "sql/parser.h"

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

}  // namespace

struct Session::State : Environment {
  SessionOptions options;
  PositionClaims claims;
  JobTable jobs;
};

// Runs the statements of one script.
class Session::Statements {
 public:
  Statements(State& state, const sql::Script& script, ResultHandler& handler)
      : state_(state), script_(script), handler_(handler) {}

  Status Run(const ast::Statement& statement) {
    span_ = statement.span;
    return std::visit([this](const auto& body) { return Run(body); }, statement.body);
  }

  // Whether an endless statement was ended by Session::Stop, which is how a script is meant to end.
  bool ended_by_stop() const { return ended_by_stop_; }

 private:
  sql::BindContext context() const { return {script_, state_.catalogs, state_.settings.runtime.time_zone}; }

  Status Done(std::string_view message) {
    handler_.Acknowledge(message);
    return Status::OK();
  }

  Status Apply(Options keys) {
    const Result<exec::Settings> settings = exec::Settings::From(keys);
    ARROW_RETURN_NOT_OK(script_.Locate(span_, settings.status()));
    state_.settings = *settings;
    state_.set_keys = std::move(keys);
    return Status::OK();
  }

  Status Run(const ast::Set& set) {
    Options keys = state_.set_keys;
    keys.Set(set.key, set.value);
    ARROW_RETURN_NOT_OK(Apply(std::move(keys)));
    return Done(fmt::format("Set '{}'.", set.key));
  }

  Status Run(const ast::Reset& reset) {
    Options keys;
    for (const auto& [key, value] : state_.set_keys.entries()) {
      if (reset.key && key != reset.key) keys.Set(key, value);
    }
    ARROW_RETURN_NOT_OK(Apply(std::move(keys)));
    return Done(reset.key ? fmt::format("Reset '{}'.", *reset.key) : "Reset all settings.");
  }

  Status Run(const ast::Show& show) {
    if (show.kind != ast::Show::Kind::kSettings) return script_.Unsupported(span_, "this statement");
    const SqlType text{TypeKind::kVarchar, SqlType::kUnlimited};
    const ResultHeader header{.columns = {{"key", text}, {"value", text}}, .max_column_width = 1000};
    std::vector<sql::Value> keys;
    std::vector<sql::Value> values;
    for (const auto& [key, value] : state_.set_keys.entries()) {
      keys.push_back({key});
      values.push_back({sql::MaskOption(key, value)});
    }
    ARROW_ASSIGN_OR_RAISE(const auto key_array, sql::ToArray(keys, text));
    ARROW_ASSIGN_OR_RAISE(const auto value_array, sql::ToArray(values, text));
    ARROW_RETURN_NOT_OK(handler_.Begin(header));
    ARROW_RETURN_NOT_OK(handler_.Rows(
        {arrow::RecordBatch::Make(ToArrowSchema(header.columns), std::ssize(keys), {key_array, value_array})}));
    return handler_.End();
  }

  template <typename Body>
  Status Run(const Body& body) {
    const StatementContext statement{state_, script_, span_, handler_};
    if constexpr (requires { aglet::Run(statement, body); }) return aglet::Run(statement, body);
    return script_.Unsupported(span_, "this statement");
  }

  Status Run(const ast::Query& query) {
    ARROW_ASSIGN_OR_RAISE(sql::Plan plan, sql::BindQuery(context(), query));
    const auto open_sink = [&handler = handler_, width = state_.settings.max_column_width](
                               const WriteRequest& request) -> Result<std::unique_ptr<Sink>> {
      ARROW_RETURN_NOT_OK(handler.Begin(
          {request.table.columns, !request.bounded || request.retracts, request.runtime.time_zone, width}));
      return std::make_unique<ResultSink>(handler);
    };
    return RunJob({.name = "SELECT", .plan = std::move(plan), .open_sink = open_sink}).status();
  }

  Status Run(const ast::Insert& insert) {
    const auto started = std::chrono::steady_clock::now();
    ARROW_ASSIGN_OR_RAISE(sql::Plan plan, sql::BindInsert(context(), insert));
    const std::string name =
        fmt::format("INSERT {} `{}`", insert.overwrite ? "OVERWRITE" : "INTO", plan.target->table.name);
    auto claim = [&claims = state_.claims, claim = PositionClaims::Describe(plan)](const std::string& position_name) {
      return claims.Add(claim, position_name);
    };
    ARROW_ASSIGN_OR_RAISE(
        const exec::JobProgress progress,
        RunJob({.name = name, .plan = std::move(plan), .open_sink = OpenSink, .claim_position = std::move(claim)}));
    return Done(fmt::format("{}: {} in {}{}.", name, CountText(progress.rows_committed, "row"),
                            DurationText(std::chrono::steady_clock::now() - started),
                            progress.ended ? "" : "; it goes on in the background"));
  }

  Result<exec::JobProgress> RunJob(exec::JobSpec spec) {
    spec.settings = state_.settings;
    spec.until_caught_up = state_.options.until_caught_up;
    spec.open_source = OpenSource;
    const std::string where = fmt::format("line {}: {}", script_.LineOf(span_), spec.name);
    ARROW_ASSIGN_OR_RAISE(const exec::JobProgress progress,
                          state_.jobs.Run(std::move(spec), where, !state_.options.until_caught_up));
    ended_by_stop_ = progress.bounded == false && state_.jobs.stopped();
    return progress;
  }

  State& state_;
  const sql::Script& script_;
  ResultHandler& handler_;
  sql::Span span_;  // of the statement that runs
  bool ended_by_stop_ = false;
};

Session::Session(SessionOptions options) : state_(std::make_unique<State>()) { state_->options = options; }

Session::~Session() = default;

Status Session::Execute(std::string_view text, ResultHandler& handler) {
  const sql::Script script(text);
  ARROW_ASSIGN_OR_RAISE(std::vector<ast::Statement> statements, sql::Parse(script));
  Statements runner(*state_, script, handler);
  Status status;
  for (const ast::Statement& statement : statements) {
    if (!status.ok() || runner.ended_by_stop()) break;
    status = stopped() ? Status::Cancelled("interrupted before line ", script.LineOf(statement.span))
                       : runner.Run(statement);
  }
  ARROW_RETURN_NOT_OK(state_->jobs.failure());
  return status;
}

Status Session::Wait() { return state_->jobs.WaitForAll(); }
std::vector<JobInfo> Session::Jobs() const { return state_->jobs.List(); }
void Session::StopJob(int id) { state_->jobs.Stop(id); }
void Session::Stop() { state_->jobs.StopAll(); }
bool Session::stopped() const { return state_->jobs.stopped(); }

}  // namespace aglet
