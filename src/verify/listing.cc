#include "verify/listing.h"

#include <arrow/array.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/value_text.h"
#include "hudi/read/slice_scan.h"
#include "verify/row_hash.h"

namespace aglet::verify {
namespace {

constexpr size_t kMostValueBytes = 200;

std::string TextOf(const arrow::RecordBatch& row, int column, const SqlType& type) {
  std::string text;
  AppendValueText(*row.column(column), 0, type, {}, text);
  if (text.size() <= kMostValueBytes) return text;
  size_t end = kMostValueBytes;
  while (end > 0 && (text[end] & 0xC0) == 0x80) --end;  // not within a character
  return text.substr(0, end) + "...";
}

std::vector<Difference::Column> DifferingColumns(const Sides& sides, const arrow::RecordBatch& stored,
                                                 const arrow::RecordBatch& expected) {
  std::vector<Difference::Column> columns;
  for (const int& index : sides.columns) {
    if (HashRows(stored, {&index, 1}) == HashRows(expected, {&index, 1})) continue;
    const Column& column = sides.plan.schema->columns()[index];
    columns.push_back({column.name, TextOf(stored, index, column.type), TextOf(expected, index, column.type)});
  }
  return columns;
}

}  // namespace

Status ListDifferences(const Sides& sides, const DifferingKeys& found, TrueRows& truth,
                       std::vector<Difference>& listed) {
  struct Entry {
    Difference difference;
    RecordBatchPtr expected;
  };
  absl::flat_hash_map<KeyHash, Entry, KeyHash::Hasher> entries;
  const auto keys = std::make_shared<hudi::KeySet>();
  for (const KeyHash& key : truth.keys()) {
    if (!found.keys.at(key).listed) continue;
    entries[key].difference.kind = found.keys.at(key).kind;
    keys->insert(key);
  }
  if (entries.empty()) return Status::OK();
  std::mutex mutex;
  const auto for_each_entry = [&](const arrow::StringArray& names, const std::function<void(Entry&, int64_t)>& visit) {
    const std::vector<KeyHash> hashes = HashKeys(names);
    for (int64_t row = 0; row < names.length(); ++row) {
      const auto entry = entries.find(hashes[row]);
      if (entry == entries.end()) continue;
      const std::lock_guard lock(mutex);
      entry->second.difference.key = names.GetView(row);
      visit(entry->second, row);
    }
  };

  ARROW_ASSIGN_OR_RAISE(const std::vector<RecordBatchPtr> expected, truth.At(found.snapshot.position.value));
  for (const RecordBatchPtr& rows : expected) {
    ARROW_ASSIGN_OR_RAISE(const hudi::StringArrayPtr names, sides.plan.keys.RecordKeys(*rows));
    for_each_entry(*names, [&](Entry& entry, int64_t row) { entry.expected = rows->Slice(row, 1); });
  }
  const auto on_stored = [&](size_t slice, const RecordBatchPtr& rows) {
    for_each_entry(*hudi::TextColumn(*rows, hudi::kRecordKeyColumn), [&](Entry& entry, int64_t row) {
      entry.difference.partitions.push_back(found.snapshot.slices[slice].partition);
      if (entry.difference.kind != Difference::Kind::kDifferent || !entry.expected) return;
      entry.difference.columns = DifferingColumns(sides, *rows->Slice(row, 1), *entry.expected);
    });
    return Status::OK();
  };
  const hudi::TableSchemaPtr& schema = sides.plan.schema;
  ARROW_RETURN_NOT_OK(ScanSlices(found.snapshot.table, schema, found.snapshot.slices,
                                 {.wanted = hudi::WithField(schema->arrow(), hudi::kRecordKeyColumn, arrow::utf8()),
                                  .only = keys,
                                  .stop = sides.stop},
                                 sides.mirror.settings.runtime, on_stored));
  for (auto& [key, entry] : entries) {
    std::ranges::sort(entry.difference.partitions);
    // Without a binlog, a missing row may be gone from the source by the second reading.
    if (!entry.difference.key.empty()) listed.push_back(std::move(entry.difference));
  }
  return Status::OK();
}

}  // namespace aglet::verify
