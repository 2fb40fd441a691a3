#include "hudi/format/avro_type.h"

#include <arrow/type.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <set>
#include <utility>

namespace aglet::hudi {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kMaxJsonDepth = 200;
// A nullable type counts twice towards these: once for its union.
constexpr int kMaxTypeDepth = 50;
constexpr int kMaxTypes = 100'000;

struct Spelling {
  std::string_view name;
  AvroKind kind;
  TypeKind sql;
  int32_t precision = 0;
};

constexpr Spelling kTypes[] = {
    {"boolean", AvroKind::kBoolean, TypeKind::kBoolean},
    {"int", AvroKind::kInt, TypeKind::kInt},
    {"long", AvroKind::kLong, TypeKind::kBigInt},
    {"float", AvroKind::kFloat, TypeKind::kFloat},
    {"double", AvroKind::kDouble, TypeKind::kDouble},
    {"bytes", AvroKind::kBytes, TypeKind::kVarbinary, SqlType::kUnlimited},
    {"string", AvroKind::kString, TypeKind::kVarchar, SqlType::kUnlimited},
    {"fixed", AvroKind::kFixed, TypeKind::kVarbinary},
    {"enum", AvroKind::kEnum, TypeKind::kVarchar, SqlType::kUnlimited},
    {"array", AvroKind::kArray, TypeKind::kArray},
    {"map", AvroKind::kMap, TypeKind::kMap},
    {"record", AvroKind::kRecord, TypeKind::kRow},
};

constexpr Spelling kLogicalTypes[] = {
    {"date", AvroKind::kInt, TypeKind::kDate},
    {"time-millis", AvroKind::kInt, TypeKind::kTime, 3},
    {"time-micros", AvroKind::kLong, TypeKind::kTime, 6},
    {"timestamp-millis", AvroKind::kLong, TypeKind::kTimestamp, 3},
    {"timestamp-micros", AvroKind::kLong, TypeKind::kTimestamp, 6},
    // Flink has the two kinds of timestamp the other way round from Avro's specification.
    {"local-timestamp-millis", AvroKind::kLong, TypeKind::kTimestampLtz, 3},
    {"local-timestamp-micros", AvroKind::kLong, TypeKind::kTimestampLtz, 6},
    {"decimal", AvroKind::kBytes, TypeKind::kDecimal},
    {"decimal", AvroKind::kFixed, TypeKind::kDecimal},
};

// Throws nlohmann's exceptions where the JSON has the wrong shape.
class Parser {
 public:
  Result<AvroType> Parse(const Json& json, const std::string& space, int depth) {
    if (depth > kMaxTypeDepth) return Status::Invalid("the type is nested more than ", kMaxTypeDepth / 2 - 1, " deep");
    if (++types_ > kMaxTypes) return Status::Invalid("the table's types have more than ", kMaxTypes / 2, " parts");
    if (json.is_array()) return ParseUnion(json, space, depth);
    const Json& tag = json.is_object() ? json.at("type") : json;
    if (!tag.is_string()) return Parse(tag, space, depth + 1);

    const auto& name = tag.get_ref<const std::string&>();
    const auto* spelling = std::ranges::find(kTypes, name, &Spelling::name);
    if (spelling == std::end(kTypes) || (!json.is_object() && spelling->kind > AvroKind::kString)) {
      auto found = named_.find(FullName(space, name));
      if (found == named_.end()) found = named_.find(name);
      if (found == named_.end()) return Status::NotImplemented("the Avro type '", name, "' is not supported");
      return Parse(*found->second, SpaceOf(found->first), depth + 1);
    }

    AvroType type{.kind = spelling->kind,
                  .sql = {.kind = spelling->sql, .precision = spelling->precision, .nullable = false}};
    if (!json.is_object()) return type;
    ARROW_RETURN_NOT_OK(ParseParts(json, space, depth, type));
    ARROW_RETURN_NOT_OK(ParseLogicalType(json, type));
    return type;
  }

 private:
  static std::string FullName(const std::string& space, const std::string& name) {
    return space.empty() || name.find('.') != std::string::npos ? name : space + "." + name;
  }

  static std::string SpaceOf(const std::string& full_name) {
    const size_t dot = full_name.rfind('.');
    return dot == std::string::npos ? "" : full_name.substr(0, dot);
  }

