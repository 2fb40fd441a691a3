#include "client/table_services.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/log.h"
#include "base/overlay.h"
#include "connectors/hudi/fleet_table.h"
#include "connectors/hudi/settings.h"
#include "exec/settings.h"
#include "hudi/services/clustering.h"
#include "hudi/services/compaction.h"
#include "hudi/services/inspection.h"
#include "hudi/services/lost_commits.h"
#include "hudi/services/maintainer.h"
#include "hudi/write/state_folder.h"
#include "hudi/write/table_setup.h"
#include "hudi/write/transaction.h"
#include "storage/access_options.h"

namespace aglet {
namespace {

using hudi::Action;
using hudi::Committer;

Result<Options> AccessOf(const TableRequest& request) {
  return AccessOptions(request.settings, request.options).ExpandReferences();
}

Result<std::shared_ptr<Storage>> OpenTable(const TableRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const Options access, AccessOf(request));
  return OpenStorage(request.path, access);
}

Result<std::unique_ptr<Fleet>> FleetFor(const TableRequest& request, const Committer& committer) {
  if (!request.fleet) return nullptr;
  ARROW_ASSIGN_OR_RAISE(const Options access, AccessOf(request));
  return std::make_unique<Fleet>(hudi::AtTable(*request.fleet, committer, Overlay(request.options, access)));
}

Result<Committer> Open(const TableRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const auto settings, exec::Settings::From(request.settings));
  ARROW_ASSIGN_OR_RAISE(const auto storage, OpenTable(request));
  ARROW_ASSIGN_OR_RAISE(Committer committer, hudi::OpenForWriting(storage, settings.runtime));
  ARROW_RETURN_NOT_OK(CheckNoCommitIsLost(committer.table()));
  ARROW_RETURN_NOT_OK(committer.Locked([&] { return committer.RollBackAbandoned(); }));
  return committer;
}

Status DropStates(Storage& storage, const std::vector<std::string>& forgotten) {
  for (const std::string& name : forgotten) {
    Log(LogLevel::kNotice, "forgot the position " + name);
    ARROW_RETURN_NOT_OK(storage.DeleteFolder(hudi::StateFolderOf(name)));
  }
  return Status::OK();
}

Result<bool> Schedule(Committer& committer, Action action, const hudi::ServiceOptions& options) {
  const TimePoint now = committer.runtime().clock->Now();
  ARROW_ASSIGN_OR_RAISE(const bool due, action == Action::kCompaction
                                            ? IsCompactionDue(committer.table(), options.compaction, now, now)
                                            : IsClusteringDue(committer.table(), options.clustering));
  if (!due) return false;
  ARROW_ASSIGN_OR_RAISE(const auto time, action == Action::kCompaction
                                             ? ScheduleCompaction(committer, options.compaction)
                                             : ScheduleClustering(committer, options.clustering));
  return time.has_value();
}

Result<bool> Rewrite(const TableRequest& request, Action action, const PlanChoice& choice) {
  ARROW_ASSIGN_OR_RAISE(const hudi::ServiceOptions options, hudi::ParseServiceOptions(request.options));
  ARROW_ASSIGN_OR_RAISE(Committer committer, Open(request));
  ARROW_ASSIGN_OR_RAISE(const auto fleet, FleetFor(request, committer));
  int64_t done = 0;
  const auto run_pending = [&] {
    ARROW_ASSIGN_OR_RAISE(auto times, PendingPlans(committer.table(), action));
    if (choice.newest_first) std::ranges::reverse(times);
    for (const std::string& time : times) {
      if (done == choice.most_plans || (!choice.instants.empty() && std::ranges::count(choice.instants, time) == 0))
        continue;
      ARROW_ASSIGN_OR_RAISE(const bool ran, RunPlan(committer, action, time, options.files, request.stop, fleet.get()));
      done += ran ? 1 : 0;
      if (ran) continue;
      Log(LogLevel::kNotice,
          fmt::format("{} {} is left to the writer that is at work on it", ActionName(action), time));
    }
    return Status::OK();
  };
  // Old plans come first, since a new one leaves out their file groups.
  ARROW_RETURN_NOT_OK(run_pending());
  ARROW_ASSIGN_OR_RAISE(const bool scheduled, choice.schedule ? Schedule(committer, action, options) : false);
  if (scheduled) ARROW_RETURN_NOT_OK(run_pending());
  ARROW_ASSIGN_OR_RAISE(const bool tidied, Tidy(committer, options, options.clean.enabled));
  return done > 0 || scheduled || tidied;
}

}  // namespace

