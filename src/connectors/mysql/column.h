// MySQL's column types, for the snapshot and the binlog alike.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/types.h"

namespace aglet::mysql {

// How the protocol and the binlog name a type.
enum class TypeCode : uint8_t {
  kTiny = 1,
  kShort = 2,
  kLong = 3,
  kFloat = 4,
  kDouble = 5,
  kNull = 6,
  kOldTimestamp = 7,  // the three "old" ones are also what result sets use
  kLongLong = 8,
  kInt24 = 9,
  kDate = 10,
  kOldTime = 11,
  kOldDateTime = 12,
  kYear = 13,
  kVarchar = 15,
  kBit = 16,
  kTimestamp = 17,
  kDateTime = 18,
  kTime = 19,
  kCompressedBlob = 140,  // these two are MariaDB's
  kCompressedVarchar = 141,
  kVector = 242,
  kJson = 245,
  kDecimal = 246,
  kEnum = 247,
  kSet = 248,
  kBlob = 252,
  kResultVarchar = 253,
  kString = 254,
  kGeometry = 255,
};

enum class Family {
  kOther,  // can be skipped, but not read
  kInteger,
  kReal,
  kDecimal,
  kBit,
  kText,
  kBinary,
  kEnum,
  kSet,
  kDate,
  kTime,
  kDateTime,
  kTimestamp,
  kJson,
  kGeometry,
  kVector,
  kUuid,
  kAddress,  // INET4 and INET6
};

// Ends the type of an ENUM or SET whose real labels the server would not tell.
constexpr std::string_view kUnknownLabels = " /* unknown labels */";

struct MysqlColumn {
  std::string name;
  std::string type;       // as SHOW COLUMNS spells it: "decimal(12,2) unsigned"
  std::string collation;  // empty unless it holds text
  bool nullable = true;

  Family family = Family::kOther;
  TypeCode binlog_code = TypeCode::kNull;
  bool is_unsigned = false;
  int precision = 0;  // the numbers in the type's brackets
  int scale = 0;
  size_t padded_bytes = 0;          // n for BINARY(n) and its like, whose trailing zeros the binlog leaves out
  std::vector<std::string> labels;  // of an ENUM or SET

  bool has_labels() const { return family == Family::kEnum || family == Family::kSet; }
  std::string_view charset() const { return std::string_view(collation).substr(0, collation.find('_')); }
};

MysqlColumn ParseColumn(std::string name, std::string type, std::string collation, bool nullable);

// As it stands in such a type, in quotes.
std::string QuoteLabel(std::string_view label);
// Whether the character set has those above U+FFFF, such as emoji.
bool HasAllPlanes(std::string_view charset);

// Fails if `declared` is no type for the column's values. Where only some would fit, each is checked as it is read.
Status CheckDeclaredType(const MysqlColumn& column, const SqlType& declared);

// A type that Hudi can store and that holds all the column's values: Flink CDC's, if that does. It is nullable even if
// the column is not, since a zero date is read as NULL.
Result<SqlType> NaturalType(const MysqlColumn& column);

}  // namespace aglet::mysql
