#include "hudi/format/keys.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <arrow/array.h>
#include <arrow/builder.h>

#include <algorithm>
#include <utility>

#include "hudi/format/java_text.h"
#include "hudi/format/key_generators.h"
#include "hudi/format/own_folders.h"
#include "hudi/format/partition_field.h"

namespace aglet::hudi {
namespace {

Result<Generator> FindGenerator(const KeyOptions& options) {
  const std::string& name = options.generator;
  if (name.empty()) {
    if (options.partition_fields.empty()) return Generator::kNonpartitioned;
    return options.key_fields.size() > 1 || options.partition_fields.size() > 1 ? Generator::kComplex
                                                                                : Generator::kSimple;
  }
  if (const std::optional<Generator> generator = ParseGenerator(name)) return *generator;
  return Status::NotImplemented("the key generator ", name, " is Java code, which Aglet cannot run");
}

// A name with dots leads into rows.
Result<Column> FindField(const TableSchema& schema, const std::string& name, std::string_view role) {
  const SqlType* type = nullptr;
  for (const std::string_view step : absl::StrSplit(name, '.')) {
    const std::vector<Column>& columns = type ? type->children : schema.columns();
    const std::optional<int> index = FindColumn(columns, step);
    if (!index || (type && type->kind != TypeKind::kRow)) {
      return Status::Invalid("the ", role, " field `", name, "` is not a column of the table");
    }
    type = &columns[*index].type;
  }
  if (!HasJavaText(*type->ToArrow())) {
    return Status::NotImplemented("the ", role, " field `", name, "` is ", type->ToString(),
                                  ", which Hudi cannot spell as text");
  }
  return Column{name, *type};
}

Result<std::shared_ptr<arrow::Array>> FieldValues(const arrow::RecordBatch& data, const std::string& name) {
  std::vector<arrow::FieldRef> steps;
  for (const std::string_view step : absl::StrSplit(name, '.')) steps.emplace_back(std::string(step));
  return arrow::FieldRef(std::move(steps)).GetOneFlattened(data);
}

Result<StringArrayPtr> JoinKeys(std::span<const std::string> names, std::span<const StringArrayPtr> fields) {
  constexpr std::string_view kNull = "__null__";
  constexpr std::string_view kEmpty = "__empty__";
  const int64_t rows = fields[0]->length();
  std::vector<std::string> labels;
  int64_t bytes = 0;
  for (size_t i = 0; i < fields.size(); ++i) {
    labels.push_back(absl::StrCat(i > 0 ? "," : "", names[i], ":"));
    bytes += fields[i]->total_values_length() + rows * std::ssize(labels[i]);
  }
  arrow::StringBuilder keys;
  ARROW_RETURN_NOT_OK(keys.Reserve(rows));
  ARROW_RETURN_NOT_OK(keys.ReserveData(bytes));
  for (int64_t row = 0; row < rows; ++row) {
    ARROW_RETURN_NOT_OK(keys.AppendEmptyValue());
    bool any = false;
    for (size_t i = 0; i < fields.size(); ++i) {
      const bool null = fields[i]->IsNull(row);
      const std::string_view value = null ? "" : fields[i]->GetView(row);
      any |= !value.empty();
      ARROW_RETURN_NOT_OK(keys.ExtendCurrent(labels[i]));
      ARROW_RETURN_NOT_OK(keys.ExtendCurrent(null ? kNull : value.empty() ? kEmpty : value));
    }
    if (!any) return Status::Invalid("the record key `", absl::StrJoin(names, "`, `"), "` is NULL or empty in a row");
  }
  StringArrayPtr joined;
  ARROW_RETURN_NOT_OK(keys.Finish(&joined));
  return joined;
}

bool HasNullOrEmpty(const arrow::StringArray& values) {
  if (values.length() == 0) return false;
  const int32_t* begin = values.raw_value_offsets();
  const int32_t* end = begin + values.length() + 1;
  return values.null_count() > 0 || std::adjacent_find(begin, end) != end;
}

// Each row's path in `above`, which may have none yet, followed by its part in `below`.
PartitionPaths Descend(const PartitionPaths& above, const PartitionPaths& below) {
  PartitionPaths joined;
  joined.indices.resize(below.indices.size());
  absl::flat_hash_map<std::string, int32_t> by_path;
  const auto index_of = [&](std::string path) {
    const auto [entry, added] = by_path.try_emplace(path, joined.paths.size());
    if (added) joined.paths.push_back(std::move(path));
    return entry->second;
  };
  if (above.paths.empty()) {
    std::vector<int32_t> merged(below.paths.size());
    std::ranges::transform(below.paths, merged.begin(), index_of);
    std::ranges::transform(below.indices, joined.indices.begin(), [&](int32_t index) { return merged[index]; });
    return joined;
  }
  absl::flat_hash_map<std::pair<int32_t, int32_t>, int32_t> by_pair;
  for (size_t row = 0; row < below.indices.size(); ++row) {
    const std::pair pair(above.indices[row], below.indices[row]);
    const auto [entry, added] = by_pair.try_emplace(pair);
    if (added) entry->second = index_of(absl::StrCat(above.paths[pair.first], "/", below.paths[pair.second]));
    joined.indices[row] = entry->second;
  }
  return joined;
}

}  // namespace

Result<KeyOptions> ChooseKeyGenerator(KeyOptions options, const TableSchema& schema) {
  ARROW_ASSIGN_OR_RAISE(Generator generator, FindGenerator(options));
  if ((generator == Generator::kSimple || generator == Generator::kTimestamp) && !options.partition_fields.empty()) {
    ARROW_ASSIGN_OR_RAISE(const Column field, FindField(schema, options.partition_fields[0], "partition"));
    // The Simple generator spells dates this way itself, and Spark with Hudi 0.15 can read them only under its name.
    const bool is_plain_date = field.type.kind == TypeKind::kDate && options.partition_format == "yyyy-MM-dd";
    const bool is_temporal = field.type.kind == TypeKind::kDate || field.type.kind == TypeKind::kTimestamp;
    if (options.generator.empty() && is_temporal && !is_plain_date) {
      generator = Generator::kTimestamp;
    }
    options.properties =
        generator == Generator::kTimestamp ? TimestampSettings(options, field.type) : decltype(options.properties)();
  } else {
    options.properties = TimestampSettings(options, {});
  }
  if (!options.generator.starts_with(kGeneratorPackage)) options.generator = AvroClassOf(generator);
  ARROW_RETURN_NOT_OK(KeyGenerator::Make(options, schema));
  return options;
}

Result<KeyGenerator> KeyGenerator::Make(const KeyOptions& options, const TableSchema& schema) {
  ARROW_ASSIGN_OR_RAISE(const Generator generator, FindGenerator(options));
  KeyGenerator made;
  for (const std::string& name : options.key_fields) ARROW_RETURN_NOT_OK(FindField(schema, name, "record key"));
  made.key_fields_ = options.key_fields;
  made.ambiguous_ = generator == Generator::kComplex && options.key_fields.size() == 1;
  // Only Hudi 1.0 writes version 8 by choice, and it leaves the name out.
  made.named_ = options.key_fields.size() > 1 || (made.ambiguous_ && options.table_version != 8);
  if (generator == Generator::kNonpartitioned) return made;

  for (const std::string& entry : options.partition_fields) {
    const std::pair<std::string, std::string> parts = absl::StrSplit(entry, absl::MaxSplits(':', 1));
    const bool as_time = generator == Generator::kTimestamp || absl::EqualsIgnoreCase(parts.second, "TIMESTAMP");
    if (generator == Generator::kCustom && !as_time && !absl::EqualsIgnoreCase(parts.second, "SIMPLE")) {
      return Status::Invalid("the Custom key generator needs the partition field `", entry,
                             "` to end in :SIMPLE or :TIMESTAMP");
    }
    ARROW_ASSIGN_OR_RAISE(Column column, FindField(schema, parts.first, "partition"));
    ARROW_ASSIGN_OR_RAISE(PartitionField field, Annotate(PartitionField::Make(std::move(column), as_time, options),
                                                         "the partition field `" + parts.first + "`"));
    made.partition_fields_.push_back(std::make_shared<PartitionField>(std::move(field)));
  }
  return made;
}

void KeyGenerator::SettleKeys(std::string_view stored_key) {
  if (ambiguous_) named_ = stored_key.starts_with(key_fields_[0] + ":");
}

Result<StringArrayPtr> KeyGenerator::RecordKeys(const arrow::RecordBatch& data) const {
  if (key_fields_.empty()) {
    ARROW_ASSIGN_OR_RAISE(auto keys, arrow::MakeArrayFromScalar(arrow::StringScalar("__empty__"), data.num_rows()));
    return std::static_pointer_cast<arrow::StringArray>(keys);
  }
  std::vector<StringArrayPtr> fields;
  for (const std::string& name : key_fields_) {
    ARROW_ASSIGN_OR_RAISE(const auto values, FieldValues(data, name));
    ARROW_ASSIGN_OR_RAISE(fields.emplace_back(), ToJavaText(values));
  }
  // Joining is also what reports a missing key.
  if (named_ || HasNullOrEmpty(*fields[0])) return JoinKeys(key_fields_, fields);
  return fields[0];
}

Result<PartitionPaths> KeyGenerator::Partitions(const arrow::RecordBatch& data) const {
  if (partition_fields_.empty()) return PartitionPaths{.paths = {""}};
  PartitionPaths paths;
  for (const auto& field : partition_fields_) {
    const std::string context = "the partition field `" + field->name() + "`";
    ARROW_ASSIGN_OR_RAISE(const auto values, FieldValues(data, field->name()));
    ARROW_ASSIGN_OR_RAISE(const PartitionPaths parts, Annotate(field->Spell(values), context));
    if (const auto unsafe = std::ranges::find_if_not(parts.paths, IsSafeFolder); unsafe != parts.paths.end()) {
      return Status::Invalid(context, ": '", absl::Utf8SafeCEscape(*unsafe), "' cannot name a folder of the table");
    }
    paths = Descend(paths, parts);
  }
  if (paths.paths.size() == 1) paths.indices.clear();
  return paths;
}

bool KeyGenerator::PartitionMayMatch(std::string_view path, std::span<const ColumnFilter> filters,
                                     bool is_whole) const {
  const std::vector<std::string_view> folders = absl::StrSplit(path, '/', absl::SkipEmpty());
  size_t usual_levels = 0;
  for (const auto& field : partition_fields_) usual_levels += field->levels();
  const bool aligned = is_whole && folders.size() == usual_levels;
  if (is_whole && folders.size() < usual_levels) return true;  // not written under these settings

  auto next = folders.begin();
  for (const auto& field : partition_fields_) {
    if (folders.end() - next < field->levels()) break;
    const bool is_prefix = !aligned && field->may_add_levels();
    const ValueRange range = field->Range(absl::StrJoin(next, next + field->levels(), "/"), is_prefix);
    for (const ColumnFilter& filter : filters) {
      if (filter.column == field->name() && !range.MayMatch(filter)) return false;
    }
    if (is_prefix) break;  // where the next field begins is unknown
    next += field->levels();
  }
  return true;
}

}  // namespace aglet::hudi
