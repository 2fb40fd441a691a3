// The files that a table's older commits wrote and that are still part of it. Hudi finds files by listing, so once a
// commit has left the active timeline, nothing else tells that one of its files is lost or cut short.
//
// Archival keeps the inventory in .hoodie/.aux/aglet/inventory.json. It lapses when another engine archives, and then
// begins again with the commits that Aglet archives next. A large one is seldom rewritten: what has changed since is in
// a supplement, inventory-recent.json.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>

#include "base/result.h"
#include "hudi/format/file_slice.h"
#include "hudi/format/timeline.h"

namespace aglet::hudi {

class Inventory {
 public:
  struct File {
    std::string instant;  // the last to write to it
    int64_t size = 0;
  };
  using Groups = std::map<FileGroupId, std::map<std::string, File>>;  // files by name

  // Becomes the stored one, which may be ahead of `timeline`; empty if there is none or it has lapsed.
  Status Load(const Timeline& timeline);

  // Takes in the completed writes among these, unless it has already.
  Status Add(const Timeline& timeline, std::span<const Instant> instants);

  // Commits that have not been added may have superseded or replaced some of these.
  const Groups& groups() const { return groups_; }

  // Brings the stored one up to date. Call it under the table lock, before the instants are archived.
  static Status PrepareArchival(const Timeline& timeline, std::span<const Instant> instants);

 private:
  struct Stored;

  void Put(const FileGroupId& group, const std::string& name, File file);
  void Drop(const FileGroupId& group);

  Groups groups_;
  std::set<FileGroupId> replaced_;
  std::set<std::string> added_;
  std::string edition_;  // of inventory.json, if this holds all of that
};

}  // namespace aglet::hudi
