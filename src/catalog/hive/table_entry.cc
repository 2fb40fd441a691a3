#include "catalog/hive/table_entry.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "base/log.h"
#include "catalog/hive/column_types.h"
#include "catalog/hive/names.h"
#include "hudi/format/avro_type.h"

namespace aglet::hive {
namespace {

using Json = nlohmann::ordered_json;

constexpr auto kInputFormat = "org.apache.hudi.hadoop.HoodieParquetInputFormat";
constexpr auto kRealTimeInputFormat = "org.apache.hudi.hadoop.realtime.HoodieParquetRealtimeInputFormat";
constexpr auto kOutputFormat = "org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat";
constexpr auto kSerde = "org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe";
constexpr auto kReadOptimizedKey = "hoodie.query.as.ro.table";
constexpr auto kSparkProvider = "spark.sql.sources.provider";
constexpr std::string_view kSparkSchemaPrefix = "spark.sql.sources.schema";
constexpr size_t kLongestCommentBytes = 256;

bool Is(const metastore::Parameters& parameters, const char* key, std::string_view value) {
  const auto found = parameters.find(key);
  return found != parameters.end() && absl::EqualsIgnoreCase(found->second, value);
}

std::string FitComment(std::string comment) {
  if (comment.size() <= kLongestCommentBytes) return comment;
  size_t end = kLongestCommentBytes;
  while (end > 0 && (comment[end] & 0xC0) == 0x80) --end;
  return comment.substr(0, end);
}

Result<std::map<std::string, std::string>> Comments(const EntryContent& content, const SyncSettings& settings) {
  std::map<std::string, std::string> comments = content.column_comments;
  if (!settings.avro_comments) return comments;
  ARROW_ASSIGN_OR_RAISE(Json record, hudi::ParseSchemaJson(content.schema.avro()));
  for (Json& field : record["fields"]) {
    if (field["doc"].is_string()) comments.emplace(field["name"], field["doc"]);
  }
  return comments;
}

// The columns of an entry, with its partition keys last.
struct Layout {
  std::vector<Column> columns;
  size_t keys = 0;
};

Layout LayOut(const EntryContent& content, const SyncSettings& settings, const std::vector<std::string>& keys) {
  const SqlType text{TypeKind::kVarchar, SqlType::kUnlimited};
  Layout layout{.keys = keys.size()};
  std::vector<Column>& columns = layout.columns;
  for (int i = 0; settings.meta_columns && i < content.schema.meta_column_count(); ++i) {
    columns.push_back({std::string(hudi::kMetaColumns[i]), text});
  }
  std::ranges::copy(content.schema.columns(), std::back_inserter(columns));
  for (const std::string& key : keys) {
    const auto found =
        std::ranges::find_if(columns, [&](const Column& c) { return absl::EqualsIgnoreCase(c.name, key); });
    if (found == columns.end()) {
      columns.push_back({key, text});
    } else {
      std::rotate(found, found + 1, columns.end());
    }
  }
  return layout;
}

Result<std::vector<std::string>> PartitionKeys(const EntryContent& content, const SyncSettings& settings,
                                               const metastore::Table& entry) {
  const bool named = !settings.partition_fields.empty();
  const std::vector<std::string>& own = content.table.config().partition_fields;
  if (named && own.empty())
    return Status::Invalid("'hive_sync.partition_fields' is set, but the table has no partitions");
  std::vector<std::string> wanted = named ? settings.partition_fields : own;
  if (entry.storage.columns.empty()) return wanted;
  std::vector<std::string> keys;
  keys.reserve(entry.partition_keys.size());
  for (const metastore::Column& key : entry.partition_keys) keys.push_back(key.name);
  const auto same = [](const std::string& a, const std::string& b) { return absl::EqualsIgnoreCase(a, b); };
  // Keys that are no columns were named by whoever synced before.
  const bool renamed = !named && !keys.empty() && !own.empty() && std::ranges::none_of(keys, [&](const auto& key) {
    return std::ranges::any_of(content.schema.columns(), [&](const Column& column) { return same(column.name, key); });
  });
  if (renamed || std::ranges::is_permutation(keys, wanted, same)) return keys;
  return Status::Invalid("it is partitioned by (", absl::StrJoin(keys, ", "), ") there, not by (",
                         absl::StrJoin(wanted, ", "), "); drop that entry, or set another 'hive_sync.table'");
}

void SetSparkSchema(const Layout& layout, const std::vector<metastore::Column>& described, size_t part_bytes,
                    metastore::Parameters& parameters) {
  Json fields = Json::array();
  for (size_t i = 0; i < described.size(); ++i) fields.push_back(SparkField(layout.columns[i], described[i].comment));
  // In ASCII, so that it can be cut anywhere.
  const std::string text =
      Json{{"type", "struct"}, {"fields", std::move(fields)}}.dump(-1, ' ', true, Json::error_handler_t::replace);
  std::erase_if(parameters, [](const auto& parameter) { return parameter.first.starts_with(kSparkSchemaPrefix); });
  const auto set = [&](std::string_view name, std::string value) {
    parameters[absl::StrCat(kSparkSchemaPrefix, ".", name)] = std::move(value);
  };
  size_t parts = 0;
  for (; parts * part_bytes < text.size(); ++parts) {
    set(absl::StrCat("part.", parts), text.substr(parts * part_bytes, part_bytes));
  }
  set("numParts", std::to_string(parts));
  if (layout.keys > 0) set("numPartCols", std::to_string(layout.keys));
  const size_t first_key = layout.columns.size() - layout.keys;
  for (size_t i = 0; i < layout.keys; ++i) set(absl::StrCat("partCol.", i), layout.columns[first_key + i].name);
}

// Once a query has a timestamp, Hudi 0.x gives Hive the files' columns by position.
void NoticeReaderFault(const EntryContent& content, const metastore::Table& entry) {
  const std::vector<Column>& columns = content.schema.columns();
  const auto is_key = [&](const Column& column) {
    return std::ranges::count(entry.partition_keys, absl::AsciiStrToLower(column.name), &metastore::Column::name) > 0;
  };
  const auto is_timestamp = [](const metastore::Column& column) { return absl::StrContains(column.type, "timestamp"); };
  const auto first_key = std::ranges::find_if(columns, is_key);
  if (std::all_of(first_key, columns.end(), is_key) || std::ranges::none_of(entry.storage.columns, is_timestamp))
    return;
  Log(LogLevel::kNotice,
      fmt::format("Hive with Hudi 0.15 misreads `{}` in a query with a timestamp, as the partition column "
                  "`{}` is not declared last; Hudi 1.2 reads it well",
                  entry.name, first_key->name));
}

Status DescribeColumns(const EntryContent& content, const SyncSettings& settings, metastore::Table& entry) {
  ARROW_ASSIGN_OR_RAISE(const auto keys, PartitionKeys(content, settings, entry));
  ARROW_ASSIGN_OR_RAISE(const auto comments, Comments(content, settings));
  const Layout layout = LayOut(content, settings, keys);
  const size_t first_key = layout.columns.size() - layout.keys;
  std::vector<metastore::Column> before = entry.storage.columns;
  std::ranges::copy(entry.partition_keys, std::back_inserter(before));

  std::vector<metastore::Column> after;
  for (const Column& column : layout.columns) {
    metastore::Column described{absl::AsciiStrToLower(column.name), HiveType(column.type, settings.timestamps)};
    if (const auto comment = comments.find(column.name); comment != comments.end()) {
      described.comment = FitComment(comment->second);
    }
    if (const auto old = std::ranges::find(before, described.name, &metastore::Column::name); old != before.end()) {
      // A metastore changes no partition key, and no timestamp to a number or back.
      const auto fits = [&](bool timestamps) {
        return absl::EqualsIgnoreCase(old->type, HiveType(column.type, timestamps));
      };
      const bool is_key = after.size() >= first_key;
      if (is_key || fits(true) || fits(false)) described.type = old->type;
      if (is_key || described.comment.empty()) described.comment = old->comment;
    }
    after.push_back(std::move(described));
  }
  const auto split = after.begin() + static_cast<ptrdiff_t>(first_key);
  entry.storage.columns.assign(after.begin(), split);
  entry.partition_keys.assign(split, after.end());
  if (after != before && entry.name == settings.table) NoticeReaderFault(content, entry);
  if (settings.spark_properties && (after != before || !entry.parameters.contains(kSparkProvider))) {
    entry.parameters[kSparkProvider] = "hudi";
    if (!settings.spark_version.empty()) entry.parameters["spark.sql.create.version"] = settings.spark_version;
    SetSparkSchema(layout, after, settings.spark_part_bytes, entry.parameters);
  }
  return Status::OK();
}

// Spark's INSERT takes these from the entry and not from the table. Without them it refuses, or doubles keys.
void SetSparkOptions(const EntryContent& content, metastore::Table& entry) {
  const hudi::TableConfig& config = content.table.config();
  const auto list = [&](const std::vector<std::string>& fields) {
    const auto exists = [&](const std::string& name) { return FindColumn(content.schema.columns(), name).has_value(); };
    return std::ranges::all_of(fields, exists) ? absl::StrJoin(fields, ",") : "";
  };
  const metastore::Parameters options = {{"type", content.table.merge_on_read() ? "mor" : "cow"},
                                         {"primaryKey", list(config.record_key_fields)},
                                         {"preCombineField", list(config.ordering_fields)}};
  // Flink puts them among the serde's, and looks for them among the table's in an entry that it has not made.
  metastore::Parameters& parameters =
      entry.parameters.contains("connector") ? entry.storage.serde_parameters : entry.parameters;
  if (config.ordering_fields.empty()) parameters.erase("orderingFields");  // Hudi 1.x's name for it
  for (const auto& [key, value] : options) {
    if (value.empty()) {
      parameters.erase(key);
    } else {
      parameters[key] = value;
    }
  }
}

}  // namespace

metastore::Table NewEntry(std::string database, std::string name, bool managed) {
  metastore::Table entry{.database = std::move(database),
                         .name = std::move(name),
                         .type = std::string(managed ? metastore::kManagedTable : metastore::kExternalTable)};
  if (!managed) entry.parameters["EXTERNAL"] = "TRUE";
  return entry;
}

bool IsHudiEntry(const metastore::Table& entry) {
  return Is(entry.parameters, kSparkProvider, "hudi") || Is(entry.parameters, "connector", "hudi") ||
         entry.storage.input_format.starts_with("org.apache.hudi.");
}

bool IsReadOptimized(const metastore::Table& entry) {
  return entry.storage.input_format == kInputFormat && Is(entry.storage.serde_parameters, kReadOptimizedKey, "true");
}

bool OwnsFolder(const metastore::Table& entry) {
  return entry.type == metastore::kManagedTable || Is(entry.parameters, "external.table.purge", "true");
}

Status Describe(const EntryContent& content, const SyncSettings& settings, metastore::Table& entry) {
  ARROW_RETURN_NOT_OK(DescribeColumns(content, settings, entry));
  metastore::StorageDescriptor& storage = entry.storage;
  const std::string location = LocationUri(content.table.storage().location());
  for (std::string* place : {&storage.location, &storage.serde_parameters["path"]}) {
    if (!SameLocation(*place, location)) *place = location;
  }
  storage.input_format = content.table.merge_on_read() && !content.read_optimized ? kRealTimeInputFormat : kInputFormat;
  storage.output_format = kOutputFormat;
  storage.serde = kSerde;
  storage.serde_parameters.emplace("serialization.format", "1");
  storage.serde_parameters[kReadOptimizedKey] = content.read_optimized ? "true" : "false";
  if (settings.spark_properties) SetSparkOptions(content, entry);
  for (const auto& [key, value] : settings.serde_properties) storage.serde_parameters[key] = value;
  for (const auto& [key, value] : settings.table_properties) entry.parameters[key] = value;
  return Status::OK();
}

}  // namespace aglet::hive
