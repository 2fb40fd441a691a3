#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>

#include "base/result.h"
#include "base/source.h"
#include "connectors/mysql/load_plan.h"
#include "connectors/mysql/position.h"
#include "connectors/mysql/shards.h"

namespace aglet::mysql {

// The loading of a source's tables. Each reader takes the next table, and at the end helps with the unfinished ones.
// Safe from any thread.
class FirstLoad {
 public:
  enum class Part { kFirstShards, kLateShards };

  // Null if nothing is left to load.
  static Result<std::unique_ptr<FirstLoad>> Make(const Shards& shards, const SourcePosition& position, Part part,
                                                 int readers);

  // It must not outlive this.
  std::unique_ptr<SplitReader> MakeReader();
  // How many readers can be of use.
  int readers() const { return readers_; }

  // Writes what has been given into the position. Only while the readers rest.
  void Store(SourcePosition& position) const;

  bool complete() const;
  int64_t estimated_rows() const { return estimated_rows_; }
  std::optional<double> fraction() const;

 private:
  class Reader;
  struct Load {
    Load(Table loaded, size_t index, const ShardPosition& position, int readers)
        : table(std::move(loaded)), shard(index), plan(position.ranges, position.loaded_rows, readers) {}

    Table table;
    size_t shard;
    LoadPlan plan;
  };

  Load* Pick();

  std::deque<Load> loads_;
  std::atomic<size_t> next_ = 0;
  int readers_ = 1;
  int64_t estimated_rows_ = 0;
  int64_t earlier_rows_ = 0;  // of the tables that earlier runs completed
};

}  // namespace aglet::mysql
