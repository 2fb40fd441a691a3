// Loops over millions of small items, such as a buffer's keys, on as many threads as their number is worth.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "base/huge_vector.h"
#include "base/parallel.h"

namespace aglet {

inline int ThreadsForItems(int threads, size_t items) {
  constexpr size_t kLeastItemsPerThread = 8192;
  return static_cast<int>(std::clamp<size_t>(items / kLeastItemsPerThread, 1, std::max(threads, 1)));
}

// As ComputeInParallel, for tasks that cannot fail.
template <typename Task>
void ForEachInParallel(int threads, size_t count, Task task) {
  std::ignore = ComputeInParallel(threads, count, [&](size_t index) {
    task(index);
    return Status::OK();
  });
}

// Calls visit(begin, end), or visit(begin, end, number), for ThreadsForItems stretches that make up 0 ... items - 1.
template <typename Visit>
void ForEachStretch(int threads, size_t items, Visit visit) {
  const int stretches = ThreadsForItems(threads, items);
  ForEachInParallel(stretches, stretches, [&](size_t number) {
    const size_t begin = items * number / stretches;
    const size_t end = items * (number + 1) / stretches;
    if constexpr (std::is_invocable_v<Visit, size_t, size_t>) {
      visit(begin, end);
    } else {
      visit(begin, end, number);
    }
  });
}

template <typename T>
HugeVector<T> Filled(int threads, size_t items, T value) {
  HugeVector<T> filled(items);
  ForEachStretch(threads, items,
                 [&](size_t begin, size_t end) { std::fill_n(filled.data() + begin, end - begin, value); });
  return filled;
}

// As reserve.
template <typename T>
void Reserve(int threads, HugeVector<T>& items, size_t capacity) {
  if (capacity <= items.capacity()) return;
  HugeVector<T> moved;
  moved.reserve(capacity);
  moved.resize(items.size());
  ForEachStretch(threads, items.size(), [&](size_t begin, size_t end) {
    std::copy_n(items.data() + begin, end - begin, moved.data() + begin);
  });
  items.swap(moved);
}

// Puts value_of(item) for each of 0 ... items - 1 in the list numbered list_of(item), in their order, or nowhere if
// there is no such list. First, make_room(list, size) says where each list that gets any is to lie; the caller's thread
// asks that, in the order of the lists.
template <typename ListOf, typename ValueOf, typename MakeRoom>
void Distribute(int threads, size_t items, size_t lists, ListOf list_of, ValueOf value_of, MakeRoom make_room) {
  std::vector<std::vector<uint32_t>> places(ThreadsForItems(threads, items));  // for each stretch, in each list
  const auto for_each_listed = [&](auto visit) {
    ForEachStretch(threads, items, [&](size_t begin, size_t end, size_t stretch) {
      // The padding keeps two threads' counts out of one cache line.
      constexpr size_t kPadding = 16;
      places[stretch].resize(lists + kPadding);
      uint32_t* const place = places[stretch].data();
      for (size_t item = begin; item < end; ++item) {
        if (const size_t list = list_of(item); list < lists) visit(item, list, place[list]++);
      }
    });
  };
  for_each_listed([](size_t /*item*/, size_t /*list*/, uint32_t /*place*/) {});
  HugeVector<std::invoke_result_t<MakeRoom, size_t, size_t>> rooms(lists);
  bool any = false;
  for (size_t list = 0; list < lists; ++list) {
    uint32_t size = 0;
    for (std::vector<uint32_t>& place : places) size += std::exchange(place[list], size);
    if (size > 0) rooms[list] = make_room(list, size);
    any = any || size > 0;
  }
  if (any) for_each_listed([&](size_t item, size_t list, uint32_t place) { rooms[list][place] = value_of(item); });
}

}  // namespace aglet