  Result<AvroType> ParseUnion(const Json& json, const std::string& space, int depth) {
    const auto nulls = std::ranges::count(json, Json("null"));
    if (nulls > 1 || std::ssize(json) != nulls + 1) {
      return Status::NotImplemented("an Avro union must have one type besides null");
    }
    const int branch = json[0] == "null" ? 1 : 0;
    ARROW_ASSIGN_OR_RAISE(AvroType type, Parse(json[branch], space, depth + 1));
    if (type.value_branch >= 0) return Status::Invalid("an Avro union holds another");
    type.value_branch = branch;
    type.null_branch = nulls == 1 ? 1 - branch : -1;
    type.sql.nullable = type.nullable();
    return type;
  }

  Status AddChild(const std::string& name, const Json& json, const std::string& space, int depth, AvroType& parent) {
    ARROW_ASSIGN_OR_RAISE(AvroType child, Parse(json, space, depth + 1));
    child.name = name;
    parent.sql.children.push_back({name, child.sql});
    parent.children.push_back(std::move(child));
    return Status::OK();
  }

  Status ParseParts(const Json& json, const std::string& space, int depth, AvroType& type) {
    if (type.kind == AvroKind::kArray) return AddChild("element", json.at("items"), space, depth, type);
    if (type.kind == AvroKind::kMap) {
      ARROW_RETURN_NOT_OK(AddChild("key", "string", space, depth, type));
      return AddChild("value", json.at("values"), space, depth, type);
    }
    if (type.kind <= AvroKind::kString) return Status::OK();

    const bool has_space = json.contains("namespace") && json["namespace"].is_string();
    const std::string full_name = FullName(has_space ? json["namespace"].get<std::string>() : space, json.at("name"));
    if (type.kind == AvroKind::kEnum) {
      json.at("symbols").get_to(type.symbols);
    } else if (type.kind == AvroKind::kFixed) {
      type.sql.precision = type.size = json.at("size");
      if (type.size <= 0) return Status::Invalid("an Avro fixed has no size");
    } else {
      std::set<std::string> names;
      for (const Json& field : json.at("fields")) {
        const std::string name = field.at("name");
        if (!names.insert(name).second) return Status::Invalid("column `", name, "` appears twice");
        const Status added = AddChild(name, field.at("type"), SpaceOf(full_name), depth, type);
        if (!added.ok()) return depth == 0 ? Annotate(added, "column `" + name + "`") : added;
      }
    }
    named_.emplace(full_name, &json);  // only now, so that a type cannot hold itself
    return Status::OK();
  }

  // Avro says to ignore a logical type that is unknown or does not fit.
  static Status ParseLogicalType(const Json& json, AvroType& type) {
    const std::string name = json.value("logicalType", "");
    for (const Spelling& logical : kLogicalTypes) {
      if (logical.name != name || logical.kind != type.kind) continue;
      type.sql.kind = logical.sql;
      type.sql.precision = logical.precision;
    }
    if (type.sql.kind != TypeKind::kDecimal) return Status::OK();
    SqlType& sql = type.sql;
    sql.precision = json.at("precision");
    sql.scale = json.value("scale", 0);
    if (sql.precision < 1 || sql.precision > 38 || sql.scale < 0 || sql.scale > sql.precision ||
        (type.kind == AvroKind::kFixed &&
         (type.size > 16 || type.size < arrow::DecimalType::DecimalSize(sql.precision)))) {
      return Status::NotImplemented("this Avro form of ", sql.ToString(), " is not supported");
    }
    return Status::OK();
  }

  std::map<std::string, const Json*> named_;
  int types_ = 0;
};

}  // namespace

Result<Json> ParseSchemaJson(std::string_view text) {
  bool too_deep = false;
  const auto keep = [&](int depth, Json::parse_event_t, Json&) {
    too_deep |= depth > kMaxJsonDepth;
    return !too_deep;
  };
  Json json = Json::parse(text, keep, /*allow_exceptions=*/false);
  if (too_deep) return Status::Invalid("the Avro schema is nested too deeply");
  if (!json.is_object()) return Status::Invalid("the Avro schema is not a JSON object");
  return json;
}

Result<AvroType> ParseAvroType(const Json& schema) {
  try {
    if (schema.at("type") != "record" || !schema.at("fields").is_array()) {
      return Status::Invalid("the Avro schema is not a record");
    }
    return Parser().Parse(schema, "", 0);
  } catch (const Json::exception& error) {
    return Status::Invalid("the Avro schema is malformed: ", error.what());
  }
}

Result<AvroType> ParseAvroSchema(std::string_view text) {
  ARROW_ASSIGN_OR_RAISE(const Json json, ParseSchemaJson(text));
  return ParseAvroType(json);
}

}  // namespace aglet::hudi
