#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <mutex>
#include <vector>

namespace aglet {

// A lock whose waiters work for its holder: they take the tasks of its ComputeInParallel. If other threads did that,
// each handover would wake a thread on a core that is still busy, and soon leave another core idle.
class Crew {
 public:
  void lock();
  void unlock();

  // Work that need not be done, for the waiters of the crew that this thread holds. What none has begun by the end of
  // the offer is dropped.
  class Offer {
   public:
    Offer();
    ~Offer();
    Offer(const Offer&) = delete;
    Offer& operator=(const Offer&) = delete;

    // False if there is no such crew, or no further waiter can be expected.
    bool Add(const std::function<void()>& work);

   private:
    Crew* const crew_;
    size_t count_ = 0;
  };

 private:
  struct Work {
    const Offer* offer;
    std::function<void()> run;
  };

  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_held_ = false;
  size_t waiters_ = 0;
  std::vector<Work> not_begun_;
  size_t offered_ = 0;
  bool holder_has_offered_ = false;
  // Those that the last holder with work left waiting. They may still be on their way when the next has some.
  size_t expected_waiters_ = 0;
};

}  // namespace aglet
