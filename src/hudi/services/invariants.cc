#include "hudi/services/invariants.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "hudi/format/base_file.h"
#include "hudi/read/slice_reader.h"
#include "hudi/services/lost_commits.h"
#include "hudi/services/row_invariants.h"
#include "hudi/services/stray_files.h"
#include "hudi/services/watched_storage.h"
#include "hudi/write/committer.h"
#include "hudi/write/state_folder.h"

namespace aglet::hudi {
namespace {

// A writer's cleaning can take files from under each of these, if it keeps them for less time than a check takes.
constexpr int kMostAttempts = 8;

Status CheckStateFile(Storage& storage, const std::string& path, int64_t entries) {
  ARROW_ASSIGN_OR_RAISE(const auto file, BaseFileReader::Open(storage, path));
  if (file->rows() != entries) return Status::IOError(storage.Describe(path), " is not the file that was saved");
  const auto columns = arrow::schema({arrow::field("operator", arrow::int32()), arrow::field("key", arrow::binary()),
                                      arrow::field("value", arrow::binary())});
  ARROW_ASSIGN_OR_RAISE(const auto batches, file->ReadAll(columns));
  return ForEachBatch(*batches, [](const RecordBatchPtr&) { return Status::OK(); });
}

Status CheckPosition(Storage& storage, const std::string& name, const std::string& position) try {
  const auto json = nlohmann::json::parse(position);
  if (!json.contains("state")) return Status::OK();
  for (const auto& file : json.at("state").at("files")) {
    ARROW_RETURN_NOT_OK(
        CheckStateFile(storage, JoinPath(StateFolderOf(name), file.at("name").get<std::string>()), file.at("entries")));
  }
  return Status::OK();
} catch (const nlohmann::json::exception& error) {
  return Status::IOError("the position ", name, " is damaged: ", error.what());
}

Status CheckPositions(const Table& table) {
  ARROW_ASSIGN_OR_RAISE(const Ledger ledger, ReadLedger(table));
  for (const auto& [name, position] : ledger.positions) {
    ARROW_RETURN_NOT_OK(CheckPosition(table.storage(), name, position));
  }
  ARROW_ASSIGN_OR_RAISE(const auto sequences, ListCommitRecords(table.storage()));
  for (const int64_t sequence : sequences) {
    // The oldest goes with each commit.
    const Status read = ReadCommitRecord(table.storage(), sequence).status();
    if (!read.IsKeyError()) ARROW_RETURN_NOT_OK(read);
  }
  return Status::OK();
}

// Whatever fails to be read counts as damage. The caller rules out the other causes.
Result<InvariantReport> CheckOnce(const std::shared_ptr<Storage>& storage, const InvariantOptions& options,
                                  const Runtime& runtime) {
  InvariantReport report{.most_listed = options.most_listed};
  const auto unless_damaged = [&](const Status& status) {
    if (status.IsNotImplemented() || status.IsCancelled() || status.IsOutOfMemory()) return status;
    if (!status.ok()) report.Add(Violation::kDamaged, status.message());
    return Status::OK();
  };
  if (Status exists = LoadTableConfig(*storage).status(); exists.IsKeyError()) return exists;
  const Result<Table> table = Table::Open(storage);
  ARROW_RETURN_NOT_OK(unless_damaged(table.status()));
  if (!table.ok()) return report;
  ARROW_RETURN_NOT_OK(unless_damaged(CheckPositions(*table)));
  ARROW_RETURN_NOT_OK(unless_damaged(CheckNoCommitIsLost(*table)));
  const auto lossy = CommitsWithLostRows(*table);
  ARROW_RETURN_NOT_OK(unless_damaged(lossy.status()));
  if (lossy.ok() && !lossy->empty()) {
    report.notes.push_back(fmt::format(
        "rows may be missing, because the writer of these commits failed to write some: {}", fmt::join(*lossy, ", ")));
  }

  const auto slices = table->Snapshot(runtime.threads);
  const auto schema = slices.ok() ? table->Schema() : slices.status();
  ARROW_RETURN_NOT_OK(unless_damaged(schema.status()));
  ARROW_RETURN_NOT_OK(unless_damaged(FindStrayFiles(*table, options.at_rest, runtime, report)));
  if (schema.ok() && *schema) ARROW_RETURN_NOT_OK(CheckRows(*table, *schema, *slices, options, runtime, report));
  return report;
}

}  // namespace

std::string_view ViolationName(Violation kind) {
  return std::array{"damaged", "doubled", "misplaced", "stray", "unfinished"}[static_cast<int>(kind)];
}

void InvariantReport::Add(Violation kind, std::string message, int64_t count) {
  Found& found = violations[kind];
  if (kind == Violation::kDamaged && std::ranges::count(found.listed, message) > 0) return;
  found.count += count;
  if (found.listed.size() < std::max<size_t>(most_listed, 1)) found.listed.push_back(std::move(message));
}

std::string InvariantReport::ToString() const {
  std::string text;
  for (const auto& [kind, found] : violations) {
    for (const std::string& message : found.listed) text += fmt::format("{}: {}\n", ViolationName(kind), message);
  }
  return text;
}

// A file that cannot be read may have been cleaned or archived meanwhile. Only damage is met twice in the same words.
Result<InvariantReport> CheckInvariants(const std::shared_ptr<Storage>& storage, const InvariantOptions& options,
                                        const Runtime& runtime) {
  std::vector<std::string> suspected;
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    const auto watched = std::make_shared<WatchedStorage>(storage);
    ARROW_ASSIGN_OR_RAISE(InvariantReport report, CheckOnce(watched, options, runtime));
    const auto damage = report.violations.find(Violation::kDamaged);
    if (damage == report.violations.end()) return report;
    ARROW_RETURN_NOT_OK(watched->failure());
    std::vector<std::string> met = damage->second.listed;
    if (std::erase_if(damage->second.listed, [&](const std::string& message) {
          return std::ranges::count(suspected, message) == 0;
        }) < met.size()) {
      damage->second.count -= std::ssize(met) - std::ssize(damage->second.listed);
      return report;
    }
    suspected = std::move(met);
  }
  return Status::IOError("files of ", storage->location(), " were cleaned away during each of ", kMostAttempts,
                         " attempts to check it; raise its writer's 'aglet.clean.min-retention'");
}

}  // namespace aglet::hudi
