#pragma once

#include <sys/mman.h>

#include <cstddef>
#include <memory>
#include <new>
#include <type_traits>
#include <vector>

namespace aglet {

// Asks for huge pages where an allocation fills one.
template <typename T>
struct HugePageAllocator {
  using value_type = T;  // NOLINT(readability-identifier-naming)
  static constexpr size_t kPageBytes = 2 << 20;

  T* allocate(size_t count) {  // NOLINT(readability-identifier-naming)
    if (count * sizeof(T) < kPageBytes) return std::allocator<T>().allocate(count);
    void* memory = mmap(nullptr, Rounded(count), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) throw std::bad_alloc();
    madvise(memory, Rounded(count), MADV_HUGEPAGE);
    return static_cast<T*>(memory);
  }

  void deallocate(T* memory, size_t count) {  // NOLINT(readability-identifier-naming)
    if (count * sizeof(T) < kPageBytes) return std::allocator<T>().deallocate(memory, count);
    munmap(static_cast<void*>(memory), Rounded(count));
  }

  // Leaves a new element unset, so that each page is first touched by the thread that fills it.
  void construct(T* /*element*/) {  // NOLINT(readability-identifier-naming)
    static_assert(std::is_trivially_copyable_v<T>);
  }

  HugePageAllocator() = default;
  template <typename Other>
  explicit HugePageAllocator(const HugePageAllocator<Other>& /*other*/) {}
  bool operator==(const HugePageAllocator&) const = default;

 private:
  // The kernel aligns only a mapping of whole pages.
  static size_t Rounded(size_t count) { return (count * sizeof(T) + kPageBytes - 1) / kPageBytes * kPageBytes; }
};

// For hash tables and their like, which otherwise spend most of their time on page faults and on missing the TLB.
// Elements that are given no value have none.
template <typename T>
using HugeVector = std::vector<T, HugePageAllocator<T>>;

}  // namespace aglet