Result<bool> CompactTable(const TableRequest& request, const PlanChoice& choice) {
  return Rewrite(request, Action::kCompaction, choice);
}

Result<bool> ClusterTable(const TableRequest& request, const PlanChoice& choice) {
  return Rewrite(request, Action::kClustering, choice);
}

Result<bool> CleanTable(const TableRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const hudi::ServiceOptions options, hudi::ParseServiceOptions(request.options));
  ARROW_ASSIGN_OR_RAISE(Committer committer, Open(request));
  return Tidy(committer, options, true);
}

Result<nlohmann::ordered_json> InspectTable(const TableRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const auto settings, exec::Settings::From(request.settings));
  ARROW_ASSIGN_OR_RAISE(auto storage, OpenTable(request));
  ARROW_ASSIGN_OR_RAISE(const hudi::Table table, hudi::Table::Open(std::move(storage)));
  return Inspect(table, settings.runtime.threads);
}

Result<bool> ForgetPositions(const TableRequest& request, const std::vector<std::string>& names) {
  ARROW_ASSIGN_OR_RAISE(Committer committer, Open(request));
  std::vector<std::string> forgotten = names;
  ARROW_RETURN_NOT_OK(committer.Locked([&] {
    hudi::Ledger ledger = committer.ledger();
    if (names.empty()) {
      for (const auto& [name, position] : ledger.positions) forgotten.push_back(name);
    }
    for (const std::string& name : forgotten) {
      if (ledger.positions.erase(name) > 0) continue;
      return Status::Invalid(request.path, " has no position named '", name, "'; aglet inspect lists them");
    }
    ledger.sole_loader.clear();
    return forgotten.empty() ? Status::OK() : committer.Record(std::move(ledger));
  }));
  ARROW_RETURN_NOT_OK(DropStates(committer.table().storage(), forgotten));
  return !forgotten.empty();
}

Result<bool> EmptyTable(const TableRequest& request) {
  ARROW_ASSIGN_OR_RAISE(Committer committer, Open(request));
  ARROW_ASSIGN_OR_RAISE(const hudi::TableSchemaPtr schema, committer.table().Schema());
  if (!schema) return ForgetPositions(request, {});
  std::vector<std::string> forgotten;
  ARROW_RETURN_NOT_OK(committer.Locked([&] {
    ARROW_ASSIGN_OR_RAISE(const auto groups, committer.table().AllGroups(committer.runtime().threads));
    ARROW_ASSIGN_OR_RAISE(const auto transaction, hudi::Transaction::Begin(committer, Action::kReplaceCommit,
                                                                           "INSERT_OVERWRITE_TABLE", schema));
    for (const hudi::FileGroup& group : groups) {
      ARROW_RETURN_NOT_OK(transaction->CheckChangeable({group.partition, group.file_id}));
      if (group.state.replaced_by.empty()) transaction->Replace({group.partition, group.file_id});
    }
    const auto forget = [&](hudi::Ledger& ledger) {
      for (const auto& [name, position] : ledger.positions) forgotten.push_back(name);
      ledger = {.instant = transaction->instant()};
      return Status::OK();
    };
    return transaction->Commit({.quiet_table = true}, forget).status();
  }));
  Log(LogLevel::kNotice, "removed all rows of " + request.path);
  ARROW_RETURN_NOT_OK(DropStates(committer.table().storage(), forgotten));
  return true;
}

Result<bool> FollowSourceOrder(const TableRequest& request) {
  ARROW_ASSIGN_OR_RAISE(Committer committer, Open(request));
  const hudi::TableConfig& config = committer.table().config();
  if (config.ordering_fields.empty() && config.merge_mode == hudi::MergeMode::kCommitTime) return false;
  if (config.merge_mode == hudi::MergeMode::kPartialUpdate ||
      config.merge_mode == hudi::MergeMode::kOverwriteNonDefaults) {
    return Status::Invalid(request.path,
                           " merges partial updates, whose NULLs would erase stored values if the latest change won");
  }
  ARROW_RETURN_NOT_OK(committer.Locked([&] { return hudi::FollowArrivalOrder(committer.table().storage()); }));
  Log(LogLevel::kNotice, request.path + " has no ordering field now: the latest change to a key wins");
  return true;
}

}  // namespace aglet
