#include "hudi/services/row_invariants.h"

#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <arrow/array.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <utility>

#include "base/key_tally.h"
#include "base/quantity_text.h"
#include "hudi/format/key_generators.h"
#include "hudi/read/slice_scan.h"
#include "hudi/write/table_setup.h"

namespace aglet::hudi {
namespace {

// Engines spell times and fractions in several ways, by settings that no table records.
bool HaveOneSpelling(const std::vector<std::string>& fields, const TableSchema& schema) {
  return std::ranges::all_of(fields, [&](const std::string& name) {
    const auto column = FindColumn(schema.columns(), name);
    const TypeKind kind = column ? schema.columns()[*column].type.kind : TypeKind::kNull;
    return (kind >= TypeKind::kBoolean && kind <= TypeKind::kBigInt) || kind == TypeKind::kVarchar;
  });
}

// Appends keep duplicates. Whether a key may recur in other partitions depends on its writer's index.
Result<KeyScopeRule> PromisedScope(const Table& table) {
  bool upserted = false;
  for (const Instant& instant : table.timeline().CompletedWrites()) {
    ARROW_ASSIGN_OR_RAISE(const auto metadata, table.Metadata(instant));
    if (absl::StrContains(metadata->operation, "INSERT")) return KeyScopeRule::kNowhere;
    upserted = upserted || metadata->operation.starts_with("UPSERT");
  }
  return upserted ? KeyScopeRule::kPartition : KeyScopeRule::kNowhere;
}

class RowChecker {
 public:
  RowChecker(const Table& table, const TableSchemaPtr& schema, std::span<const FileSlice> slices,
             const InvariantOptions& options, const Runtime& runtime, InvariantReport& report)
      : table_(table),
        config_(table.config()),
        schema_(schema),
        slices_(slices),
        options_(options),
        runtime_(runtime),
        report_(report),
        has_keys_(config_.populate_meta_fields && !config_.record_key_fields.empty()),
        tally_(runtime.write_buffer_bytes()) {}

  Status Run() {
    for (const FileSlice& slice : slices_) report_.files += std::ssize(slice.log_files) + (slice.base_file ? 1 : 0);
    LearnPlacement();
    CheckBucketGroups();
    ARROW_RETURN_NOT_OK(Scan(schema_->stored_arrow(), nullptr, [&](size_t slice, const RecordBatchPtr& rows) {
      CheckPlacement(slices_[slice], *rows);
      return Count(slice, *rows);
    }));
    if (unexplained_rows_ > 0) {
      report_.notes.push_back(fmt::format(
          "the keys or partitions of {} are spelled by settings that the table does not record; -f checks those",
          CountText(unexplained_rows_, "row")));
    }
    return report_.violations.contains(Violation::kDamaged) ? Status::OK() : FindDoubledKeys();
  }

 private:
  Status Scan(std::shared_ptr<arrow::Schema> wanted, std::shared_ptr<const KeySet> only,
              const std::function<Status(size_t, const RecordBatchPtr&)>& visit) {
    return ScanSlices(table_, schema_, slices_,
                      {.wanted = std::move(wanted), .only = std::move(only), .stop = options_.stop}, runtime_, visit,
                      [&](const Status& failure) {
                        if (failure.IsNotImplemented() || failure.IsCancelled()) return failure;
                        const std::lock_guard lock(mutex_);
                        report_.Add(Violation::kDamaged, failure.message());
                        return Status::OK();
                      });
  }

  std::string NameOf(const FileSlice& slice) const {
    return JoinPath(slice.partition, slice.base_file ? slice.base_file->name : slice.log_files[0].name);
  }

  void LearnPlacement() {
    const TableDeclaration declared = options_.declared.value_or(TableDeclaration{});
    const auto sample = table_.ReadSample().ValueOr(std::nullopt);
    if (auto keys = KeysOf(declared, table_, *schema_, sample); keys.ok()) {
      keys_ = *std::move(keys);
    } else {
      report_.notes.push_back("did not check where rows lie: " + keys.status().message());
    }
    if (has_keys_) buckets_ = BucketsOf(declared, config_, std::nullopt).ValueOr(std::nullopt);

    const bool formats_times = MayFormatTimes(config_.key_generator_class);
    const bool records_format = std::ranges::any_of(
        config_.properties, [](const auto& entry) { return absl::EndsWith(entry.first, ".output.dateformat"); });
    knows_keys_ = options_.declared || HaveOneSpelling(config_.record_key_fields, *schema_);
    knows_partitions_ =
        options_.declared || (formats_times ? records_format : HaveOneSpelling(config_.partition_fields, *schema_));
  }

