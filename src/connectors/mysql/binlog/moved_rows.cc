#include "connectors/mysql/binlog/moved_rows.h"

#include <absl/hash/hash.h>

namespace aglet::mysql {

void MovedRows::Note(const Changes& changes, RowRef change, bool shown) {
  const Changes::Part& part = changes.parts[change.batch];
  const Key& key = part.keys[change.row];
  const bool removes = IsRetraction(part.batch.kind(change.row));
  const size_t hash = absl::HashOf(key);
  if (!latest_.empty()) latest_.erase(std::pair(part.shard, key));
  if (shown) {
    if (removes || !deleted_.contains(hash)) return;
    latest_.emplace(std::pair(part.shard, key), ++versions_);
    noted_[change.batch].push_back({change.row, key, versions_});
  } else if (removes) {
    deleted_.insert(hash);
  } else {
    deleted_.erase(hash);
  }
}

Status MovedRows::Keep(const Changes& changes) {
  for (auto& [index, versions] : std::exchange(noted_, {})) {
    const Changes::Part& part = changes.parts[index];
    std::vector<RowRef> rows;
    for (Version& version : versions) rows.push_back({0, std::exchange(version.row, rows.size())});
    ARROW_ASSIGN_OR_RAISE(RecordBatchPtr copy, GatherRows(part.batch.rows->schema(), {&part.batch.rows, 1}, rows));
    kept_.push_back({part.shard, std::move(copy), std::move(versions)});
  }
  return Status::OK();
}

Result<ChangeBatch> MovedRows::Take(const std::deque<Table>& tables) {
  deleted_ = {};
  ChangeBatch batch;
  if (kept_.empty()) return batch;
  const Kept kept = std::move(kept_.front());
  kept_.pop_front();
  std::vector<RowRef> rows;
  for (const Version& version : kept.versions) {
    const auto found = latest_.find(std::pair(kept.shard, version.key));
    if (found == latest_.end() || found->second != version.number) continue;
    rows.insert(rows.end(), 2, {0, version.row});
    batch.kinds.insert(batch.kinds.end(), {RowKind::kUpdateBefore, RowKind::kUpdateAfter});
  }
  if (kept_.empty()) latest_ = {};
  if (rows.empty()) return batch;
  ARROW_ASSIGN_OR_RAISE(batch.rows, GatherRows(kept.rows->schema(), {&kept.rows, 1}, rows));
  ARROW_RETURN_NOT_OK(tables[kept.shard].metadata.AddTo(batch));
  return batch;
}

}  // namespace aglet::mysql
