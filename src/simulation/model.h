// What a table should hold, worked out with a plain map from the sources and the order in which commits appeared.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "hudi/format/table_config.h"
#include "simulation/disk.h"

namespace aglet::simulation {

// The table and its jobs.
struct Setting {
  enum class Writing { kUpsert, kBuckets, kAppend };

  StoreKind store = StoreKind::kLocal;
  hudi::TableType type = hudi::TableType::kCopyOnWrite;
  int version = 6;
  Writing writing = Writing::kUpsert;  // only under kUpsert do rows move between partitions
  int partitions = 2;                  // 0 for a table that has none
  bool stateful = false;
  bool small_groups = false;  // new keys begin a file group
  uint64_t rows_seed = 0;

  std::string ToString() const;
};

inline constexpr int kJobs = 2;
// A job's first batches are its first load, in which no key comes twice.
inline constexpr int kLoadBatches = 2;

struct Row {
  int64_t id = 0;
  int64_t partition = 0;
  int64_t value = 0;

  auto operator<=>(const Row&) const = default;
};
using Rows = std::vector<Row>;  // sorted

struct Change {
  Row row;
  bool deletes = false;
};

// What takes a job's source from that position to the next. Jobs update the same few keys, but delete only their own.
std::vector<Change> BatchAt(const Setting& setting, int job, int position);

std::string PositionName(int job);
// A stored position is JSON, whose first number this gives.
int PositionNumber(std::string_view stored);

class Model {
 public:
  explicit Model(Setting setting) : setting_(setting), states_(1) {}

  const Setting& setting() const { return setting_; }

  // Takes note of a file if it completes a write.
  void SeeFile(std::string_view path, const std::string& bytes);
  // Forgets the latest commit if `cut` takes its file.
  void SeePowerCut(const Disk& disk, const std::function<void()>& cut);
  // A job has been told that its commit succeeded.
  void Acknowledge(int job, int position) { acknowledged_[job] = std::max(acknowledged_[job], position); }

  // States are numbered from 0, the empty table.
  size_t latest() const { return states_.size() - 1; }
  // The least position that a job which starts now may find.
  int LeastPosition(int job) const { return std::max(acknowledged_[job], states_.back().positions[job]); }
  bool IsCommitted(std::string_view data_file) const { return committed_files_.contains(data_file); }

  // Each records a failure unless what was found fits some state from `since` on.
  void CheckRows(std::string_view who, size_t since, const Rows& rows);
  void CheckPosition(int job, int least, int position);

  // The first failure stays.
  void Fail(std::string_view why);
  const Status& verdict() const { return verdict_; }

 private:
  struct State {
    std::string file;  // that completed it
    std::map<int64_t, Row> rows;
    std::array<int, kJobs> positions{};  // after the last batch that had rows
  };

  void Advance(State& state, int job, int position);

  Setting setting_;
  std::vector<State> states_;
  std::array<int, kJobs> acknowledged_{};
  std::set<std::string, std::less<>> committed_files_;
  Status verdict_;
};

}  // namespace aglet::simulation
