#include "base/outage.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <set>

namespace aglet {
namespace {

class OutageDetail final : public arrow::StatusDetail {
 public:
  const char* type_id() const override { return "aglet::Outage"; }
  std::string ToString() const override { return "outage"; }
};

struct Notes {
  std::mutex mutex;
  std::map<const OutageNote*, Incident> incidents;
};

// Never destroyed, as a note may belong to something that is static itself.
Notes& AllNotes() {
  static auto& notes = *new Notes;
  return notes;
}

}  // namespace

Status AsOutage(const Status& status) {
  return status.IsIOError() && !IsOutage(status) ? status.WithDetail(std::make_shared<OutageDetail>()) : status;
}

bool IsOutage(const Status& status) {
  return IsConflict(status) || dynamic_cast<const OutageDetail*>(status.detail().get()) != nullptr;
}

void OutageNote::Set(const Status& failure) {
  Notes& notes = AllNotes();
  const std::lock_guard lock(notes.mutex);
  Incident& incident = notes.incidents[this];
  if (!std::exchange(is_set_, true)) incident.time = SystemClock().Now();
  incident.message = failure.message();
}

void OutageNote::Clear() {
  if (!std::exchange(is_set_, false)) return;
  Notes& notes = AllNotes();
  const std::lock_guard lock(notes.mutex);
  notes.incidents.erase(this);
}

std::vector<Incident> OngoingOutages() {
  std::vector<Incident> outages;
  {
    Notes& notes = AllNotes();
    const std::lock_guard lock(notes.mutex);
    for (const auto& [note, incident] : notes.incidents) outages.push_back(incident);
  }
  std::ranges::sort(outages);
  std::set<std::string> seen;
  std::erase_if(outages, [&](const Incident& outage) { return !seen.insert(outage.message).second; });
  return outages;
}

}  // namespace aglet
