#include "hudi/format/schema.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <arrow/type.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "hudi/format/avro_type.h"

namespace aglet::hudi {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::array<std::string_view, 4> kOperationNames = {"I", "-U", "U", "D"};

// Flink's name up to Hudi 0.13, which ignores the table's own. Spark adopts whichever name a table has.
constexpr std::string_view kRecordName = "record";

bool IsText(const SqlType& type) { return type.kind == TypeKind::kChar || type.kind == TypeKind::kVarchar; }
bool IsBytes(const SqlType& type) { return type.kind == TypeKind::kBinary || type.kind == TypeKind::kVarbinary; }
bool IsTimestamp(const SqlType& type) {
  return type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampLtz;
}

// A number may widen to one of a higher rank. 0 for anything else.
int NumberRank(const SqlType& type) {
  switch (type.kind) {
    case TypeKind::kTinyInt:
    case TypeKind::kSmallInt:
    case TypeKind::kInt: return 1;
    case TypeKind::kBigInt: return 2;
    case TypeKind::kFloat: return 3;
    case TypeKind::kDouble: return 4;
    default: return 0;
  }
}

bool IsAvroName(std::string_view name) {
  const auto fits = [](char c) { return absl::ascii_isalnum(c) || c == '_'; };
  return !name.empty() && !absl::ascii_isdigit(name[0]) && std::ranges::all_of(name, fits);
}

// `path` is the full Avro name that a record here would have: "record.column.field".
Result<Json> ToAvro(const SqlType& type, const std::string& path);

Status AppendField(const Column& column, const std::string& record_path, Json& fields) {
  const std::string context = "column `" + column.name + "`";
  if (!IsAvroName(column.name)) {
    return Status::Invalid(context, ": Hudi's names have only ASCII letters, digits and _, and no digit first");
  }
  for (const Json& field : fields) {
    const auto& name = field["name"].get_ref<const std::string&>();
    if (absl::EqualsIgnoreCase(name, column.name)) {
      return Status::Invalid(context, ": Spark and Hive could not tell it from `", name, "`");
    }
  }
  ARROW_ASSIGN_OR_RAISE(Json type, Annotate(ToAvro(column.type, record_path + "." + column.name), context));
  Json field = {{"name", column.name}, {"type", std::move(type)}};
  if (column.type.nullable) field["default"] = nullptr;
  fields.push_back(std::move(field));
  return Status::OK();
}

Result<Json> RecordToAvro(std::span<const Column> columns, const std::string& path) {
  if (columns.empty()) return Status::Invalid("Parquet cannot store a row with no fields");
  const size_t dot = path.rfind('.');
  Json record = {{"type", "record"}, {"name", path.substr(dot + 1)}};
  if (dot != std::string::npos) record["namespace"] = path.substr(0, dot);
  Json& fields = record["fields"] = Json::array();
  for (const Column& column : columns) ARROW_RETURN_NOT_OK(AppendField(column, path, fields));
  return record;
}

Result<Json> ValueToAvro(const SqlType& type, const std::string& path) {
  const auto logical = [](const char* base, const std::string& name) {
    return Json{{"type", base}, {"logicalType", name}};
  };
  switch (type.kind) {
    case TypeKind::kBoolean: return Json("boolean");
    case TypeKind::kTinyInt:
    case TypeKind::kSmallInt:
    case TypeKind::kInt: return Json("int");
    case TypeKind::kBigInt: return Json("long");
    case TypeKind::kFloat: return Json("float");
    case TypeKind::kDouble: return Json("double");
    case TypeKind::kChar:
    case TypeKind::kVarchar: return Json("string");
    case TypeKind::kBinary:
    case TypeKind::kVarbinary: return Json("bytes");
    case TypeKind::kDate: return logical("int", "date");
    case TypeKind::kTime: return logical("int", "time-millis");
    case TypeKind::kDecimal:
      return Json{{"type", "fixed"},          {"name", "fixed"},
                  {"namespace", path},        {"size", arrow::DecimalType::DecimalSize(type.precision)},
                  {"logicalType", "decimal"}, {"precision", type.precision},
                  {"scale", type.scale}};
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampLtz: {
      if (type.precision > 6) {
        return Status::NotImplemented("Hudi cannot store ", type.ToString(), "; the most it keeps is 6 digits");
      }
      // Flink would make TIMESTAMP_LTZ a local-timestamp, which Spark misreads or fails on. It reads this form too.
      return logical("long", type.precision <= 3 ? "timestamp-millis" : "timestamp-micros");
    }
    case TypeKind::kArray: {
      ARROW_ASSIGN_OR_RAISE(Json items, ToAvro(type.children[0].type, path));
      return Json{{"type", "array"}, {"items", std::move(items)}};
    }
    case TypeKind::kMultiset:
    case TypeKind::kMap: {
      if (!IsText(type.children[0].type)) {
        return Status::NotImplemented("Hudi cannot store ", type.ToString(), "; a map's keys must be text");
      }
      ARROW_ASSIGN_OR_RAISE(Json values, ToAvro(type.children[1].type, path));
      return Json{{"type", "map"}, {"values", std::move(values)}};
    }
    case TypeKind::kRow: return RecordToAvro(type.children, path);
    default: return Status::NotImplemented("Hudi cannot store the type ", type.ToString());
  }
}

Result<Json> ToAvro(const SqlType& type, const std::string& path) {
  ARROW_ASSIGN_OR_RAISE(Json value, ValueToAvro(type, path));
  if (!type.nullable) return value;
  return Json::array({"null", std::move(value)});
}

enum class Fit { kStoredHolds, kDeclaredIsWider, kNeither };

// For types that are not nested.
Fit CompareTypes(const SqlType& stored, const SqlType& declared) {
  const auto is_number = [](const SqlType& type) { return NumberRank(type) > 0 || type.kind == TypeKind::kDecimal; };
  if (NumberRank(stored) > 0 && NumberRank(declared) > 0) {
    return NumberRank(declared) > NumberRank(stored) ? Fit::kDeclaredIsWider : Fit::kStoredHolds;
  }
  if (stored.kind == TypeKind::kDecimal && declared.kind == TypeKind::kDecimal) {
    const auto holds = [](const SqlType& a, const SqlType& b) {
      return a.scale >= b.scale && a.precision - a.scale >= b.precision - b.scale;
    };
    if (holds(stored, declared)) return Fit::kStoredHolds;
    return holds(declared, stored) ? Fit::kDeclaredIsWider : Fit::kNeither;
  }
  if (is_number(stored) && IsText(declared)) return Fit::kDeclaredIsWider;
  const bool holds = stored.kind == declared.kind || (IsText(stored) && is_number(declared)) ||
                     ((IsText(stored) || IsBytes(stored)) && (IsText(declared) || IsBytes(declared))) ||
                     (IsTimestamp(stored) && IsTimestamp(declared));
  return holds ? Fit::kStoredHolds : Fit::kNeither;
}

// These edit the stored JSON in place, which keeps its docs, defaults and properties. They throw where a type that
// must change is only a reference to another column's.
Status EvolveType(const AvroType& stored, const SqlType& declared, const std::string& path, Json& json);

Status EvolveRecord(const AvroType& stored, std::span<const Column> declared, const std::string& path, Json& json) {
  for (Column column : declared) {
    if (const std::optional<int> index = FindColumn(stored.sql.children, column.name)) {
      Json& type = json.at("fields").at(*index).at("type");
      ARROW_RETURN_NOT_OK(Annotate(EvolveType(stored.children[*index], column.type, path + "." + column.name, type),
                                   "column `" + column.name + "`"));
    } else {
      column.type.nullable = true;
      ARROW_RETURN_NOT_OK(AppendField(column, path, json.at("fields")));
    }
  }
  return Status::OK();
}

Status EvolveType(const AvroType& stored, const SqlType& declared, const std::string& path, Json& json) {
  if (stored.sql.ToArrow()->Equals(declared.ToArrow())) return Status::OK();
  Json& value = stored.value_branch >= 0 ? json.at(stored.value_branch) : json;
  if (stored.sql.kind == declared.kind) {
    if (declared.kind == TypeKind::kRow) return EvolveRecord(stored, declared.children, path, value);
    if (declared.kind == TypeKind::kArray) {
      return EvolveType(stored.children[0], declared.children[0].type, path, value.at("items"));
    }
    if (declared.kind == TypeKind::kMap && IsText(declared.children[0].type)) {
      return EvolveType(stored.children[1], declared.children[1].type, path, value.at("values"));
    }
  }
  const Fit fit = declared.children.empty() ? CompareTypes(stored.sql, declared) : Fit::kNeither;
  if (fit == Fit::kNeither) {
    return Status::Invalid("it is declared as ", declared.ToString(), ", but the table stores ", stored.sql.ToString());
  }
  if (fit == Fit::kDeclaredIsWider) {
    ARROW_ASSIGN_OR_RAISE(value, ValueToAvro(declared, path));
  }
  return Status::OK();
}

Status RefuseMetaColumns(std::span<const Column> columns) {
  for (const Column& column : columns) {
    if (IsMetaColumn(column.name)) return Status::Invalid("column `", column.name, "`: Hudi writes this one itself");
  }
  return Status::OK();
}

}  // namespace

