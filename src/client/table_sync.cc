#include "client/table_sync.h"

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <utility>

#include "base/log.h"
#include "base/overlay.h"
#include "base/runtime.h"
#include "catalog/hive/hive_sync.h"
#include "catalog/hive/sync_target.h"
#include "connectors/hudi/option_names.h"

namespace aglet {

Result<bool> SyncTable(const TableRequest& request) {
  ARROW_ASSIGN_OR_RAISE(Options options, hudi::NormalizeOptions(request.path, request.options));
  options.Set("hive_sync.enable", "true");
  ARROW_ASSIGN_OR_RAISE(const Options hive, hive::HiveConfiguration(options));
  // hive-site.xml may hold the keys of the warehouse's store.
  ARROW_ASSIGN_OR_RAISE(auto storage, OpenStorage(request.path, Overlay(hive, options)));
  ARROW_ASSIGN_OR_RAISE(const hudi::TableConfig config, hudi::LoadTableConfig(*storage));
  ARROW_ASSIGN_OR_RAISE(const hive::SyncSettings settings, hive::ParseSyncSettings(options, config.name));
  ARROW_ASSIGN_OR_RAISE(const auto metastore, hive::OpenSyncTarget(options, request.stop));
  hive::HiveSync sync(*metastore, settings, std::move(storage), Runtime().threads);
  const Status status = sync.Sync();
  if (!settings.ignore_errors || status.IsCancelled()) ARROW_RETURN_NOT_OK(status);
  if (status.ok()) {
    Log(LogLevel::kNotice,
        fmt::format("synced {} in {}", absl::StrJoin(sync.EntryNames(), ", "), metastore->Describe()));
  } else {
    Log(LogLevel::kWarning, status.message());
  }
  return true;
}

}  // namespace aglet
