#include "verify/true_rows.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "hudi/read/change_reader.h"

namespace aglet::verify {
namespace {

// The changes whose key passes `keep`.
Result<hudi::ChangeSet::Input> Select(const ChangeBatch& batch, std::span<const KeyHash> keys,
                                      const std::function<bool(const KeyHash&)>& keep) {
  hudi::ChangeSet::Input kept;
  ARROW_ASSIGN_OR_RAISE(kept.batch, hudi::SelectRows(batch, [&](uint32_t row) -> std::optional<RowKind> {
                          if (!keep(keys[row])) return std::nullopt;
                          kept.hashes.push_back(keys[row]);
                          return batch.kind(row);
                        }));
  return kept;
}

}  // namespace

TrueRows::TrueRows(const Sides& sides, hudi::KeySet keys, std::string position)
    : sides_(sides), keys_(std::move(keys)), latest_(sides.plan.schema->arrow(), {}), reached_(std::move(position)) {}

Status TrueRows::AddLoaded(const RecordBatchPtr& rows) {
  ARROW_ASSIGN_OR_RAISE(const hudi::StringArrayPtr keys, sides_.plan.keys.RecordKeys(*rows));
  return latest_.Add({.batch = {rows}, .hashes = HashKeys(*keys)});
}

// Changes that the loaded rows already show do no harm, as each key ends with its last.
Status TrueRows::CatchUp() {
  const auto apply = [&](const ChangeBatch& batch, const std::vector<KeyHash>& keys) {
    ARROW_ASSIGN_OR_RAISE(auto own, Select(batch, keys, [&](const KeyHash& key) { return keys_.contains(key); }));
    if (own.hashes.empty()) return Status::OK();
    ARROW_RETURN_NOT_OK(latest_.Add(std::move(own)));
    return latest_.Fit(sides_.mirror.settings.runtime.write_buffer_bytes() / 2).status();
  };
  return sides_.source.Changes(reached_, apply).Value(&reached_);
}

Result<std::vector<RecordBatchPtr>> TrueRows::At(const std::string& position) {
  ARROW_RETURN_NOT_OK(CatchUp());
  std::vector<RecordBatchPtr> rows;
  hudi::KeySet changed;
  const auto take_old_rows = [&](const ChangeBatch& batch, const std::vector<KeyHash>& keys) {
    ARROW_ASSIGN_OR_RAISE(const ChangeBatch old, hudi::SelectRows(batch, [&](uint32_t row) {
                            const bool is_first = keys_.contains(keys[row]) && changed.insert(keys[row]).second;
                            return is_first && IsRetraction(batch.kind(row)) ? std::optional(RowKind::kInsert)
                                                                             : std::nullopt;
                          }));
    if (old.size() > 0) rows.push_back(old.rows);
    return Status::OK();
  };
  ARROW_RETURN_NOT_OK(sides_.source.Changes(position, take_old_rows));

  std::vector<RowRef> unchanged;
  for (hudi::ChangeSet::Id id = 0; id < latest_.size(); ++id) {
    const hudi::ChangeSet::Version& version = latest_.latest(id);
    if (!IsRetraction(version.kind) && !changed.contains(latest_.hashes()[id])) unchanged.push_back(version.row);
  }
  ARROW_RETURN_NOT_OK(ForEachChunk(unchanged, latest_.rows_per_batch(), [&](std::span<const RowRef> chunk) {
    return latest_.Gather(chunk).Value(&rows.emplace_back());
  }));
  return rows;
}

Status ForEachRound(const Sides& sides, const DifferingKeys& found, const std::function<Status(TrueRows&)>& visit) {
  SpillFile spill;
  std::mutex mutex;
  std::vector<std::vector<SpillFile::Ticket>> tickets(found.rounds);
  const auto set_aside = [&](const ChangeBatch& batch, const std::vector<KeyHash>& keys) {
    std::map<uint32_t, std::vector<RowRef>> by_round;
    for (uint32_t row = 0; row < keys.size(); ++row) {
      if (const auto it = found.keys.find(keys[row]); it != found.keys.end()) {
        by_round[it->second.round].push_back({0, row});
      }
    }
    for (const auto& [round, refs] : by_round) {
      ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr rows, GatherRows(batch.rows->schema(), {&batch.rows, 1}, refs));
      const std::lock_guard lock(mutex);
      ARROW_ASSIGN_OR_RAISE(tickets[round].emplace_back(), spill.Put(*rows));
    }
    return Status::OK();
  };
  // A key that was not there has a row at a later position only by a change.
  if (std::ranges::any_of(found.keys, [](const auto& it) { return it.second.kind != Difference::Kind::kExtra; })) {
    ARROW_RETURN_NOT_OK(sides.source.Load(set_aside));
  }
  for (uint32_t round = 0; round < found.rounds; ++round) {
    hudi::KeySet keys;
    for (const auto& [key, verdict] : found.keys) {
      if (verdict.round == round) keys.insert(key);
    }
    TrueRows rows(sides, std::move(keys), found.snapshot.position.value);
    for (const SpillFile::Ticket& ticket : tickets[round]) {
      ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr loaded, spill.Get(ticket));
      ARROW_RETURN_NOT_OK(rows.AddLoaded(loaded));
    }
    ARROW_RETURN_NOT_OK(visit(rows));
  }
  return Status::OK();
}

}  // namespace aglet::verify
