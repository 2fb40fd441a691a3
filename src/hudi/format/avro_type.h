// An Avro schema, parsed: the part of Avro that Hudi's tables use.
#pragma once

#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/types.h"

namespace aglet::hudi {

enum class AvroKind : uint8_t {
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kFixed,
  kEnum,
  kArray,
  kMap,
  kRecord,
};

struct AvroType {
  std::string name;  // of the field, in a record
  AvroKind kind = AvroKind::kRecord;
  // Which branches of a union hold the value and null; -1 where there is no union, or no null in it.
  int value_branch = -1;
  int null_branch = -1;
  // What it means, with its logical type. A time or timestamp has precision 3, 6 or 9.
  SqlType sql;
  int size = 0;                      // of a fixed
  std::vector<std::string> symbols;  // of an enum
  std::vector<AvroType> children;    // fields, an array's items, or a map's keys and values

  bool nullable() const { return null_branch >= 0; }
  bool is_time_micros() const { return sql.kind == TypeKind::kTime && kind == AvroKind::kLong; }
};

// Both refuse what is nested or repeated past reason.
Result<nlohmann::ordered_json> ParseSchemaJson(std::string_view text);
// The schema is a record. Recursive types and unions of several values are refused, by column.
Result<AvroType> ParseAvroType(const nlohmann::ordered_json& schema);
Result<AvroType> ParseAvroSchema(std::string_view text);

}  // namespace aglet::hudi
