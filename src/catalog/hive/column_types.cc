#include "catalog/hive/column_types.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <utility>
#include <vector>

namespace aglet::hive {
namespace {

using Json = nlohmann::ordered_json;

Json SparkType(const SqlType& type) {
  const auto child = [&](size_t i) -> const SqlType& { return type.children[i].type; };
  if (type.kind == TypeKind::kArray) {
    return {{"type", "array"}, {"elementType", SparkType(child(0))}, {"containsNull", child(0).nullable}};
  }
  if (type.kind == TypeKind::kMap) {
    return {{"type", "map"},
            {"keyType", SparkType(child(0))},
            {"valueType", SparkType(child(1))},
            {"valueContainsNull", child(1).nullable}};
  }
  if (type.kind == TypeKind::kRow) {
    Json fields = Json::array();
    for (const Column& field : type.children) fields.push_back(SparkField(field, ""));
    return {{"type", "struct"}, {"fields", std::move(fields)}};
  }
  // Avro's local-timestamp, which Flink takes for an instant.
  if (type.kind == TypeKind::kTimestampLtz) return "timestamp_ntz";
  const std::string name = HiveType(type, true);
  if (name == "int") return "integer";
  return name == "bigint" ? "long" : name;
}

}  // namespace

std::string HiveType(const SqlType& type, bool timestamps) {
  const auto child = [&](size_t i) { return HiveType(type.children[i].type, timestamps); };
  switch (type.kind) {
    case TypeKind::kBoolean: return "boolean";
    case TypeKind::kInt: return "int";
    case TypeKind::kBigInt: return "bigint";
    case TypeKind::kFloat: return "float";
    case TypeKind::kDouble: return "double";
    case TypeKind::kDecimal: return fmt::format("decimal({},{})", type.precision, type.scale);
    case TypeKind::kBinary:
    case TypeKind::kVarbinary: return "binary";
    case TypeKind::kDate: return "date";
    case TypeKind::kTime: return type.precision <= 3 ? "int" : "bigint";
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampLtz: return timestamps ? "timestamp" : "bigint";
    case TypeKind::kArray: return fmt::format("array<{}>", child(0));
    case TypeKind::kMap: return fmt::format("map<{},{}>", child(0), child(1));
    case TypeKind::kRow: {
      std::vector<std::string> fields;
      fields.reserve(type.children.size());
      for (size_t i = 0; i < type.children.size(); ++i) {
        fields.push_back(absl::AsciiStrToLower(type.children[i].name) + ":" + child(i));
      }
      return fmt::format("struct<{}>", absl::StrJoin(fields, ","));
    }
    default: return "string";
  }
}

Json SparkField(const Column& column, const std::string& comment) {
  return {{"name", column.name},
          {"type", SparkType(column.type)},
          {"nullable", column.type.nullable},
          {"metadata", comment.empty() ? Json::object() : Json{{"comment", comment}}}};
}

}  // namespace aglet::hive
