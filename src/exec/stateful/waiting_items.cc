#include "exec/stateful/waiting_items.h"

#include <atomic>
#include <utility>

namespace aglet::exec {
namespace {

// For its place in a list, and for sorting it into a copy.
constexpr int64_t kBytesPerItem = 40;

std::atomic<int64_t> process_bytes = 0;

}  // namespace

WaitingItems::~WaitingItems() { process_bytes -= counted_bytes_; }

std::span<RowList> WaitingItems::For(std::string_view key) {
  const auto [entry, is_new] = by_key_.try_emplace(key, lists_);
  if (is_new) bytes_ += static_cast<int64_t>(sizeof *entry + key.size() + lists_ * sizeof(RowList));
  return entry->second;
}

void WaitingItems::Add(RowList& list, std::string_view item) {
  list.Add(item);
  bytes_ += 2 * std::ssize(item) + kBytesPerItem;
}

bool WaitingItems::Full() { return (process_bytes += bytes_ - std::exchange(counted_bytes_, bytes_)) > most_bytes_; }

void WaitingItems::Take(std::string_view key, absl::FunctionRef<void(Lists)> put) {
  if (by_key_.empty()) return;
  if (const auto taken = by_key_.extract(key)) put(taken.mapped());
}

void WaitingItems::TakeAll(absl::FunctionRef<void(std::string_view, Lists)> put) {
  for (auto& [key, lists] : std::exchange(by_key_, {})) put(key, std::exchange(lists, {}));
  bytes_ = 0;
  process_bytes -= std::exchange(counted_bytes_, 0);
}

}  // namespace aglet::exec
