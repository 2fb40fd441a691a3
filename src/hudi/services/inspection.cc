#include "hudi/services/inspection.h"

#include <absl/strings/ascii.h>

#include <nlohmann/json.hpp>
#include <ranges>

#include "hudi/read/slice_reader.h"
#include "hudi/write/committer.h"

namespace aglet::hudi {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kLatestInstants = 10;
constexpr int64_t kSmallFileBytes = int64_t{16} << 20;

Result<Json> Describe(const Table& table, const Instant& instant) {
  Json json{{"time", instant.time},
            {"action", ActionName(instant.action)},
            {"state", absl::AsciiStrToLower(StateName(instant.state))}};
  if (instant.is_completed_write()) {
    ARROW_ASSIGN_OR_RAISE(const auto metadata, table.Metadata(instant));
    int64_t bytes = 0;
    for (const WriteStat& stat : metadata->stats) bytes += stat.file_size;
    json.update({{"operation", metadata->operation}, {"files", metadata->stats.size()}, {"bytes", bytes}});
  } else if (instant.is_replace() && IsPlannedService(table.timeline(), instant).ValueOr(false)) {
    json["action"] = ActionName(Action::kClustering);
  }
  return json;
}

Result<Json> DescribeAll(const Table& table, std::ranges::range auto&& instants) {
  Json list = Json::array();
  for (const Instant& instant : instants) {
    ARROW_ASSIGN_OR_RAISE(list.emplace_back(), Describe(table, instant));
  }
  return list;
}

Result<Json> DescribeFiles(const Table& table, int threads) {
  ARROW_ASSIGN_OR_RAISE(const auto slices, table.Snapshot(threads));
  std::set<std::string_view> partitions;
  int64_t small = 0;
  int64_t base_bytes = 0;
  int64_t logs = 0;
  int64_t log_bytes = 0;
  for (const FileSlice& slice : slices) {
    partitions.insert(slice.partition);
    small += SliceBytes(slice) < kSmallFileBytes ? 1 : 0;
    base_bytes += BaseBytes(slice);
    logs += slice.log_files.size();
    log_bytes += LogBytes(slice);
  }
  return Json{{"partitions", partitions.size()},
              {"file_groups", slices.size()},
              {"small_file_groups", small},
              {"base_file_bytes", base_bytes},
              {"log_files", logs},
              {"log_file_bytes", log_bytes}};
}

}  // namespace

Result<Json> Inspect(const Table& table, int threads) {
  const TableConfig& config = table.config();
  constexpr std::array kMergeModes = {"commit time", "event time", "overwrite with latest", "overwrite non-defaults",
                                      "partial update"};
  Json json{{"path", table.storage().location()},
            {"name", config.name},
            {"type", table.merge_on_read() ? "MERGE_ON_READ" : "COPY_ON_WRITE"},
            {"version", config.version},
            {"record_key", config.record_key_fields},
            {"partitioned_by", config.partition_fields},
            {"ordering_fields", config.ordering_fields},
            {"merge_mode", kMergeModes[static_cast<int>(config.merge_mode)]},
            {"metadata_table", config.has_metadata_table},
            {"changelog", false},
            {"schema", Json::object()}};
  ARROW_ASSIGN_OR_RAISE(const TableSchemaPtr schema, table.Schema());
  if (schema) {
    json["changelog"] = schema->has_operation();
    for (const Column& column : schema->columns()) {
      json["schema"][column.name] = column.type.ToString() + (column.type.nullable ? "" : " NOT NULL");
    }
  }
  ARROW_ASSIGN_OR_RAISE(json["files"], DescribeFiles(table, threads));

  const std::vector<Instant>& instants = table.timeline().instants();
  json["timeline"]["active_instants"] = instants.size();
  ARROW_ASSIGN_OR_RAISE(json["timeline"]["earliest_retained"], table.EarliestRetained());
  Json& savepoints = json["timeline"]["savepoints"] = Json::array();
  for (const Instant& savepoint : table.timeline().Completed(Action::kSavepoint)) savepoints.push_back(savepoint.time);
  ARROW_ASSIGN_OR_RAISE(json["timeline"]["latest"],
                        DescribeAll(table, instants | std::views::reverse | std::views::take(kLatestInstants)));
  ARROW_ASSIGN_OR_RAISE(json["pending"], DescribeAll(table, table.timeline().Pending()));

  ARROW_ASSIGN_OR_RAISE(const Ledger ledger, ReadLedger(table));
  json["positions"] = Json::object();
  for (const auto& [name, position] : ledger.positions) json["positions"][name] = Json::parse(position, nullptr, false);
  return json;
}

}  // namespace aglet::hudi
