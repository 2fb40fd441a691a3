#pragma once

#include <unistd.h>

#include <memory>
#include <utility>

#include "base/result.h"

namespace aglet::python {

// Something with threads, which must end before the interpreter does. Its methods are safe from any thread.
class Activity {
 public:
  virtual ~Activity() = default;

  virtual void Stop() = 0;
  virtual bool ended() const = 0;
  // Once it has ended: what went wrong as it stopped.
  virtual Status Conclude() { return Status::OK(); }

  // Whether this process was forked from the one that has the threads.
  bool inherited() const { return process_ != getpid(); }

 private:
  const pid_t process_ = getpid();
};

void Track(const std::shared_ptr<Activity>& activity);

template <typename T, typename... Arguments>
std::shared_ptr<T> MakeActivity(Arguments&&... arguments) {
  std::shared_ptr<T> activity(new T(std::forward<Arguments>(arguments)...), [](T* unused) {
    if (!unused->inherited()) delete unused;  // or it would wait for threads that do not exist
  });
  Track(activity);
  return activity;
}

// For the thread on which the interpreter exits, without the GIL. Stops all, and returns whether they have
// ended, in which case it logs their failures.
bool StopActivities();
// Whether another thread has begun that, so that this one must start nothing.
bool IsLeftBehind();

}  // namespace aglet::python
