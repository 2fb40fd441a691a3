#include "catalog/hive/partition_values.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <arrow/util/uri.h>

#include <algorithm>
#include <set>

#include "base/date_pattern.h"
#include "hudi/format/key_generators.h"
#include "hudi/format/partition_field.h"

namespace aglet::hive {
namespace {

// Flink does not record the format that it was given. These are the ones that it offers.
constexpr std::string_view kUsualPatterns[] = {"yyyyMMdd", "yyyy-MM-dd", "yyyy/MM/dd", "yyyyMMddHH"};

bool IsTime(const SqlType& type) {
  return type.kind == TypeKind::kDate || type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampLtz;
}

bool IsLive(const hudi::Table& table, const hudi::FileGroup& group) {
  return SnapshotSlice(table.config(), group).has_value();
}

}  // namespace

PartitionNaming::PartitionNaming(hudi::KeyOptions table, std::span<const Column> columns,
                                 std::vector<metastore::Column> keys)
    : table_(std::move(table)), keys_(std::move(keys)) {
  const std::vector<std::string>& fields = table_.partition_fields;
  for (const std::string& field : fields) {
    const std::optional<int> column = FindColumn(columns, field);
    field_types_.push_back(column ? columns[*column].type : SqlType{TypeKind::kVarchar});
  }
  for (const metastore::Column& key : keys_) {
    const auto field = std::ranges::find_if(fields, [&](const auto& f) { return absl::EqualsIgnoreCase(f, key.name); });
    if (field != fields.end()) field_of_key_.push_back(field - fields.begin());
  }
  if (field_of_key_.size() != keys_.size() || keys_.size() != fields.size()) field_of_key_.clear();
}

std::string PartitionNaming::Decode(std::string_view text) const {
  return table_.url_encode ? arrow::util::UriUnescape(text) : std::string(text);
}

// Where there are more folders than fields, a date's format or a text value had a "/" in it.
std::vector<std::string> PartitionNaming::SplitByField(std::string_view path) const {
  const std::vector<std::string>& fields = table_.partition_fields;
  const std::vector<std::string_view> levels = absl::StrSplit(path, '/');
  if (levels.size() < fields.size()) return {};
  size_t wide = fields.size() - 1;
  for (size_t i = 0; i < fields.size(); ++i) {
    if (field_types_[i].kind == TypeKind::kVarchar) wide = i;
  }
  std::vector<std::string> parts;
  size_t surplus = levels.size() - fields.size();
  for (auto level = levels.begin(); parts.size() < fields.size();) {
    const size_t field = parts.size();
    const bool last = field + 1 == fields.size();
    std::string part(table_.hive_style ? absl::StripPrefix(*level, fields[field] + "=") : *level);
    for (++level; surplus > 0; --surplus, ++level) {
      if (!last && (table_.hive_style ? level->starts_with(fields[field + 1] + "=") : field != wide)) break;
      absl::StrAppend(&part, "/", *level);
    }
    parts.push_back(Decode(part));
  }
  return parts;
}

std::string PartitionNaming::TimeValue(const SqlType& type, const std::string& text) const {
  const bool is_date = type.kind == TypeKind::kDate;
  const auto spell = [&](absl::Time time) {
    return absl::FormatTime(is_date ? "%E4Y-%m-%d" : "%E4Y-%m-%d %H:%M:%E*S", time, absl::UTCTimeZone());
  };
  const bool formatted = hudi::MayFormatTimes(table_.generator);
  if (int64_t number = 0; !formatted && absl::SimpleAtoi(text, &number)) {
    const absl::Duration unit = is_date ? absl::Hours(24) : absl::Microseconds(type.precision <= 3 ? 1000 : 1);
    return spell(absl::UnixEpoch() + unit * number);
  }
  std::vector<std::string> patterns = {TimestampSettings(table_, type)["hoodie.keygen.timebased.output.dateformat"]};
  patterns.insert(patterns.end(), std::begin(kUsualPatterns), std::end(kUsualPatterns));
  for (const std::string& letters : patterns) {
    const Result<DatePattern> pattern = DatePattern::Make(letters);
    const auto period = pattern.ok() ? pattern->Parse(text, absl::UTCTimeZone()) : std::nullopt;
    if (period && pattern->Format(period->first_millis, absl::UTCTimeZone()) == text) {
      return spell(absl::FromUnixMillis(period->first_millis));
    }
  }
  return text;
}

// As Hudi's extractors do it: a value for each folder, without any "name=", or all joined by "-" for a single key.
metastore::PartitionValues PartitionNaming::ValuesByLevel(std::string_view path) const {
  metastore::PartitionValues values;
  for (const std::string_view level : absl::StrSplit(path, '/'))
    values.push_back(Decode(level.substr(level.find('=') + 1)));
  if (keys_.size() == 1) return {absl::StrJoin(values, "-")};
  return values;
}

Result<metastore::PartitionValues> PartitionNaming::Values(std::string_view path) const {
  std::vector<std::string> parts = field_of_key_.empty() ? ValuesByLevel(path) : SplitByField(path);
  if (parts.size() != keys_.size()) {
    return Status::Invalid("the partition '", path, "' does not have a value for each of ", keys_.size(),
                           " keys; check 'hive_sync.partition_fields'");
  }
  if (field_of_key_.empty()) return parts;
  metastore::PartitionValues values;
  for (size_t key = 0; key < keys_.size(); ++key) {
    const size_t field = field_of_key_[key];
    const bool as_time = IsTime(field_types_[field]) && keys_[key].type != "bigint";
    values.push_back(as_time ? TimeValue(field_types_[field], parts[field]) : parts[field]);
  }
  return values;
}

std::optional<metastore::PartitionValues> PartitionNaming::Alias(std::string_view path) const {
  metastore::PartitionValues by_level = ValuesByLevel(path);
  if (by_level.size() != keys_.size() || by_level == Values(path).ValueOr(by_level)) return std::nullopt;
  return by_level;
}

Result<std::vector<std::string>> LivePartitions(const hudi::Table& table, int threads) {
  ARROW_ASSIGN_OR_RAISE(const auto groups, table.AllGroups(threads));
  std::set<std::string> paths;
  for (const hudi::FileGroup& group : groups) {
    if (!group.partition.empty() && IsLive(table, group)) paths.insert(group.partition);
  }
  return std::vector(paths.begin(), paths.end());
}

Result<bool> IsLivePartition(const hudi::Table& table, std::string_view path) {
  ARROW_ASSIGN_OR_RAISE(const auto groups, table.Groups(path));
  return std::ranges::any_of(groups, [&](const hudi::FileGroup& group) { return IsLive(table, group); });
}

}  // namespace aglet::hive
