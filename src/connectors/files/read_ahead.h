#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "connectors/files/file_reader.h"

namespace aglet::files {

// Reads and decodes files on several threads, and gives their pieces in order: of two rows with one key, the later
// must win. Only a few pieces are in memory, and more only once their taker has had to wait for them. Its calls are for
// one thread.
class ReadAhead {
 public:
  struct Ready {
    std::shared_ptr<const FileTask> task;
    Piece piece;
  };

  ReadAhead(const Settings& settings, Storage& storage, const Runtime& runtime);
  ~ReadAhead();
  ReadAhead(const ReadAhead&) = delete;
  ReadAhead& operator=(const ReadAhead&) = delete;

  void Add(std::deque<FileTask> tasks);
  bool idle() const { return files_left_ == 0; }
  // None if the next is not ready in time. After a failure, nothing more can be taken.
  Result<std::optional<Ready>> Take(Duration patience);

 private:
  struct Job {
    std::shared_ptr<const FileTask> task;
    std::shared_ptr<FileReader> reader;
    bool cutting = false;  // a thread is using the reader
    bool exhausted = false;
    std::deque<std::optional<Result<Piece>>> pieces;  // empty ones are being made
  };

  void Work();
  bool HasRoomAhead() const;
  // jobs_.end() if there is none.
  std::list<Job>::iterator Pick();
  Result<Piece> Cut(Job& job, std::unique_ptr<formats::Decoder>& decoder) const;

  const Settings& settings_;
  Storage& storage_;
  const size_t threads_;
  const size_t cores_;  // the other threads are for waiting on a remote store
  const int64_t most_bytes_;
  size_t files_left_ = 0;

  std::mutex mutex_;  // guards all below but the threads, and a job's reader only in that it sets `cutting`
  std::condition_variable has_work_;
  std::condition_variable has_piece_;
  std::deque<FileTask> waiting_;
  std::list<Job> jobs_;
  size_t pieces_ = 0;
  int64_t ready_bytes_ = 0;
  size_t waits_ = 0;  // of the taker
  bool stopping_ = false;
  std::vector<std::thread> workers_;
};

}  // namespace aglet::files