  void CheckBucketGroups() {
    if (!buckets_ && (slices_.empty() || !std::ranges::all_of(slices_, LooksLikeBucket, &FileSlice::file_id))) return;
    if (!buckets_) report_.notes.emplace_back("the table does not record its buckets; -f checks the rows' buckets");
    std::map<std::pair<std::string_view, std::optional<int>>, const FileSlice*> seen;
    for (const FileSlice& slice : slices_) {
      const auto [first, is_new] = seen.try_emplace({slice.partition, BucketOfFileId(slice.file_id)}, &slice);
      if (is_new) continue;
      report_.Add(Violation::kMisplaced,
                  fmt::format("{} and {} are file groups of one bucket", NameOf(*first->second), NameOf(slice)));
    }
  }

  // One finding stands for all the rows of a batch that are out of place in the same way.
  void CheckEach(const FileSlice& slice, const arrow::RecordBatch& rows, bool certain,
                 const std::function<bool(int64_t)>& is_wrong, const std::function<std::string(int64_t)>& describe) {
    int64_t wrong = 0;
    int64_t first = 0;
    for (int64_t row = 0; row < rows.num_rows(); ++row) {
      if (is_wrong(row) && wrong++ == 0) first = row;
    }
    if (wrong == 0) return;
    const std::lock_guard lock(mutex_);
    if (!certain) {
      unexplained_rows_ += wrong;
      return;
    }
    report_.Add(Violation::kMisplaced,
                fmt::format("key {} in {} {}{}", TextColumn(rows, kRecordKeyColumn)->GetView(first), NameOf(slice),
                            describe(first),
                            wrong > 1 ? fmt::format(", and the like of {}", CountText(wrong - 1, "other")) : ""),
                wrong);
  }

  void CheckPlacement(const FileSlice& slice, const arrow::RecordBatch& rows) {
    const StringArrayPtr stored = TextColumn(rows, kRecordKeyColumn);
    if (buckets_) {
      const std::vector<int32_t> buckets = buckets_->Buckets(*stored);
      const std::optional<int> own = BucketOfFileId(slice.file_id);
      CheckEach(
          slice, rows, true, [&](int64_t row) { return buckets[row] != own; },
          [&](int64_t row) { return fmt::format("belongs in bucket {}", buckets[row]); });
    }
    if (!keys_) return;
    // A value that Aglet would refuse to write says nothing of where another engine should.
    if (const auto spelled = keys_->RecordKeys(rows); has_keys_ && spelled.ok() && !(*spelled)->Equals(*stored)) {
      CheckEach(
          slice, rows, knows_keys_, [&](int64_t row) { return (*spelled)->GetView(row) != stored->GetView(row); },
          [&](int64_t row) { return fmt::format("has the values of key {}", (*spelled)->GetView(row)); });
    }
    const auto homes = keys_->Partitions(rows);
    if (!homes.ok() || (homes->paths.size() == 1 && homes->paths[0] == slice.partition)) return;
    // Only a script tells the name of the partition for NULL.
    const std::string null_name = KeyOptions().default_partition;
    CheckEach(
        slice, rows, knows_partitions_,
        [&](int64_t row) {
          return homes->Of(row) != slice.partition &&
                 (options_.declared || !absl::StrContains(homes->Of(row), null_name));
        },
        [&](int64_t row) { return fmt::format("belongs in the partition {}", homes->Of(row)); });
  }

