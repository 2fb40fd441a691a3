#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "hudi/format/instant.h"
#include "storage/partial_listing.h"

namespace aglet::hudi {

// Lists a timeline's folder again and again. A clustering keeps an hour of commits from being archived, so the middle
// of a long timeline is kept from one listing to the next, for as long as its files have the same names. Thread-safe.
class TimelineLister {
 public:
  struct Middle {
    NameRange names;
    std::vector<Instant> instants;  // all completed
  };
  struct Listing {
    // All but those of the middle, which begins after the first completed write.
    std::vector<FileEntry> files;
    std::shared_ptr<const Middle> middle;  // may be null
  };

  Result<Listing> List(Storage& storage, const std::string& folder);

  // Adds the middle to the instants that were made of the listing's files.
  void Complete(const Listing& listing, std::vector<Instant>& instants);

 private:
  std::mutex mutex_;
  std::shared_ptr<const Middle> middle_;
};

}  // namespace aglet::hudi
