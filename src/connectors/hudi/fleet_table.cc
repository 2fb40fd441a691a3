#include "connectors/hudi/fleet_table.h"

#include <utility>

#include "base/time_zone.h"
#include "connectors/hudi/settings.h"
#include "hudi/format/key_generators.h"

namespace aglet::hudi {

Fleet AtTable(const Fleet& fleet, const Committer& committer, const Options& options) {
  return fleet.With("table", {{"location", committer.table().storage().location()},
                              {"options", options.entries()},
                              {"memory", committer.runtime().memory_bytes},
                              {"process_zone", FingerprintOf(absl::LocalTimeZone())}});
}

Result<FleetTable> OpenFleetTable(const nlohmann::json& job) {
  const nlohmann::json& named = job.at("table");
  const std::string location = named.at("location");
  const Options options = OptionsFromJson(named.at("options"));
  ARROW_ASSIGN_OR_RAISE(const ServiceOptions services, ParseServiceOptions(options));
  ARROW_ASSIGN_OR_RAISE(auto storage, OpenStorage(location, options));
  Result<Table> table = Table::Open(std::move(storage));
  if (table.status().IsKeyError()) {
    return Status::Invalid("an executor finds no table at ", location, "; every machine must see the same store");
  }
  ARROW_RETURN_NOT_OK(table);
  return FleetTable{*std::move(table), services.files, named.at("memory")};
}

Status CheckProcessZone(const nlohmann::json& job, const Table& table) {
  const bool by_time = MayFormatTimes(table.config().key_generator_class);
  if (!by_time || job.at("table").at("process_zone") == FingerprintOf(absl::LocalTimeZone())) return Status::OK();
  return Status::Invalid("the table's partitions are named by time, so executors need the driver's TZ");
}

}  // namespace aglet::hudi
