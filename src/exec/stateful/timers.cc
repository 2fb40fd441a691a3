#include "exec/stateful/timers.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "exec/stateful/encoding.h"
#include "exec/stateful/sorted_map.h"

namespace aglet::exec {
namespace {

constexpr size_t kChunkBytes = 2048;

// The latest wall-clock time that will not be shown again after an instant. So a window in an hour that repeats waits
// for the second time round.
int64_t WallClockPassed(int64_t instant, absl::TimeZone zone) {
  const absl::Time time = absl::FromUnixMillis(instant);
  const absl::TimeZone::CivilInfo local = zone.At(time);
  const absl::TimeZone::TimeInfo readings = zone.At(local.cs);
  if (readings.kind == absl::TimeZone::TimeInfo::REPEATED && time < readings.trans) {
    return absl::ToUnixMillis(readings.trans) + zone.At(readings.trans).offset * int64_t{1000} - 1;
  }
  return instant + local.offset * int64_t{1000};
}

}  // namespace

void Timers::Load() {
  if (const auto saved = store_.Get(key_)) {
    const char* in = saved->data();
    passed_ = ReadInteger(in);
    queue_ = ReadSized(in);
  }
}

void Timers::Save() {
  Enqueue();
  std::string value;
  AppendInteger(value, passed_);
  AppendSized(value, queue_);
  if (store_.Get(key_) != value) store_.Put(key_, value);
}

void Timers::Add(int64_t time, std::string_view bytes) {
  added_.Add(bytes);
  added_times_.push_back(time);
}

void Timers::Enqueue() {
  const RowList added = std::exchange(added_, {});
  const std::vector<int64_t> times = std::exchange(added_times_, {});
  std::vector<uint32_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  if (!std::ranges::is_sorted(times)) std::ranges::stable_sort(order, {}, [&](uint32_t i) { return times[i]; });
  RowList keys;
  RowList chunks;
  std::string chunk;
  for (size_t i = 0; i < order.size(); ++i) {
    const int64_t time = times[order[i]];
    AppendSized(chunk, added[order[i]]);
    if (chunk.size() < kChunkBytes && i + 1 < order.size() && times[order[i + 1]] == time) continue;
    keys.Add(Numbers(time, store_.NextNumber()));
    chunks.Add(chunk);
    chunk.clear();
  }
  SortedMap(store_, queue_).UpdateAll(keys.Views(), [&](size_t i, SortedMap::Value) { return chunks[i]; });
}

int64_t Timers::Passed(const Times& times) const {
  // Rows may still come in the millisecond that is now.
  const std::optional<int64_t> instant =
      kind_ == sql::TimeKind::kEvent ? times.watermark : times.now.time_since_epoch().count() - 1;
  if (!instant) return INT64_MIN;
  return wall_clock_ ? WallClockPassed(*instant, zone_) : *instant;
}

void Timers::Fire(const Times& times, Take take, absl::FunctionRef<bool()> is_enough) {
  Load();
  const int64_t passed = Passed(times);
  if (kind_ == sql::TimeKind::kEvent) passed_ = std::max(passed_, passed);
  RowList due;
  std::vector<int64_t> due_times;
  SortedMap(store_, queue_).Walk("", [&](SortedMap::Cursor& chunk) {
    const int64_t time = IntegerOf(chunk.key);
    if (time > passed && !times.ended) return false;
    for (const char* in = chunk.value.data(); in != chunk.value.data() + chunk.value.size();) due.Add(ReadSized(in));
    due_times.resize(due.size(), time);
    chunk.Erase();
    if (due.size() < StateStore::kPrefetchKeys && !due.fills_batch()) return true;
    take(due_times, due.Views());
    due.Clear();
    due_times.clear();
    return !is_enough();
  });
  if (due.size() > 0) take(due_times, due.Views());
  Save();
}

}  // namespace aglet::exec
