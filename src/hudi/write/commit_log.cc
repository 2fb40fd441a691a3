#include "hudi/write/commit_log.h"

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "base/outage.h"
#include "hudi/format/file_names.h"

namespace aglet::hudi {
namespace {

constexpr int kFormatVersion = 1;
constexpr size_t kSequenceDigits = 20;
// Earlier records give the positions to go back to when Java rolls commits back.
constexpr int64_t kRecordsKept = 32;

std::string RecordPath(int64_t sequence) {
  return JoinPath(kAgletFolder, fmt::format("{:0{}}", sequence, kSequenceDigits));
}

std::string Encode(const CommitRecord& record) {
  nlohmann::json json{{"version", kFormatVersion},
                      {"positions", record.ledger.positions},
                      {"positions_instant", record.ledger.instant},
                      {"sole_loader", record.ledger.sole_loader}};
  if (record.commit) {
    json["commit"] = {{"instant", record.commit->instant},
                      {"completion_time", record.commit->completion_time},
                      {"metadata", ToJson(record.commit->metadata)}};
  }
  if (record.plan) {
    json["plan"] = {{"instant", record.plan->instant},
                    {"action", ActionName(record.plan->action)},
                    {"content", absl::Base64Escape(record.plan->content)}};
  }
  if (record.undone) json["undone"] = {{"instant", record.undone->instant}, {"attempts", record.undone->attempts}};
  return json.dump();
}

Result<CommitRecord> Decode(const std::string& text) try {
  const auto json = nlohmann::json::parse(text);
  if (json.at("version") != kFormatVersion) {
    return Status::NotImplemented("it has format version ", json.at("version").dump(), ", which needs a newer Aglet");
  }
  CommitRecord record{.ledger = {json.at("positions"), json.at("positions_instant"), json.at("sole_loader")}};
  if (const auto commit = json.find("commit"); commit != json.end()) {
    ARROW_ASSIGN_OR_RAISE(CommitMetadata metadata, CommitMetadataFromJson(commit->at("metadata")));
    record.commit = {commit->at("instant"), commit->at("completion_time"), std::move(metadata)};
  }
  if (const auto plan = json.find("plan"); plan != json.end()) {
    const std::optional<Action> action = ParseAction(plan->at("action").get<std::string>());
    record.plan = {plan->at("instant"), action.value_or(Action::kClean)};
    if (!action || !IsDigits(record.plan->instant) ||
        !absl::Base64Unescape(plan->at("content").get<std::string>(), &record.plan->content)) {
      return Status::IOError("it is damaged: its plan cannot be read");
    }
  }
  if (const auto undone = json.find("undone"); undone != json.end()) {
    record.undone = {undone->at("instant"), undone->at("attempts")};
    if (!IsDigits(record.undone->instant)) return Status::IOError("it is damaged: what it undoes is no instant");
  }
  return record;
} catch (const nlohmann::json::exception& error) {
  return Status::IOError("it is damaged: ", error.what());
}

}  // namespace

Result<std::vector<int64_t>> ListCommitRecords(Storage& storage) {
  ARROW_ASSIGN_OR_RAISE(const auto files, storage.List(kAgletFolder));
  std::vector<int64_t> sequences;
  for (const FileEntry& file : files) {
    int64_t sequence = 0;
    if (file.name.size() == kSequenceDigits && absl::SimpleAtoi(file.name, &sequence)) sequences.push_back(sequence);
  }
  return sequences;
}

Result<CommitRecord> ReadCommitRecord(Storage& storage, int64_t sequence) {
  ARROW_ASSIGN_OR_RAISE(const std::string text, storage.Read(RecordPath(sequence)));
  ARROW_ASSIGN_OR_RAISE(CommitRecord record, Annotate(Decode(text), storage.Describe(RecordPath(sequence))));
  record.sequence = sequence;
  return record;
}

Status AppendCommitRecord(Storage& storage, const CommitRecord& record) {
  std::string text;
  try {
    text = Encode(record);
  } catch (const nlohmann::json::exception& error) {
    return Status::Invalid("a position or partition is not valid UTF-8: ", error.what());
  }
  const Status created = storage.CreateIfAbsent(RecordPath(record.sequence), text, Durability::kSynced);
  if (created.IsAlreadyExists()) return Conflict("another writer took over " + storage.location());
  ARROW_RETURN_NOT_OK(created);

  const int64_t expired = record.sequence - kRecordsKept;
  const auto remove = [&](int64_t old) {
    if (old > 0) std::ignore = storage.Delete(RecordPath(old), Durability::kUnsynced);
    return Status::OK();
  };
  std::vector<int64_t> sequences;
  ARROW_RETURN_NOT_OK(storage.Together(
      {[&] { return ListCommitRecords(storage).Value(&sequences); }, [&] { return remove(expired); }}));
  // The number may have been free only because its first record was removed long ago. Or ours was the first, and
  // others have gone on from it since.
  if (sequences.empty() || sequences.back() >= record.sequence + kRecordsKept) {
    return Outage("this writer was paused for too long to know whether its commit to ", storage.location(),
                  " counts; run it again");
  }
  for (const int64_t old : sequences) {
    if (old < expired) ARROW_RETURN_NOT_OK(remove(old));
  }
  return Status::OK();
}

}  // namespace aglet::hudi
