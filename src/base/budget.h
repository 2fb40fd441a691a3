// How the jobs of a process share one memory budget. Memory that is kept between calls is a Holding, which others can
// push to disk. Memory that work needs while it runs is a Turn, which others wait for. Each caller keeps the sum over
// the process within the share that its own Runtime gives, so a job that is alone has all of it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <stop_token>

#include "base/result.h"
#include "base/runtime.h"

namespace aglet {

// Also the lock on the memory that it stands for. Declare it after that memory, so that it is destroyed first.
class Holding {
 public:
  enum class Of { kWriteBuffers, kKeyIndexes };

  // `release` frees the memory. Any thread may call it, with this locked, so it must wait for no other job.
  Holding(Of what, const Runtime& runtime, std::function<void()> release);
  ~Holding();
  Holding(const Holding&) = delete;
  Holding& operator=(const Holding&) = delete;

  void lock() { mutex_.lock(); }
  void unlock() { mutex_.unlock(); }

  // Call it while locked, with what is held now. If the share is exceeded, others are made to release theirs, those
  // that were used longest ago first. False if that is not enough, so that the caller should free its own.
  bool Hold(int64_t bytes);

  int64_t share_bytes() const { return share_bytes_; }

 private:
  struct Pool;

  Pool& pool_;
  const int64_t share_bytes_;
  const std::function<void()> release_;
  std::mutex mutex_;
  // Guarded by the pool.
  int64_t bytes_ = 0;
  uint64_t last_use_ = 0;
};

// Leave to do work, until it is destroyed. Turns are given in the order of asking, and work that is larger than its
// share runs alone.
class Turn {
 public:
  // Whoever has a turn may wait only for those that come later in this list, so no two wait for each other.
  enum class For {
    kFirstLoad,  // all of it; they are counted, whatever their bytes
    kBatch,      // from reading it until the sink has it
    kUnparking,  // bringing a write buffer back from disk, and flushing it
    kFlush,      // searching, merging and encoding files for a commit
    kService,    // the same in the background
  };

  // Cancelled if `stop` is requested while it waits.
  static Result<Turn> Await(For work, int64_t bytes, const Runtime& runtime, const std::stop_token& stop = {});

  Turn() = default;

 private:
  class Queue;
  struct Leave {
    int64_t weight;
    void operator()(Queue* queue) const;
  };

  std::unique_ptr<Queue, Leave> queue_;
};

// How many files the process may have open.
int64_t OpenFileLimit();

}  // namespace aglet
