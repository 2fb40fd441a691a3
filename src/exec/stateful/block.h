// The memory of a store comes in blocks of one size, so that what its log frees its index can use.
#pragma once

#include <arrow/stl_allocator.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>

namespace aglet::exec {

constexpr size_t kLeastBlockBytes = 4096;

inline size_t BlockBytes(int64_t memory_bytes) {
  return std::bit_floor(std::clamp<size_t>(memory_bytes / 32, kLeastBlockBytes, 1 << 20));
}

struct FreeBlock {
  size_t bytes = 0;

  void operator()(char* block) const { arrow::stl::allocator<char>().deallocate(block, bytes); }
};
using Block = std::unique_ptr<char[], FreeBlock>;

// From Arrow's pool, whose huge pages spare a large store most of its page faults and TLB misses.
inline Block NewBlock(size_t bytes) { return {arrow::stl::allocator<char>().allocate(bytes), FreeBlock{bytes}}; }

}  // namespace aglet::exec
