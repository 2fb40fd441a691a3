// Errors that may pass by themselves, unlike damage or a wrong script: a server is away, or another writer in the way.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "base/clock.h"
#include "base/result.h"

namespace aglet {

// Marks an IOError as one that may pass. Any other status is returned as it is.
Status AsOutage(const Status& status);

template <typename... Parts>
Status Outage(Parts&&... message) {
  return AsOutage(Status::IOError(std::forward<Parts>(message)...));
}

// Holds for conflicts too.
bool IsOutage(const Status& status);

// An error, for showing later.
struct Incident {
  TimePoint time;
  std::string message;

  auto operator<=>(const Incident&) const = default;  // so the greater is the later
};

// How code that is waiting for a server makes that known, until Clear or its own end. For one thread at a time.
class OutageNote {
 public:
  OutageNote() = default;
  ~OutageNote() { Clear(); }
  OutageNote(const OutageNote&) = delete;
  OutageNote& operator=(const OutageNote&) = delete;

  // Keeps the time of the first failure, and the message of the latest.
  void Set(const Status& failure);
  void Clear();
  bool is_set() const { return is_set_; }

 private:
  bool is_set_ = false;
};

// What the notes of this process say, oldest first, and each message once.
std::vector<Incident> OngoingOutages();

}  // namespace aglet