bool IsMetaColumn(std::string_view name) { return std::ranges::find(kMetaColumns, name) != kMetaColumns.end(); }

std::string_view OperationName(RowKind kind) { return kOperationNames[static_cast<size_t>(kind)]; }

std::optional<RowKind> ParseOperation(std::string_view name) {
  const auto* found = std::ranges::find(kOperationNames, name);
  if (found == kOperationNames.end()) return std::nullopt;
  return static_cast<RowKind>(found - kOperationNames.begin());
}

Result<TableSchemaPtr> TableSchema::FromColumns(std::span<const Column> columns, bool has_operation) {
  ARROW_RETURN_NOT_OK(RefuseMetaColumns(columns));
  ARROW_ASSIGN_OR_RAISE(const Json record, RecordToAvro(columns, std::string(kRecordName)));
  return FromAvro(record.dump(), has_operation);
}

Result<TableSchemaPtr> TableSchema::FromAvro(std::string_view text, bool has_operation) {
  ARROW_ASSIGN_OR_RAISE(Json record, ParseSchemaJson(text));
  ARROW_ASSIGN_OR_RAISE(AvroType type, ParseAvroType(record));
  std::shared_ptr<TableSchema> schema(new TableSchema);
  schema->has_operation_ = has_operation || FindColumn(type.sql.children, kOperationColumn);

  const auto is_meta = [](const Json& field) { return IsMetaColumn(field["name"].get_ref<const std::string&>()); };
  auto& fields = record["fields"].get_ref<Json::array_t&>();
  if (std::erase_if(fields, is_meta) > 0) {
    ARROW_ASSIGN_OR_RAISE(type, ParseAvroType(record));
    schema->avro_ = record.dump();
  } else {
    schema->avro_ = text;
  }
  schema->columns_ = type.sql.children;
  schema->arrow_ = ToArrowSchema(schema->columns_);
  schema->avro_type_ = std::make_shared<AvroType>(std::move(type));

  arrow::FieldVector stored = schema->arrow_->fields();
  for (int i = 0; i < schema->meta_column_count(); ++i) {
    const std::string name(kMetaColumns[i]);
    const Json field = {{"name", name}, {"type", Json::array({"null", "string"})}, {"doc", ""}, {"default", nullptr}};
    fields.insert(fields.begin() + i, field);
    stored.insert(stored.begin() + i, arrow::field(name, arrow::utf8()));
  }
  schema->stored_avro_ = record.dump();
  schema->stored_arrow_ = arrow::schema(std::move(stored));
  return schema;
}

Result<TableSchemaPtr> TableSchema::Evolve(std::span<const Column> declared) const {
  ARROW_RETURN_NOT_OK(RefuseMetaColumns(declared));
  ARROW_ASSIGN_OR_RAISE(const Json stored, ParseSchemaJson(avro_));
  Json evolved = stored;
  try {
    std::string path = stored.at("name");
    if (const std::string space = stored.value("namespace", ""); !space.empty()) path = space + "." + path;
    ARROW_RETURN_NOT_OK(EvolveRecord(*avro_type_, declared, path, evolved));
  } catch (const Json::exception&) {
    return Status::NotImplemented("a column cannot change while it shares its named Avro type with another");
  }
  return FromAvro(evolved == stored ? avro_ : evolved.dump(), has_operation_);
}

}  // namespace aglet::hudi
