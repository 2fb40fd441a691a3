#include "client/differences.h"

#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/known_options.h"
#include "connectors/hudi/declared_fields.h"
#include "connectors/registry.h"
#include "storage/access_options.h"

namespace aglet {
namespace {

namespace ast = sql::ast;
using Level = Finding::Level;

constexpr std::string_view kTuning = "it tunes Flink's cluster, JVM or planner";
constexpr std::string_view kResumes = "an INSERT resumes from the position and state in its own table";

struct IgnoredKeys {
  std::string_view keys;  // one that ends with a dot stands for all that begin so
  std::string_view reason;
};

// The first that fits applies.
constexpr IgnoredKeys kIgnoredKeys[] = {
    {"execution.savepoint.path execution.state-recovery.path state. execution.checkpointing. execution.savepoint.",
     kResumes},
    {"table.dml-sync", "a script always waits for a bounded INSERT, and never for an endless one"},
    {"table.exec.emit.", "a window gives its rows once, at its end"},
    {"parallelism.default table.exec.resource.default-parallelism", "Aglet uses all cores, up to 'aglet.threads'"},
    {"table.exec.mini-batch.enabled table.exec.mini-batch.allow-latency table.exec.mini-batch.size",
     "rows always move in batches"},
    {"sql-client.execution.result-mode execution.result-mode", "results are printed as a tableau"},
    {"restart-strategy restart-strategy.", "a job that fails ends the script, and running that again resumes it"},
    {"sql-client.verbose", "an error always gives its whole cause"},
    {"table.dynamic-table-options.enabled", "OPTIONS hints always apply"},
    {"sql-client.execution.max-table-result.rows sql-client.display.print-time-cost "
     "execution.target execution.attached execution.buffer-timeout execution.batch-shuffle-mode execution.batch. "
     "table.optimizer. table.exec.sort. table.exec.resource. table.exec.hive. table.exec.async-lookup. "
     "table.exec.sink.keyed-shuffle table.exec.shuffle-mode table.exec.disabled-operators "
     "table.exec.spill-compression. "
     "table.exec.simplify-operator-name-enabled table.generated-code. table.planner table.plan. pipeline. yarn. "
     "kubernetes. jobmanager. taskmanager. rest. akka. pekko. env. classloader. high-availability high-availability. "
     "metrics. web. heartbeat. cluster. slotmanager. python. security. io. blob. client. resourcemanager. "
     "historyserver.",
     kTuning}};

std::optional<Remark> RemarkOnKey(const std::string& key) {
  std::vector<std::string_view> known(exec::SettingKeys().begin(), exec::SettingKeys().end());
  if (std::ranges::count(known, key) > 0 || IsAccessOption(key)) return std::nullopt;
  // A slip in a key that matters must not pass for one of its many ignored neighbours.
  const auto nearest = NearestName(key, known);
  const bool slip = nearest && nearest->substr(0, nearest->rfind('.') + 4) == key.substr(0, nearest->rfind('.') + 4) &&
                    std::abs(std::ssize(*nearest) - std::ssize(key)) <= 2;
  for (const auto& [keys, reason] : kIgnoredKeys) {
    for (const std::string_view name : absl::StrSplit(keys, ' ')) {
      if (name == key || (!slip && name.ends_with('.') && key.starts_with(name)))
        return Remark{Level::kDiffers, fmt::format("'{}' has no effect: {}", key, reason)};
      if (!name.ends_with('.')) known.push_back(name);
    }
  }
  return Remark{Level::kWarning,
                fmt::format("the setting '{}' is unknown and has no effect{}", key, SuggestOption(key, known))};
}

}  // namespace

void Differences::Once(std::string message, std::vector<Remark>& remarks) {
  if (mentioned_.insert(message).second) remarks.push_back({Level::kDiffers, std::move(message)});
}

std::vector<Remark> Differences::Of(const ast::Statement& statement, const Environment& environment) {
  const Options& keys = environment.set_keys;
  waits_in_flink_ = keys.GetBool("table.dml-sync", false).ValueOr(false);
  has_interval_ = keys.GetDuration("execution.checkpointing.interval", {}).ValueOr(Duration()).count() > 0;
  std::vector<Remark> remarks;
  if (const auto* set = std::get_if<ast::Set>(&statement.body); set != nullptr && keys.Find(set->key)) {
    if (auto remark = RemarkOnKey(set->key)) remarks.push_back(*std::move(remark));
  } else if (const auto* ignored = std::get_if<ast::WithoutEffect>(&statement.body)) {
    remarks.push_back({Level::kDiffers, "this has no effect: " + ignored->reason});
  } else if (std::holds_alternative<ast::StatementSet>(statement.body)) {
    Once("each INSERT of a statement set reads its sources for itself, and bounded ones run in their order", remarks);
  } else if (std::holds_alternative<ast::Modify>(statement.body) && !environment.settings.batch_mode) {
    Once("UPDATE and DELETE read the table once, in any mode; Flink takes them only in batch mode", remarks);
  }
  return remarks;
}

std::vector<Remark> Differences::Of(const Task& task, const TaskShape& shape) {
  std::vector<Remark> remarks;
  const exec::JobSpec& spec = task.spec;
  if (follows_bounded_insert_ && !waits_in_flink_)
    Once("this starts once the INSERT before it has committed; Flink would not wait for that", remarks);
  follows_bounded_insert_ = spec.plan.target && shape.bounded;
  const auto reads = [&](std::string_view connector) {
    return std::ranges::count(shape.sources, connector, ConnectorOf) > 0;
  };
  if (spec.settings.batch_mode && reads("mysql-cdc"))
    Once("in batch mode a mysql-cdc table is read once, without its binlog; Flink refuses that", remarks);
  if (!spec.plan.target) {
    if (shape.bounded && !spec.settings.batch_mode && !shape.sources.empty())
      Once("a query whose sources end prints its final rows; Flink prints a changelog", remarks);
    return remarks;
  }
  const TableDefinition& table = spec.plan.target->table;
  if (ConnectorOf(table) != "hudi") return remarks;
  if (!shape.bounded && !has_interval_)
    Once("with no 'execution.checkpointing.interval', this commits every 10 s; Flink would never commit", remarks);
  if (!shape.bounded && (reads("mysql-cdc") || reads("hudi") || reads("kafka") || reads("upsert-kafka")))
    Once("run again, this resumes from the position in its table; Flink starts over unless given a savepoint", remarks);
  if (const std::string field = hudi::OrderingColumn(table);
      !field.empty() && (shape.retracts || shape.system_of_record) &&
      std::ranges::is_permutation(shape.unique_key, SinkKey(table))) {
    Once(fmt::format("`{}` follows the order of the changes that it is given; Flink would drop one that lowers `{}`",
                     table.name, field),
         remarks);
  }
  return remarks;
}

}  // namespace aglet
