#include "exec/stateful/state_store.h"

#include <arrow/array.h>
#include <arrow/builder.h>

#include <algorithm>
#include <random>

#include "exec/stateful/row_codec.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace aglet::exec {
namespace {

constexpr std::string_view kNumberKey(&StateStore::kOwnKey, 1);
constexpr uint64_t kHashes = uint64_t{1} << 32;

// Hashes are never saved, and with a seed no input can be made to collide.
uint32_t Hash(std::string_view key) {
  static const uint64_t seed = std::random_device()();
  return XXH3_64bits_withSeed(key.data(), key.size(), seed);
}

class EntryBatcher {
 public:
  explicit EntryBatcher(const std::function<Status(const RecordBatchPtr&)>& take) : take_(take) {}

  Status Add(const RecordLog::Record& record) {
    ARROW_RETURN_NOT_OK(keys_.Append(record.key));
    ARROW_RETURN_NOT_OK(record.removed ? values_.AppendNull() : values_.Append(record.value));
    const bool full =
        keys_.length() >= kBatchRows || keys_.value_data_length() + values_.value_data_length() >= kBatchBytes;
    return full ? Flush() : Status::OK();
  }

  Status Flush() {
    if (keys_.length() == 0) return Status::OK();
    ARROW_ASSIGN_OR_RAISE(const auto keys, keys_.Finish());
    ARROW_ASSIGN_OR_RAISE(const auto values, values_.Finish());
    const auto schema = arrow::schema({arrow::field("key", arrow::binary()), arrow::field("value", arrow::binary())});
    return take_(arrow::RecordBatch::Make(schema, keys->length(), {keys, values}));
  }

 private:
  const std::function<Status(const RecordBatchPtr&)>& take_;
  arrow::BinaryBuilder keys_;
  arrow::BinaryBuilder values_;
};

}  // namespace

StateStore::StateStore(int64_t memory_bytes, int64_t all_bytes, const ShardPlace& place)
    : allowance_(memory_bytes, all_bytes, place),
      index_(memory_bytes / place.shards, file_),
      log_(memory_bytes / place.shards, file_) {}

StateStore::Address StateStore::Find(std::string_view key, uint32_t hash, Record& record) {
  const Address found = index_.Find(hash, [&](Address address) {
    log_.Read(address, record);
    return record.key == key;
  });
  return status().ok() ? found : 0;
}

MaybeBytes StateStore::Get(std::string_view key) {
  Record record;
  if (Find(key, Hash(key), record) == 0 || record.removed) return std::nullopt;
  return record.value;
}

void StateStore::Put(std::string_view key, std::string_view value) { Write({key, value}, /*saved=*/false); }

void StateStore::Erase(std::string_view key) { Write({.key = key, .removed = true}, /*saved=*/false); }

void StateStore::Write(Record record, bool saved) {
  const uint32_t hash = Hash(record.key);
  Record old;
  const Address address = Find(record.key, hash, old);
  if (!status().ok()) return;
  if (address == 0) {
    if (!record.removed) index_.Insert(hash, log_.Append(record, saved));
  } else {
    record.supersedes = !saved && (old.supersedes || log_.IsSaved(address));
    if (record.removed && !record.supersedes) {
      index_.Erase(hash, address);
    } else if (log_.Overwrite(address, record)) {
      return;
    } else {
      // What has grown twice since a commit tends to go on.
      if (old.value.size() > 128 && record.value.size() > old.value.size() && !log_.IsSaved(address)) {
        record.bytes = record.value.size() * 5 / 4;
      }
      index_.Replace(hash, address, log_.Append(record, saved));
    }
    log_.Release(address, old.bytes);
  }
  if (log_.segments_made() != tidied_at_) Tidy();
}

void StateStore::Prefetch(std::span<const std::string_view> keys) {
  std::vector<uint32_t> hashes(keys.size());
  for (size_t i = 0; i < keys.size(); ++i) hashes[i] = Hash(keys[i]);
  for (const uint32_t hash : hashes) index_.Prefetch(hash);
  std::vector<Address> addresses;
  addresses.reserve(keys.size());
  for (const uint32_t hash : hashes) {
    if (!index_.IsResident(hash)) continue;
    if (const Address address = index_.Find(hash, [](Address) { return true; })) addresses.push_back(address);
  }
  log_.Prefetch(addresses);
}

void StateStore::Sweep(double share, absl::FunctionRef<void(std::string_view)> visit) {
  std::vector<Address> addresses;
  RowList keys;
  for (sweep_due_ += std::min(share, 1.0) * kHashes; sweep_due_ > 0 && status().ok();) {
    addresses.clear();
    keys.Clear();
    const uint64_t end = index_.ListPage(next_swept_hash_, addresses);
    sweep_due_ -= end - std::exchange(next_swept_hash_, end % kHashes);
    log_.Prefetch(addresses);
    for (const Address address : addresses) {
      Record record;
      log_.Read(address, record);
      if (!record.removed) keys.Add(record.key);
    }
    for (size_t i = 0; i < keys.size(); ++i) visit(keys[i]);
  }
}

