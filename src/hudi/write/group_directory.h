#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "base/spill_file.h"
#include "hudi/read/slice_reader.h"

namespace aglet::hudi {

using GroupNumber = uint32_t;
constexpr GroupNumber kNoGroup = UINT32_MAX;

// A writer's knowledge of the file groups: their latest slices, with what its own transaction has added. A partition
// is listed when first needed, and again only after someone else has written to it.
class GroupDirectory {
 public:
  struct Group {
    FileSlice slice;
    bool is_planned = false;  // it has no file yet
    // Changes to a planned or copy-on-write group that wait for the end of the transaction.
    struct Spilled {
      SpillFile::Ticket ticket;
      RowKind kind;
    };
    std::vector<Spilled> spilled;
    int64_t spilled_bytes() const;
    // For KeyIndex.
    bool indexed = false;
    bool scanned = false;
    struct Deletes {
      std::string base_instant;  // of the slice that the rest is about
      size_t logs_read = 0;
      std::optional<uint32_t> number;  // under which the keys are kept, if there are any
    } deletes;
  };

  // A `blank` directory sees only what its writer adds, as INSERT OVERWRITE needs.
  GroupDirectory(Table table, int threads, bool blank) : table_(std::move(table)), threads_(threads), blank_(blank) {}

  // Moves on to a newer view, in which `own_instant` is already known. Returns whether keys may have come, gone or
  // moved meanwhile; if so, all numbers are void.
  Result<bool> Advance(const Table& table, std::string_view own_instant);

  // Lists at once those that would be listed one by one.
  Status List(std::set<std::string> partitions);
  Result<std::vector<GroupNumber>> InPartition(const std::string& partition);
  Result<std::vector<GroupNumber>> All();

  // References stay valid as groups are added.
  Group& operator[](GroupNumber number) { return groups_[number]; }
  GroupNumber NumberOf(const FileGroupId& group) const { return numbers_.at(group.partition).at(group.file_id); }
  size_t size() const { return groups_.size(); }

  // Adds a planned group, which is indexed since it has no keys.
  GroupNumber Plan(const std::string& partition);
  // Takes note of the new groups and logs among the files of the writer's transaction, unless it has.
  void AddFiles(std::span<const WriteStat> stats);
  // The group's slice is now this base file alone.
  void SetBaseFile(GroupNumber number, const WriteStat& stat);

 private:
  GroupNumber Put(FileSlice slice);
  bool IsListed(const std::string& partition) const { return all_listed_ || listed_.contains(partition); }
  Status Refresh(const std::set<std::string>& partitions);

  Table table_;
  int threads_;
  bool blank_;

  std::deque<Group> groups_;
  std::map<std::string, std::map<std::string, GroupNumber>> numbers_;  // by partition and file id
  std::set<std::string> listed_;
  bool all_listed_ = false;
};

}  // namespace aglet::hudi
