#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "base/result.h"

namespace aglet {

// Blocks of disk under TMPDIR, in a file that is made with the first of them. It has no name, so it goes with this
// object or the process. Thread-safe.
class ScratchFile {
 public:
  ScratchFile() = default;
  ~ScratchFile() { Clear(); }
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;

  // Gives the block's offset.
  Result<int64_t> Allocate(size_t bytes);
  // The block may be allocated again.
  void Free(int64_t offset, size_t bytes);
  // Frees all blocks, while none is in use.
  void Clear();

  Status Write(int64_t offset, std::span<const std::byte> bytes) const;
  Status Read(int64_t offset, std::span<std::byte> bytes) const;
  // Writes a new block.
  Result<int64_t> Add(std::span<const std::byte> bytes);

  // Has the kernel send what is written to the disk, in the background. Left alone, it does so all at once when enough
  // has gathered, and every sync on that disk waits behind it.
  void WriteBack();

  // Up to the end of the last block.
  int64_t bytes() const;

 private:
  mutable std::mutex mutex_;
  int descriptor_ = -1;
  int64_t end_ = 0;
  std::map<size_t, std::vector<int64_t>> free_;  // by BlockSize
  std::jthread background_;                      // writes the file back, or closes the one before
};

}  // namespace aglet
