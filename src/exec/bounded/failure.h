#pragma once

#include <atomic>
#include <mutex>

#include "base/result.h"

namespace aglet::exec::bounded {

// The first error of a query. DuckDB carries only text, so a callback leaves its Status here. Thread-safe.
class Failure {
 public:
  void Set(const Status& status) {
    const std::lock_guard lock(mutex_);
    if (status_.ok()) status_ = status;
    happened_ = !status_.ok();
  }

  Status status() const {
    if (!happened_) return Status::OK();
    const std::lock_guard lock(mutex_);
    return status_;
  }

 private:
  mutable std::mutex mutex_;
  Status status_;
  std::atomic<bool> happened_ = false;
};

}  // namespace aglet::exec::bounded
