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

bool WaitingItems::Full() {
  const bool is_crowded = (process_bytes += bytes_ - std::exchange(counted_bytes_, bytes_)) > most_bytes_;
  // One that holds little has just been emptied, or is crowded by another operator.
  if (int64_t round = emptied_in_; is_crowded && bytes_ * 2 * static_cast<int64_t>(place_.shards) > most_bytes_) {
    place_.shared->waiting_round.compare_exchange_strong(round, round + 1);
  }
  return is_crowded || emptied_in_ != place_.shared->waiting_round;
}

void WaitingItems::Take(std::string_view key, absl::FunctionRef<void(Lists)> put) {
  if (by_key_.empty()) return;
  if (const auto taken = by_key_.extract(key)) put(taken.mapped());
}

void WaitingItems::TakeAll(absl::FunctionRef<void(std::string_view, Lists)> put) {
  emptied_in_ = place_.shared->waiting_round;
  for (auto& [key, lists] : std::exchange(by_key_, {})) put(key, std::exchange(lists, {}));
  bytes_ = 0;
  process_bytes -= std::exchange(counted_bytes_, 0);
}

}  // namespace aglet::exec
