#include "connectors/mysql/first_load.h"

#include <algorithm>
#include <utility>

#include "connectors/mysql/binlog/change_reader.h"
#include "connectors/mysql/binlog/status.h"
#include "connectors/mysql/binlog/window.h"
#include "connectors/mysql/load_reader.h"
#include "connectors/mysql/schema/follow.h"

namespace aglet::mysql {
namespace {

// The binlog tells what has become of the declared columns that MySQL no longer has.
Result<Table> TableToLoad(const Table& table, Cursor cursor, ShardPosition shard) {
  if (table.unbound.ok()) return table;
  ARROW_ASSIGN_OR_RAISE(const auto connection, table.Connect());
  ARROW_ASSIGN_OR_RAISE(const BinlogPosition end, BinlogEnd(*connection));
  const std::unique_ptr<Subscription> subscription = SubscribeBriefly(table);
  ChangeReader reader(*subscription, cursor, /*with_keys=*/false);
  ARROW_RETURN_NOT_OK(reader.Follow(table, shard));
  while (cursor.at.position < end) ARROW_RETURN_NOT_OK(reader.Read(&end));
  return BindRenamed(table, shard.layout);
}

}  // namespace

class FirstLoad::Reader final : public SplitReader {
 public:
  explicit Reader(FirstLoad& load) : load_(load) {}

  Result<Step> Next() override {
    if (!table_reader_) {
      Load* picked = load_.Pick();
      if (picked == nullptr) return Step{.finished = true};
      table_reader_ = MakeLoadReader(picked->table, picked->plan);
    }
    ARROW_ASSIGN_OR_RAISE(Step step, table_reader_->Next());
    if (std::exchange(step.finished, false)) table_reader_.reset();
    return step;
  }

 private:
  FirstLoad& load_;
  std::unique_ptr<SplitReader> table_reader_;
};

Result<std::unique_ptr<FirstLoad>> FirstLoad::Make(const Shards& shards, const SourcePosition& position, Part part,
                                                   int readers) {
  auto load = std::make_unique<FirstLoad>();
  for (size_t i = 0; i < position.shards.size(); ++i) {
    const ShardPosition& shard = position.shards[i];
    if (shard.joined_at.has_value() != (part == Part::kLateShards)) continue;
    load->estimated_rows_ += shards.tables[i].estimated_rows;
    if (!shard.unloaded()) {
      load->earlier_rows_ += shards.tables[i].estimated_rows;
      continue;
    }
    ARROW_ASSIGN_OR_RAISE(Table table, TableToLoad(shards.tables[i], position.cursor, shard));
    if (!table.key.empty() || !load->loads_.empty()) load->readers_ = readers;
    const int sharers = table.key.empty() ? 1 : readers;
    load->loads_.emplace_back(std::move(table), i, shard, sharers);
  }
  if (load->loads_.empty()) return nullptr;
  return load;
}

std::unique_ptr<SplitReader> FirstLoad::MakeReader() { return std::make_unique<Reader>(*this); }

FirstLoad::Load* FirstLoad::Pick() {
  if (const size_t index = next_++; index < loads_.size()) return &loads_[index];
  const auto unfinished = std::ranges::find_if(loads_, [](const Load& load) { return !load.plan.complete(); });
  return unfinished == loads_.end() ? nullptr : &*unfinished;
}

void FirstLoad::Store(SourcePosition& position) const {
  for (const Load& load : loads_) {
    ShardPosition& shard = position.shards[load.shard];
    if (!shard.unloaded()) continue;
    shard.ranges = load.plan.ranges();
    shard.loaded_rows = load.plan.rows();
  }
}

bool FirstLoad::complete() const {
  return std::ranges::all_of(loads_, [](const Load& load) { return load.plan.complete(); });
}

std::optional<double> FirstLoad::fraction() const {
  if (complete()) return 1.0;
  if (estimated_rows_ == 0) return std::nullopt;
  int64_t rows = earlier_rows_;
  for (const Load& load : loads_) rows += load.plan.rows();
  return std::min(0.99, static_cast<double>(rows) / static_cast<double>(estimated_rows_));
}

}  // namespace aglet::mysql
