#include "verify/differing_keys.h"

#include <absl/strings/str_join.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/key_tally.h"
#include "hudi/read/slice_scan.h"
#include "hudi/write/committer.h"
#include "verify/row_hash.h"

namespace aglet::verify {
namespace {

using Kind = Difference::Kind;
using Entry = KeyTally::Entry;

// An entry's value is the hash of its row.
enum Tag : uint8_t { kStored, kBeforeChange, kLoaded };
constexpr uint64_t kNoRow = 0;

// For a writer whose cleaner takes files from under a reader.
constexpr int kMostAttempts = 8;
constexpr int64_t kBytesPerKeptKey = 48;
constexpr int64_t kOverheadPerRow = 200;

Result<Snapshot> TakeSnapshot(const Sides& sides) {
  ARROW_ASSIGN_OR_RAISE(hudi::Table table, hudi::Table::Open(sides.mirror.storage));
  ARROW_ASSIGN_OR_RAISE(const hudi::Ledger ledger, ReadLedger(table));
  Snapshot snapshot{std::move(table)};
  ARROW_ASSIGN_OR_RAISE(snapshot.slices, snapshot.table.Snapshot(sides.mirror.settings.runtime.threads));
  const std::optional<std::string> stored = sides.source.PositionIn(ledger.positions);
  for (const auto& position : ledger.positions) {
    if (!sides.source.PositionIn({position})) snapshot.other_positions.push_back(position.first);
  }
  if (!stored && !snapshot.other_positions.empty()) {
    return Status::Invalid("the table is filled by an INSERT with another source, WHERE or key, whose position is ",
                           absl::StrJoin(snapshot.other_positions, ", "),
                           ". Give that one's script, or if it is no longer run, forget it with `aglet reset`");
  }
  snapshot.position_is_stored = stored.has_value();
  ARROW_ASSIGN_OR_RAISE(snapshot.position, stored ? NamedPosition{.value = *stored} : sides.source.Now());
  return snapshot;
}

std::optional<Kind> Judge(std::span<const Entry> entries) {
  const size_t copies = std::ranges::count(entries, kStored, &Entry::tag);
  const uint64_t expected = copies < entries.size() ? entries[copies].value : kNoRow;
  if (copies > 1) return expected == kNoRow ? Kind::kExtra : Kind::kDoubled;
  const uint64_t stored = copies == 0 ? kNoRow : entries[0].value;
  if (stored == expected) return std::nullopt;
  return stored == kNoRow ? Kind::kMissing : expected == kNoRow ? Kind::kExtra : Kind::kDifferent;
}

class Comparer {
 public:
  explicit Comparer(const Sides& sides)
      : sides_(sides), runtime_(sides.mirror.settings.runtime), tally_(runtime_.write_buffer_bytes()) {}

  Result<Snapshot> ReadTable() {
    ARROW_ASSIGN_OR_RAISE(Snapshot snapshot, TakeSnapshot(sides_));
    const hudi::TableSchemaPtr& schema = sides_.plan.schema;
    ARROW_RETURN_NOT_OK(ScanSlices(
        snapshot.table, schema, snapshot.slices,
        {.wanted = hudi::WithField(schema->arrow(), hudi::kRecordKeyColumn, arrow::utf8()), .stop = sides_.stop},
        runtime_, [&](size_t, const RecordBatchPtr& rows) {
          return tally_.Add(Entries(kStored, *rows, HashKeys(*hudi::TextColumn(*rows, hudi::kRecordKeyColumn))));
        }));
    return snapshot;
  }

  Status ReadSource(const std::string& position) {
    const auto on_changes = [&](const ChangeBatch& batch, const std::vector<KeyHash>& keys) {
      std::vector<Entry> entries = Entries(kBeforeChange, *batch.rows, keys);
      for (int64_t row = 0; row < batch.size(); ++row) {
        if (!IsRetraction(batch.kind(row))) entries[row].value = kNoRow;
      }
      // Only a key's first counts, and one shard of the tally would have to hold all of a hot key's.
      hudi::KeySet seen;
      std::erase_if(entries, [&](const Entry& entry) { return !seen.insert(entry.key).second; });
      return tally_.Add(entries);
    };
    // Most come first, so that a position that cannot be read from fails early.
    ARROW_ASSIGN_OR_RAISE(const std::string reached, sides_.source.Changes(position, on_changes));
    ARROW_RETURN_NOT_OK(sides_.source.Load([&](const ChangeBatch& batch, const std::vector<KeyHash>& keys) {
      source_rows_ += batch.size();
      return tally_.Add(Entries(kLoaded, *batch.rows, keys));
    }));
    return sides_.source.Changes(reached, on_changes).status();
  }

  Status JudgeKeys(size_t most_listed, bool keep_all, DifferingKeys& found) {
    const int64_t most_kept = keep_all ? runtime_.keyed_state_bytes() / kBytesPerKeptKey : 0;
    // A round holds the table's rows, and two versions of the source's.
    const int64_t row_bytes = 3 * bytes_ / std::max<int64_t>(rows_, 1) + kOverheadPerRow;
    const int64_t keys_per_round = std::max<int64_t>(runtime_.write_buffer_bytes() / row_bytes, 1);
    found.comparison.source_rows = source_rows_;
    return tally_.ForEachKey([&](std::span<const Entry> entries) {
      const std::optional<Kind> kind = Judge(entries);
      if (!kind) return Status::OK();
      const bool listed = std::cmp_less(found.comparison.counts[static_cast<int>(*kind)]++, most_listed);
      if (!listed && std::ssize(found.keys) >= most_kept) return Status::OK();
      found.rounds = 1 + found.keys.size() / keys_per_round;
      found.keys[entries[0].key] = {*kind, listed, found.rounds - 1};
      return Status::OK();
    });
  }

 private:
  std::vector<Entry> Entries(Tag tag, const arrow::RecordBatch& rows, std::span<const KeyHash> keys) {
    rows_ += rows.num_rows();
    bytes_ += BatchBytes(rows);
    const std::vector<uint64_t> hashes = HashRows(rows, sides_.columns);
    std::vector<Entry> entries(keys.size());
    for (size_t row = 0; row < keys.size(); ++row) entries[row] = {keys[row], tag, hashes[row]};
    return entries;
  }

  const Sides& sides_;
  const Runtime& runtime_;
  KeyTally tally_;
  std::atomic<int64_t> source_rows_ = 0;
  std::atomic<int64_t> rows_ = 0;  // of all kinds
  std::atomic<int64_t> bytes_ = 0;
};

}  // namespace

Result<DifferingKeys> FindDifferingKeys(const Sides& sides, size_t most_listed, bool keep_all) {
  for (int attempt = 1;; ++attempt) {
    Comparer comparer(sides);
    Result<Snapshot> snapshot = comparer.ReadTable();
    if ((snapshot.status().IsIOError() || snapshot.status().IsKeyError()) && attempt < kMostAttempts) continue;
    ARROW_RETURN_NOT_OK(snapshot);
    DifferingKeys found{*std::move(snapshot)};
    ARROW_RETURN_NOT_OK(comparer.ReadSource(found.snapshot.position.value));
    ARROW_RETURN_NOT_OK(comparer.JudgeKeys(most_listed, keep_all, found));
    return found;
  }
}

}  // namespace aglet::verify
