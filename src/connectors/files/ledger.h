// How far each file of a monitored folder has been read. Times do not decide what is new, so a file may arrive with
// any time. docs/on-disk.md gives the layout.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "storage/storage.h"

namespace aglet::files {

struct FileMark {
  enum Flag : uint64_t {
    kFinished = 1,  // there is nothing to read until the file changes
    kInArray = 2,   // as in TextPlace
    kOpenLine = 4,  // the last record was taken without a line end
    kIgnored = 8,   // it was rewritten, and is never to be read again
  };

  // The file as it was when it was opened.
  int64_t size = 0;
  int64_t modified_millis = 0;
  uint64_t fingerprint = 0;
  // What was read of it: bytes after decompression, or Parquet's rows.
  int64_t offset = 0;
  int64_t line = 1;
  uint64_t flags = 0;

  bool has(Flag flag) const { return (flags & flag) != 0; }
  bool operator==(const FileMark&) const = default;
};

uint64_t PathKey(std::string_view path);

// A position holds the marks that have changed lately, and names a file with all others. For one thread at a time.
class Ledger {
 public:
  using Marks = absl::flat_hash_map<uint64_t, FileMark>;  // by PathKey

  // `position` is empty at the first start. Without a folder, all marks stay in the position.
  Status Restore(const std::string& position, std::shared_ptr<Storage> folder);

  const Marks& marks() const { return marks_; }
  void Set(uint64_t key, const FileMark& mark);

  // May write a new file of marks first.
  std::string Position();
  // The last Position has been stored.
  void Committed() { committed_generation_ = generation_; }
  // Deletes the files that no recent position names.
  void Sweep();

 private:
  Status ReadBase();
  void WriteBase();

  Marks marks_;
  absl::flat_hash_set<uint64_t> recent_;  // not in the base file
  std::shared_ptr<Storage> folder_;
  std::string own_folder_;
  std::string base_;
  uint64_t base_checksum_ = 0;
  int64_t generation_ = 0;  // of the base file, whose name starts with it
  int64_t committed_generation_ = 0;
  int64_t swept_generation_ = 0;
};

}  // namespace aglet::files
