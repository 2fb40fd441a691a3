#include "simulation/model.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <nlohmann/json.hpp>
#include <random>
#include <ranges>
#include <utility>

#include "hudi/format/commit_metadata.h"
#include "storage/location.h"

namespace aglet::simulation {
namespace {

constexpr int kSharedKeys = 4;
constexpr int kOwnKeys = 4;

template <typename Range>
std::string Text(const Range& rows) {
  std::string text;
  for (const Row& row : rows) text += fmt::format(" {}/p{}={}", row.id, row.partition, row.value);
  return text;
}

}  // namespace

std::string Setting::ToString() const {
  return fmt::format("{}, {}, version {}, {}, {} partitions{}{}",
                     std::array{"local disk", "object store", "HDFS"}[static_cast<int>(store)],
                     type == hudi::TableType::kCopyOnWrite ? "copy-on-write" : "merge-on-read", version,
                     std::array{"upsert", "buckets", "append"}[static_cast<int>(writing)], partitions,
                     stateful ? ", state" : "", small_groups ? ", small groups" : "");
}

std::vector<Change> BatchAt(const Setting& setting, int job, int position) {
  const int64_t stamp = (position + 1) * 100 + job * 10;
  std::minstd_rand random(std::hash<std::string>()(fmt::format("{} {}", setting.rows_seed, stamp)));
  const auto below = [&](int bound) { return static_cast<int64_t>(random() % bound); };
  const bool loads = position < kLoadBatches;
  std::vector<Change> changes(loads ? 2 : below(8) == 0 ? 0 : 1 + below(3));
  for (int64_t i = 0; i < std::ssize(changes); ++i) {
    // Own keys come and go. The last change is sure to have an effect, so a batch that has any needs an instant.
    const bool own = !loads && below(2) == 0;
    Row& row = changes[i].row;
    row.value = stamp + i;
    row.id = loads ? position * 2L + i : own ? kSharedKeys + job * kOwnKeys + below(kOwnKeys) : below(kSharedKeys);
    if (setting.writing == Setting::Writing::kAppend) row.id = row.value;
    const bool moves = setting.writing == Setting::Writing::kUpsert && !loads && below(4) == 0;
    row.partition = (row.id + (moves ? 1 : 0)) % std::max(setting.partitions, 1);
    changes[i].deletes = own && setting.writing != Setting::Writing::kAppend && i + 1 < std::ssize(changes);
  }
  return changes;
}

std::string PositionName(int job) { return fmt::format("job{}", job); }

int PositionNumber(std::string_view stored) {
  int number = 0;
  std::from_chars(std::ranges::find_if(stored, absl::ascii_isdigit), stored.end(), number);
  return number;
}

void Model::Advance(State& state, int job, int position) {
  if (position < state.positions[job]) Fail("a commit took a position back");
  for (int at = state.positions[job]; at < position; ++at) {
    for (const Change& change : BatchAt(setting_, job, at)) {
      state.rows.erase(change.row.id);
      if (!change.deletes) state.rows.emplace(change.row.id, change.row);
      state.positions[job] = at + 1;
    }
  }
}

void Model::SeeFile(std::string_view path, const std::string& bytes) {
  const auto instant = hudi::ParseInstantFileName(BaseName(path));
  if (!instant || !instant->is_write() || !instant->completed()) return;
  const Result<hudi::CommitMetadata> metadata = hudi::DecodeCommitMetadata(bytes);
  if (!metadata.ok()) return Fail(metadata.status().message());
  for (const hudi::WriteStat& stat : metadata->stats) committed_files_.insert(stat.path);
  const auto positions = metadata->extra.find("aglet.positions");
  if (positions == metadata->extra.end() || std::ranges::count(states_, path, &State::file) > 0) return;

  State state = states_.back();
  state.file = path;
  const auto json = nlohmann::json::parse(positions->second);
  for (int job = 0; job < kJobs; ++job) Advance(state, job, PositionNumber(json.value(PositionName(job), "")));
  if (state.positions == states_.back().positions) Fail(fmt::format("{} repeats a batch", path));
  states_.push_back(std::move(state));
}

void Model::SeePowerCut(const Disk& disk, const std::function<void()>& cut) {
  const bool was_active = latest() > 0 && disk.Find(states_.back().file);
  cut();
  if (was_active && !disk.Find(states_.back().file)) states_.pop_back();
}

void Model::CheckRows(std::string_view who, size_t since, const Rows& rows) {
  for (size_t i = std::min(since, latest()); i <= latest(); ++i) {
    if (std::ranges::equal(states_[i].rows | std::views::values, rows)) return;
  }
  Fail(fmt::format("{} found rows that no commit left:{}; the latest left:{}", who, Text(rows),
                   Text(states_.back().rows | std::views::values)));
}

void Model::CheckPosition(int job, int least, int position) {
  if (position < least) Fail(fmt::format("job {} had committed position {}, but resumes at {}", job, least, position));
  for (int at = states_.back().positions[job]; at < position; ++at) {
    if (BatchAt(setting_, job, at).empty()) continue;
    Fail(fmt::format("job {} resumes at {}, but the table lacks its batch {}", job, position, at));
  }
}

void Model::Fail(std::string_view why) { verdict_ &= Status::Invalid(why); }

}  // namespace aglet::simulation
