#include "base/keyed_store.h"

#include <arrow/util/endian.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/scratch.h"

namespace aglet {
namespace {

constexpr size_t kPrefetchDistance = 16;

// Big-endian with the shard first, so that a shard is a range of the disk's byte order.
using DiskKey = std::array<uint32_t, 3>;
DiskKey ToDiskKey(const KeyHash& key) {
  using arrow::bit_util::ToBigEndian;
  return {ToBigEndian(key.words[2]), ToBigEndian(key.words[0]), ToBigEndian(key.words[1])};
}

template <typename T>
rocksdb::Slice Bytes(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

Status Check(const rocksdb::Status& status) {
  return status.ok() ? Status::OK() : Status::IOError("the key index's scratch store failed: ", status.ToString());
}

}  // namespace

class KeyedStore::Disk {
 public:
  static Result<std::unique_ptr<Disk>> Open(int64_t cache_bytes) {
    auto disk = std::make_unique<Disk>();
    ARROW_ASSIGN_OR_RAISE(disk->folder_, ScratchFolder::Make());
    rocksdb::BlockBasedTableOptions table;
    table.block_cache = rocksdb::NewLRUCache(cache_bytes);
    table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
    // Filters and indexes are paged through the cache, or they would grow with the number of keys.
    table.cache_index_and_filter_blocks = true;
    table.partition_filters = true;
    table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
    disk->options_.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
    disk->options_.create_if_missing = true;
    disk->options_.compression = rocksdb::kNoCompression;
    disk->options_.compaction_style = rocksdb::kCompactionStyleUniversal;
    disk->options_.level0_file_num_compaction_trigger = 8;
    disk->options_.num_levels = 16;
    ARROW_RETURN_NOT_OK(Check(rocksdb::DB::Open(disk->options_, disk->folder_->path() + "/db", &disk->db_)));
    return disk;
  }

  // Moves the shards to the disk as one sorted run.
  Status Absorb(std::span<Shard> shards) {
    const std::string path = folder_->path() + "/run.sst";
    rocksdb::SstFileWriter writer(rocksdb::EnvOptions(), options_);
    ARROW_RETURN_NOT_OK(Check(writer.Open(path)));
    for (Shard& shard : shards) {
      std::vector<std::pair<KeyHash, uint32_t>> entries(shard.begin(), shard.end());
      shard = Shard();
      std::ranges::sort(entries, {}, [](const auto& entry) {
        return std::pair(entry.first.shard(), KeyHash::Hasher()(entry.first));
      });
      for (const auto& [key, value] : entries) {
        ARROW_RETURN_NOT_OK(Check(writer.Put(Bytes(ToDiskKey(key)), Bytes(value))));
      }
    }
    ARROW_RETURN_NOT_OK(Check(writer.Finish()));
    rocksdb::IngestExternalFileOptions ingest;
    ingest.move_files = true;
    return Check(db_->IngestExternalFile({path}, ingest));
  }

  Result<uint32_t> Get(const KeyHash& key) {
    rocksdb::PinnableSlice bytes;
    const rocksdb::Status status = db_->Get({}, db_->DefaultColumnFamily(), Bytes(ToDiskKey(key)), &bytes);
    if (status.IsNotFound()) return kAbsent;
    ARROW_RETURN_NOT_OK(Check(status));
    uint32_t value = 0;
    std::memcpy(&value, bytes.data(), sizeof value);
    return value;
  }

 private:
  std::unique_ptr<ScratchFolder> folder_;
  rocksdb::Options options_;
  std::unique_ptr<rocksdb::DB> db_;
};

KeyedStore::KeyedStore(int64_t memory_bytes) : memory_bytes_(memory_bytes) {}
KeyedStore::~KeyedStore() = default;

Status KeyedStore::Put(std::span<const KeyHash> keys, std::span<const uint32_t> values) {
  // Once there is a disk, half of the memory is its cache.
  const auto most_slots = [&] { return memory_bytes_ / (disk_ ? 2 : 1) / (sizeof(Shard::value_type) + 1); };
  for (size_t i = 0; i < keys.size(); ++i) {
    if (const size_t ahead = i + kPrefetchDistance; ahead < keys.size()) {
      shards_[ShardOf(keys[ahead])].prefetch(keys[ahead]);
    }
    Shard& shard = shards_[ShardOf(keys[i])];
    if (values[i] == kAbsent && !disk_) {
      shard.erase(keys[i]);
      continue;
    }
    shard.insert_or_assign(keys[i], values[i]);
    // Shards fill evenly, so one speaks for all.
    if (shard.capacity() * shards_.size() > most_slots()) ARROW_RETURN_NOT_OK(Overflow());
  }
  return Status::OK();
}

Result<std::vector<uint32_t>> KeyedStore::Get(std::span<const KeyHash> keys) const {
  std::vector<uint32_t> values(keys.size(), kAbsent);
  for (size_t i = 0; i < keys.size(); ++i) {
    if (const size_t ahead = i + kPrefetchDistance; ahead < keys.size()) {
      shards_[ShardOf(keys[ahead])].prefetch(keys[ahead]);
    }
    const Shard& shard = shards_[ShardOf(keys[i])];
    if (const auto found = shard.find(keys[i]); found != shard.end()) {
      values[i] = found->second;
    } else if (disk_) {
      ARROW_ASSIGN_OR_RAISE(values[i], disk_->Get(keys[i]));
    }
  }
  return values;
}

void KeyedStore::Clear() {
  shards_.fill(Shard());
  disk_.reset();
}

Status KeyedStore::Overflow() {
  if (!disk_) {
    ARROW_ASSIGN_OR_RAISE(disk_, Disk::Open(memory_bytes_ / 2));
  }
  return disk_->Absorb(shards_);
}

}  // namespace aglet
