#include "connectors/files/ledger.h"

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/chance.h"
#include "base/log.h"
#include "base/value_parser.h"
#include "storage/location.h"

namespace aglet::files {
namespace {

constexpr int kVersion = 1;
constexpr size_t kMaxRecentMarks = 128;
constexpr int64_t kKeptGenerations = 8;  // in case Java rolls commits back

// As it is stored: seven 64-bit numbers.
struct Entry {
  uint64_t key;
  FileMark mark;
};
static_assert(sizeof(Entry) == 56 && std::endian::native == std::endian::little);

void Append(const Entry& entry, std::string& out) { out.append(reinterpret_cast<const char*>(&entry), sizeof(entry)); }

template <typename Visit>
void ForEachEntry(std::string_view bytes, Visit visit) {
  for (Entry entry; bytes.size() >= sizeof(entry); bytes.remove_prefix(sizeof(entry))) {
    std::memcpy(&entry, bytes.data(), sizeof(entry));
    visit(entry);
  }
}

int64_t GenerationOf(std::string_view name) { return ParseWholePart(TakeDigits(name)).value_or(0); }

uint64_t Checksum(std::string_view bytes) { return XXH64(bytes.data(), bytes.size(), 0); }

}  // namespace

uint64_t PathKey(std::string_view path) { return Checksum(path); }

Status Ledger::Restore(const std::string& position, std::shared_ptr<Storage> folder) try {
  folder_ = std::move(folder);
  if (position.empty()) return Status::OK();
  const auto json = nlohmann::json::parse(position);
  if (json.at("version") != kVersion) return Status::NotImplemented("the stored position needs a newer Aglet");
  if (json.contains("base")) {
    base_ = json.at("base").at("path");
    base_checksum_ = json.at("base").at("checksum");
    ARROW_RETURN_NOT_OK(Annotate(ReadBase(), "the list of the files that were read is lost"));
  }
  std::string recent;
  if (!absl::Base64Unescape(json.at("recent").get<std::string>(), &recent) || recent.size() % sizeof(Entry) != 0)
    return Status::IOError("the table's stored position is damaged");
  ForEachEntry(recent, [&](const Entry& entry) {
    marks_[entry.key] = entry.mark;
    recent_.insert(entry.key);
  });
  return Status::OK();
} catch (const nlohmann::json::exception& error) {
  return Status::IOError("the table's stored position is damaged: ", error.what());
}

Status Ledger::ReadBase() {
  if (!folder_) return Status::IOError("the table keeps no files");
  ARROW_ASSIGN_OR_RAISE(const std::string bytes, folder_->Read(base_));
  if (Checksum(bytes) != base_checksum_) return Status::IOError(folder_->Describe(base_), " is damaged");
  marks_.reserve(bytes.size() / sizeof(Entry));
  ForEachEntry(bytes, [&](const Entry& entry) { marks_[entry.key] = entry.mark; });
  own_folder_ = base_.substr(0, base_.find('/'));
  committed_generation_ = generation_ = GenerationOf(BaseName(base_));
  return Status::OK();
}

void Ledger::Set(uint64_t key, const FileMark& mark) {
  const auto [known, added] = marks_.try_emplace(key, mark);
  if (std::exchange(known->second, mark) != mark || added) recent_.insert(key);
}

void Ledger::WriteBase() {
  std::string bytes;
  bytes.reserve(marks_.size() * sizeof(Entry));
  for (const auto& [key, mark] : marks_) Append({key, mark}, bytes);
  if (own_folder_.empty()) own_folder_ = fmt::format("files-{:016x}", RandomBits());
  std::string path = fmt::format("{}/{}-{:016x}.marks", own_folder_, generation_ + 1, RandomBits());
  // A position that holds all the recent marks is as right, only larger.
  if (const Status written = folder_->CreateIfAbsent(path, bytes, Durability::kSynced); !written.ok()) {
    Log(LogLevel::kWarning, "the list of the files that were read stays in the commit: " + written.message());
    return;
  }
  ++generation_;
  base_ = std::move(path);
  base_checksum_ = Checksum(bytes);
  recent_.clear();
}

std::string Ledger::Position() {
  if (folder_ && recent_.size() > kMaxRecentMarks) WriteBase();
  std::vector<uint64_t> keys(recent_.begin(), recent_.end());
  std::ranges::sort(keys);
  std::string recent;
  for (const uint64_t key : keys) Append({key, marks_.at(key)}, recent);
  nlohmann::json json{{"version", kVersion}, {"files", marks_.size()}, {"recent", absl::Base64Escape(recent)}};
  if (!base_.empty()) json["base"] = {{"path", base_}, {"checksum", base_checksum_}};
  return json.dump();
}

void Ledger::Sweep() {
  if (std::exchange(swept_generation_, committed_generation_) == committed_generation_) return;
  // What cannot be deleted now is found again the next time.
  for (const FileEntry& entry : folder_->List(own_folder_).ValueOr(std::vector<FileEntry>())) {
    if (GenerationOf(entry.name) + kKeptGenerations < committed_generation_)
      std::ignore = folder_->Delete(JoinPath(own_folder_, entry.name), Durability::kUnsynced);
  }
}

}  // namespace aglet::files
