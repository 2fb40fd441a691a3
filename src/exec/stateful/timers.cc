#include "exec/stateful/timers.h"

#include <algorithm>
#include <vector>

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
  for (auto& [time, chunk] : added_) Enqueue(time, chunk);
  added_.clear();
  std::string value;
  AppendInteger(value, passed_);
  AppendSized(value, queue_);
  if (store_.Get(key_) != value) store_.Put(key_, value);
}

void Timers::Add(int64_t time, std::string_view bytes) {
  std::string& chunk = added_[time];
  if (chunk.size() >= kChunkBytes) Enqueue(time, chunk);
  AppendSized(chunk, bytes);
}

void Timers::Enqueue(int64_t time, std::string& chunk) {
  SortedMap(store_, queue_).Put(Numbers(time, store_.NextNumber()), chunk);
  chunk.clear();
}

int64_t Timers::Passed(const Times& times) const {
  // Rows may still come in the millisecond that is now.
  const std::optional<int64_t> instant =
      kind_ == sql::TimeKind::kEvent ? times.watermark : times.now.time_since_epoch().count() - 1;
  if (!instant) return INT64_MIN;
  return wall_clock_ ? WallClockPassed(*instant, zone_) : *instant;
}

void Timers::Fire(const Times& times, absl::FunctionRef<void(int64_t, std::span<const std::string_view>)> take,
                  absl::FunctionRef<bool()> is_enough) {
  Load();
  const int64_t passed = Passed(times);
  if (kind_ == sql::TimeKind::kEvent) passed_ = std::max(passed_, passed);
  std::vector<std::string_view> items;
  SortedMap(store_, queue_).Walk("", [&](SortedMap::Cursor& chunk) {
    const int64_t time = IntegerOf(chunk.key);
    if (time > passed && !times.ended) return false;
    items.clear();
    for (const char* in = chunk.value.data(); in != chunk.value.data() + chunk.value.size();) {
      items.push_back(ReadSized(in));
    }
    take(time, items);
    chunk.Erase();
    return !is_enough();
  });
  Save();
}

}  // namespace aglet::exec
