// Queues of events that share an amount of memory, and past it a scratch file.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/scratch.h"
#include "connectors/mysql/binlog/event.h"

namespace aglet::mysql {

// Where spools keep their full blocks. Safe from any thread.
class BlockStore {
 public:
  explicit BlockStore(int64_t memory_bytes) : memory_limit_(memory_bytes) {}
  ~BlockStore();

  int64_t spilled_bytes() const { return spilled_bytes_; }

 private:
  friend class Spool;

  struct Block {
    std::string bytes;  // empty while it is in the file
    int64_t size = 0;
    int64_t offset = 0;
  };

  Result<Block> Put(std::string bytes);
  Result<std::string> Take(Block block);
  void Free(const Block& block);

  const int64_t memory_limit_;
  std::atomic<int64_t> memory_bytes_ = 0;
  std::atomic<int64_t> spilled_bytes_ = 0;

  std::mutex mutex_;  // guards the rest
  std::unique_ptr<ScratchFolder> folder_;
  int file_ = -1;
  int64_t file_end_ = 0;
};

// For one thread at a time. After an error it has lost events.
class Spool {
 public:
  // Large enough that a lock or a system call for each costs nothing, and small enough for hundreds of spools.
  static constexpr int64_t kBlockBytes = int64_t{64} << 10;

  explicit Spool(BlockStore& store) : store_(store) {}
  Spool(const Spool&) = delete;
  ~Spool() { Clear(); }

  int64_t bytes() const { return block_bytes_ + std::ssize(tail_); }

  Status Append(const Event& event);
  // Leaves `other` empty.
  Status Append(Spool& other);
  // Some of the oldest events, for NextEvent to take apart. Empty if there are none.
  Result<std::string> TakeFront();
  // Drops the events after the last kStart, or after a later kSavepoint of this name.
  Status RollBack(std::string_view savepoint);
  void Clear();

  // Takes an event from the front of what TakeFront gave.
  static Event NextEvent(std::string_view& block);

 private:
  Status Seal();

  BlockStore& store_;
  std::deque<BlockStore::Block> blocks_;
  int64_t block_bytes_ = 0;
  std::string tail_;
};

}  // namespace aglet::mysql