  Status Count(size_t slice, const arrow::RecordBatch& rows) {
    {
      const std::lock_guard lock(mutex_);
      report_.rows += rows.num_rows();
    }
    if (!has_keys_ || options_.unique == KeyScopeRule::kNowhere) return Status::OK();
    const uint64_t partition = KeyScope(slices_[slice].partition);
    std::vector<KeyTally::Entry> entries;
    entries.reserve(rows.num_rows());
    for (const KeyHash& key : HashKeys(*TextColumn(rows, kRecordKeyColumn))) {
      entries.push_back({key, static_cast<uint32_t>(slice), partition});
    }
    return tally_.Add(entries);
  }

  Status FindDoubledKeys() {
    ARROW_ASSIGN_OR_RAISE(const KeyScopeRule rule, options_.unique ? *options_.unique : PromisedScope(table_));
    int64_t allowed = 0;
    int64_t unlisted = 0;
    const auto listed = std::make_shared<KeySet>();
    ARROW_RETURN_NOT_OK(tally_.ForEachKey([&](std::span<const KeyTally::Entry> copies) {
      if (copies.size() == 1) return Status::OK();
      // Slices are in order of partition.
      const bool in_one_partition = std::ranges::adjacent_find(copies, {}, &KeyTally::Entry::value) != copies.end();
      if (rule < (in_one_partition ? KeyScopeRule::kPartition : KeyScopeRule::kTable)) {
        ++allowed;
      } else if (listed->size() < std::max<size_t>(options_.most_listed, 1)) {
        listed->insert(copies[0].key);
      } else {
        ++unlisted;
      }
      return Status::OK();
    }));
    if (allowed > 0 && !options_.unique) {
      report_.notes.push_back(
          fmt::format("found {} more than once, {}; --unique-in table makes that a finding", CountText(allowed, "key"),
                      rule == KeyScopeRule::kNowhere ? "which appends allow"
                                                     : "in different partitions, which only a global index forbids"));
    }
    if (listed->empty()) return Status::OK();
    report_.violations[Violation::kDoubled].count = unlisted;
    return NameDoubledKeys(listed);
  }

  Status NameDoubledKeys(const std::shared_ptr<const KeySet>& keys) {
    std::map<std::string, std::map<size_t, int64_t>> copies;  // by key and slice
    const auto wanted = SelectColumns(*schema_, {&kRecordKeyColumn, 1});
    ARROW_RETURN_NOT_OK(Scan(wanted, keys, [&](size_t slice, const RecordBatchPtr& rows) {
      const StringArrayPtr names = TextColumn(*rows, kRecordKeyColumn);
      const std::vector<KeyHash> hashes = HashKeys(*names);
      const std::lock_guard lock(mutex_);
      for (int64_t row = 0; row < names->length(); ++row) {
        if (keys->contains(hashes[row])) ++copies[names->GetString(row)][slice];
      }
      return Status::OK();
    }));
    for (const auto& [key, by_slice] : copies) {
      const auto place = [&](std::string* out, const auto& held) {
        *out += NameOf(slices_[held.first]) + (held.second > 1 ? fmt::format(" ({} times)", held.second) : "");
      };
      report_.Add(Violation::kDoubled, fmt::format("key {} is in {}", key, absl::StrJoin(by_slice, " and ", place)));
    }
    return Status::OK();
  }

  const Table& table_;
  const TableConfig& config_;
  const TableSchemaPtr& schema_;
  std::span<const FileSlice> slices_;
  const InvariantOptions& options_;
  const Runtime& runtime_;

  std::mutex mutex_;  // for the report and the count below
  InvariantReport& report_;
  int64_t unexplained_rows_ = 0;

  const bool has_keys_;
  std::optional<KeyGenerator> keys_;
  std::optional<BucketIndex> buckets_;
  // Whether a key or partition that is not spelled as keys_ would is certainly wrong.
  bool knows_keys_ = false;
  bool knows_partitions_ = false;
  KeyTally tally_;  // tagged with the slice, and with the partition's hash as the value
};

}  // namespace

Status CheckRows(const Table& table, const TableSchemaPtr& schema, std::span<const FileSlice> slices,
                 const InvariantOptions& options, const Runtime& runtime, InvariantReport& report) {
  return RowChecker(table, schema, slices, options, runtime, report).Run();
}

}  // namespace aglet::hudi
