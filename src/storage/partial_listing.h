// Listing a large folder again, most of which is known.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/storage.h"

namespace aglet {

// The names from `begin` to before `end`, with a digest that changes when one comes or goes.
struct NameRange {
  std::string begin;
  std::string end;
  uint64_t digest = 0;

  // Takes the name into the digest, if it is in the range.
  bool Add(std::string_view name) {
    if (name < begin || name >= end) return false;
    digest += std::hash<std::string_view>()(name);
    return true;
  }
};

// A Storage that can list names for less than their entries also derives from this.
class PartialLister {
 public:
  virtual ~PartialLister() = default;
  virtual Result<std::vector<FileEntry>> ListExcept(std::string_view folder, NameRange& skipped) = 0;
};

// Storage::List without the names in `skipped`, whose digest it sets.
inline Result<std::vector<FileEntry>> ListExcept(Storage& storage, std::string_view folder, NameRange& skipped) {
  if (auto* lister = dynamic_cast<PartialLister*>(&storage)) return lister->ListExcept(folder, skipped);
  ARROW_ASSIGN_OR_RAISE(std::vector<FileEntry> entries, storage.List(folder));
  skipped.digest = 0;
  std::erase_if(entries, [&](const FileEntry& entry) { return skipped.Add(entry.name); });
  return entries;
}

}  // namespace aglet