void StateStore::ListLive(size_t id, size_t offset) {
  const RecordLog::Segment& segment = log_.segments()[id];
  if (segment.live == 0) return listed_.clear();
  log_.List(id, offset, listed_);
  if (!segment.hides_dead) return;
  constexpr size_t kAhead = 16;
  size_t kept = 0;
  for (size_t i = 0; i < listed_.size(); ++i) {
    if (i + kAhead < listed_.size()) index_.Prefetch(Hash(listed_[i + kAhead].second.key));
    const auto is_this = [&](Address address) { return address == listed_[i].first; };
    if (index_.Find(Hash(listed_[i].second.key), is_this) != 0) listed_[kept++] = listed_[i];
  }
  listed_.resize(kept);
}

// Keeps memory within its limit, and dead records to about as many as live ones.
void StateStore::Tidy() {
  const auto& segments = log_.segments();
  const auto fullness = [&](size_t id) { return id == 0 ? 1.0 : 1.0 * segments[id].live / segments[id].used; };
  while (status().ok()) {
    size_t emptiest = 0;
    size_t emptiest_in_memory = 0;
    size_t oldest_in_memory = 0;
    int64_t excess = -4 * static_cast<int64_t>(log_.segment_bytes());
    for (size_t id = 1; id < segments.size(); ++id) {
      const RecordLog::Segment& segment = segments[id];
      if (segment.capacity == 0 || log_.IsOpen(id)) continue;
      if (segment.live == 0) {
        log_.Free(id);
        continue;
      }
      excess += static_cast<int64_t>(segment.used - 2 * segment.live);
      if (fullness(id) < fullness(emptiest)) emptiest = id;
      if (!segment.bytes) continue;
      if (fullness(id) < fullness(emptiest_in_memory)) emptiest_in_memory = id;
      if (oldest_in_memory == 0 || segment.serial < segments[oldest_in_memory].serial) oldest_in_memory = id;
    }
    if (excess > 0) {
      Evacuate(emptiest);
    } else if (allowance_.Covers(memory_bytes()) || oldest_in_memory == 0) {
      break;
    } else if (fullness(emptiest_in_memory) < 0.5) {
      Evacuate(emptiest_in_memory);
    } else {
      log_.Spill(oldest_in_memory);
    }
  }
  tidied_at_ = log_.segments_made();
}

void StateStore::Evacuate(size_t id) {
  ListLive(id, 0);
  for (auto& [address, record] : listed_) {
    record.bytes = 0;
    index_.Replace(Hash(record.key), address, log_.Append(record, log_.IsSaved(address)));
  }
  log_.Free(id);
}

Status StateStore::Export(bool all, const std::function<Status(const RecordBatchPtr&)>& take) {
  if (std::exchange(last_saved_number_, last_number_) != last_number_) Put(kNumberKey, Numbers(last_number_));
  EntryBatcher batcher(take);
  for (size_t id = 1; id < log_.segments().size(); ++id) {
    const RecordLog::Segment& segment = log_.segments()[id];
    const size_t offset = all ? 0 : segment.saved;
    if (offset == segment.used) continue;
    ListLive(id, offset);
    ARROW_RETURN_NOT_OK(status());
    for (const auto& [address, record] : listed_) {
      if (!(all && record.removed)) ARROW_RETURN_NOT_OK(batcher.Add(record));
      if (record.removed) {
        index_.Erase(Hash(record.key), address);
        log_.Release(address, record.bytes);
      }
    }
    log_.MarkSaved(id);
  }
  Tidy();
  ARROW_RETURN_NOT_OK(status());
  return batcher.Flush();
}

Status StateStore::Restore(const arrow::RecordBatch& entries) {
  if (entries.num_columns() != 2 || entries.column(0)->type_id() != arrow::Type::BINARY ||
      entries.column(1)->type_id() != arrow::Type::BINARY) {
    return Status::IOError("saved state must have two binary columns, but has ", entries.schema()->ToString());
  }
  const arrow::BinaryArray keys(entries.column_data(0));
  const arrow::BinaryArray values(entries.column_data(1));
  std::vector<std::string_view> chunk;
  for (int64_t row = 0; row < keys.length();) {
    chunk.resize(std::min<size_t>(kPrefetchKeys, keys.length() - row));
    for (size_t i = 0; i < chunk.size(); ++i) chunk[i] = keys.GetView(row + i);
    Prefetch(chunk);
    for (const std::string_view key : chunk) {
      Write({.key = key, .value = values.GetView(row), .removed = values.IsNull(row)}, /*saved=*/true);
      ++row;
    }
  }
  if (const auto number = Get(kNumberKey)) last_saved_number_ = last_number_ = IntegerOf(*number);
  return status();
}

}  // namespace aglet::exec
