#include "hudi/format/timeline_lister.h"

#include <algorithm>
#include <utility>

namespace aglet::hudi {
namespace {

// A shorter timeline is one that archival keeps changing.
constexpr ptrdiff_t kLeastInstants = 80;
// The middle grows by at least so many, and leaves the newest out.
constexpr ptrdiff_t kLeastGrowth = 16;
constexpr ptrdiff_t kNewestInstants = 4;

}  // namespace

Result<TimelineLister::Listing> TimelineLister::List(Storage& storage, const std::string& folder) {
  Listing listing;
  {
    const std::lock_guard lock(mutex_);
    listing.middle = middle_;
  }
  if (listing.middle) {
    NameRange found = listing.middle->names;
    ARROW_ASSIGN_OR_RAISE(listing.files, ListExcept(storage, folder, found));
    const auto is_earlier_write = [&](const FileEntry& file) {
      const auto instant = file.name < found.begin ? ParseInstantFileName(file.name) : std::nullopt;
      return instant && instant->is_completed_write();
    };
    if (found.digest == listing.middle->names.digest && std::ranges::any_of(listing.files, is_earlier_write))
      return listing;
    listing.middle.reset();
    const std::lock_guard lock(mutex_);
    middle_.reset();
  }
  ARROW_ASSIGN_OR_RAISE(listing.files, storage.List(folder));
  return listing;
}

void TimelineLister::Complete(const Listing& listing, std::vector<Instant>& instants) {
  auto begin = std::ranges::find_if(instants, &Instant::is_completed_write);
  ptrdiff_t known = 0;
  if (listing.middle) {
    const std::vector<Instant>& middle = listing.middle->instants;
    begin = instants.insert(std::ranges::lower_bound(instants, middle.front().time, {}, &Instant::time), middle.begin(),
                            middle.end());
    known = std::ssize(middle);
  } else if (begin != instants.end()) {
    begin = std::ranges::upper_bound(instants, begin->time, {}, &Instant::time);
  }
  if (std::ssize(instants) < kLeastInstants || instants.end() - begin < known + kLeastGrowth + kNewestInstants) return;

  auto end = std::find_if_not(begin + known, instants.end() - kNewestInstants, std::mem_fn(&Instant::completed));
  end = std::ranges::lower_bound(instants, end->time, {}, &Instant::time);
  // Names are in the order of their times only if those have one length.
  const auto is_alike = [&](const Instant& instant) { return instant.time.size() == begin->time.size(); };
  if (end - begin < known + kLeastGrowth || !std::ranges::all_of(instants, is_alike)) return;
  auto middle = std::make_shared<Middle>(Middle{{begin->time, end->time}, {begin, end}});
  if (listing.middle) middle->names.digest = listing.middle->names.digest;
  for (const FileEntry& file : listing.files) middle->names.Add(file.name);
  const std::lock_guard lock(mutex_);
  middle_ = std::move(middle);
}

}  // namespace aglet::hudi
