// Work is divided by file or by reader first. Where that leaves threads over, as with one large file or the last of
// several, a worker divides its own batch among its share of them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace aglet {

// So many threads, divided equally among those of its workers that have not ended.
class Team {
 public:
  Team(int threads, size_t workers) : threads_(threads), workers_(static_cast<int>(workers)) {}

  // Makes this thread one of the workers while it lives.
  class Worker {
   public:
    explicit Worker(Team& team);
    ~Worker();
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

   private:
    Team* outer_;
  };

  // How many threads of its share are worth starting for work on so many bytes. Outside any team, 1.
  static int ThreadsFor(int64_t bytes);
  // For work that uses them in bursts. If it has any to spare, it may also use those of a worker that is between two.
  static int ThreadsForBursts(int64_t bytes);

 private:
  const int threads_;
  std::atomic<int> workers_;
};

}  // namespace aglet
