#include "connectors/mysql/column.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include <absl/strings/str_replace.h>
#include <algorithm>
#include <initializer_list>
#include <utility>

#include "base/decimal_digits.h"

namespace aglet::mysql {
namespace {

struct MysqlType {
  std::string_view name;
  Family family;
  TypeCode binlog_code;
  size_t padded_bytes = 0;
};

constexpr MysqlType kTypes[] = {{"tinyint", Family::kInteger, TypeCode::kTiny},
                                {"smallint", Family::kInteger, TypeCode::kShort},
                                {"mediumint", Family::kInteger, TypeCode::kInt24},
                                {"int", Family::kInteger, TypeCode::kLong},
                                {"bigint", Family::kInteger, TypeCode::kLongLong},
                                {"year", Family::kInteger, TypeCode::kYear},
                                {"float", Family::kReal, TypeCode::kFloat},
                                {"double", Family::kReal, TypeCode::kDouble},
                                {"decimal", Family::kDecimal, TypeCode::kDecimal},
                                {"bit", Family::kBit, TypeCode::kBit},
                                {"char", Family::kText, TypeCode::kString},
                                {"varchar", Family::kText, TypeCode::kVarchar},
                                {"tinytext", Family::kText, TypeCode::kBlob},
                                {"text", Family::kText, TypeCode::kBlob},
                                {"mediumtext", Family::kText, TypeCode::kBlob},
                                {"longtext", Family::kText, TypeCode::kBlob},
                                {"binary", Family::kBinary, TypeCode::kString},
                                {"varbinary", Family::kBinary, TypeCode::kVarchar},
                                {"tinyblob", Family::kBinary, TypeCode::kBlob},
                                {"blob", Family::kBinary, TypeCode::kBlob},
                                {"mediumblob", Family::kBinary, TypeCode::kBlob},
                                {"longblob", Family::kBinary, TypeCode::kBlob},
                                {"enum", Family::kEnum, TypeCode::kEnum},
                                {"set", Family::kSet, TypeCode::kSet},
                                {"date", Family::kDate, TypeCode::kDate},
                                {"time", Family::kTime, TypeCode::kTime},
                                {"datetime", Family::kDateTime, TypeCode::kDateTime},
                                {"timestamp", Family::kTimestamp, TypeCode::kTimestamp},
                                {"json", Family::kJson, TypeCode::kJson},
                                {"geometry", Family::kGeometry, TypeCode::kGeometry},
                                {"point", Family::kGeometry, TypeCode::kGeometry},
                                {"linestring", Family::kGeometry, TypeCode::kGeometry},
                                {"polygon", Family::kGeometry, TypeCode::kGeometry},
                                {"multipoint", Family::kGeometry, TypeCode::kGeometry},
                                {"multilinestring", Family::kGeometry, TypeCode::kGeometry},
                                {"multipolygon", Family::kGeometry, TypeCode::kGeometry},
                                {"geomcollection", Family::kGeometry, TypeCode::kGeometry},
                                {"geometrycollection", Family::kGeometry, TypeCode::kGeometry},
                                {"vector", Family::kVector, TypeCode::kVector},
                                {"uuid", Family::kUuid, TypeCode::kString, 16},
                                {"inet4", Family::kAddress, TypeCode::kString, 4},
                                {"inet6", Family::kAddress, TypeCode::kString, 16}};

char Unescape(char letter) {
  switch (letter) {
    case '0': return '\0';
    case 'n': return '\n';
    case 'r': return '\r';
    default: return letter;
  }
}

// From "enum('a','it''s')".
std::vector<std::string> ParseLabels(std::string_view type) {
  std::vector<std::string> labels;
  for (size_t i = type.find('\''); i < type.size(); i = type.find('\'', i + 1)) {
    std::string& label = labels.emplace_back();
    for (++i; i + 1 < type.size() && (type[i] != '\'' || type[i + 1] == '\''); ++i) {
      label += type[i] == '\'' || type[i] == '\\' ? Unescape(type[++i]) : type[i];
    }
  }
  return labels;
}

// From "decimal(12,2) unsigned". What is left out keeps its value.
void ParseSize(std::string_view type, int& precision, int& scale) {
  const size_t open = type.find('(');
  if (open == std::string_view::npos) return;
  const std::pair<std::string_view, std::string_view> numbers =
      absl::StrSplit(type.substr(open + 1, type.find(')') - open - 1), ',');
  if (uint32_t number = 0; absl::SimpleAtoi(numbers.first, &number)) precision = std::min<uint32_t>(number, INT32_MAX);
  if (uint32_t number = 0; absl::SimpleAtoi(numbers.second, &number)) scale = std::min<uint32_t>(number, precision);
}

bool CanHold(Family family, const SqlType& declared) {
  using enum TypeKind;
  const auto is = [&](std::initializer_list<TypeKind> kinds) { return std::ranges::count(kinds, declared.kind) > 0; };
  const auto is_array_of = [&](TypeKind one, TypeKind other) {
    return is({kArray}) && (declared.children[0].type.kind == one || declared.children[0].type.kind == other);
  };
  const bool integer = is({kTinyInt, kSmallInt, kInt, kBigInt});
  const bool text = is({kChar, kVarchar});
  const bool bytes = is({kBinary, kVarbinary});
  switch (family) {
    case Family::kInteger: return integer || text || is({kBoolean, kDecimal, kDouble});
    case Family::kDecimal: return integer || text || is({kDecimal, kDouble});
    case Family::kReal: return text || is({kFloat, kDouble});
    case Family::kBit: return integer || bytes || is({kBoolean, kDecimal});
    case Family::kText:
    case Family::kJson:
    case Family::kEnum: return text;
    case Family::kSet: return text || is_array_of(kChar, kVarchar);
    case Family::kBinary: return bytes;
    case Family::kGeometry:
    case Family::kUuid:
    case Family::kAddress: return text || bytes;
    case Family::kVector: return bytes || is_array_of(kFloat, kDouble);
    case Family::kDate: return text || is({kDate, kTimestamp});
    case Family::kTime: return text || is({kTime});
    case Family::kDateTime:
    case Family::kTimestamp: return text || is({kTimestamp, kTimestampLtz});
    case Family::kOther: break;
  }
  return false;
}

SqlType NaturalInteger(const MysqlColumn& column) {
  using enum TypeKind;
  switch (column.binlog_code) {
    case TypeCode::kTiny: return {column.is_unsigned ? kSmallInt : kTinyInt};
    case TypeCode::kShort: return {column.is_unsigned ? kInt : kSmallInt};
    case TypeCode::kLong: return {column.is_unsigned ? kBigInt : kInt};
    case TypeCode::kLongLong: return column.is_unsigned ? SqlType{kDecimal, 20} : SqlType{kBigInt};
    default: return {kInt};
  }
}

Status CheckReadable(const MysqlColumn& column) {
  if (column.family == Family::kOther) {
    return Status::NotImplemented("column `", column.name, "` has the MySQL type ", column.type,
                                  ", which Aglet does not read; leave it out of the table's declaration");
  }
  if (column.type.ends_with(kUnknownLabels)) {
    return Status::NotImplemented("column `", column.name, "` has a label that MySQL shows with '?', as it does an ",
                                  "emoji. To learn the real one, the user needs the CREATE TEMPORARY TABLES privilege");
  }
  return Status::OK();
}

}  // namespace

MysqlColumn ParseColumn(std::string name, std::string type, std::string collation, bool nullable) {
  MysqlColumn column{
      .name = std::move(name), .type = std::move(type), .collation = std::move(collation), .nullable = nullable};
  const std::string_view text = column.type;
  const std::string_view base = text.substr(0, text.find_first_of("( "));
  const auto* const known = std::ranges::find(kTypes, base, &MysqlType::name);
  if (known == std::end(kTypes)) return column;
  column.family = known->family;
  column.binlog_code = known->binlog_code;
  column.padded_bytes = known->padded_bytes;
  if (column.has_labels()) {
    column.is_unsigned = true;
    column.labels = ParseLabels(text);
    // MySQL spells a label that is not text in hexadecimal.
    if (column.collation.empty() && (absl::StrContains(text, "(x'") || absl::StrContains(text, ",x'"))) {
      column.family = Family::kOther;
    }
    return column;
  }
  column.is_unsigned = base == "year" || absl::StrContains(text, " unsigned");
  column.precision = base == "decimal" ? 10 : base == "bit" || base == "binary" ? 1 : 0;
  ParseSize(text, column.precision, column.scale);
  if (base == "binary") column.padded_bytes = std::min(column.precision, 255);
  return column;
}

std::string QuoteLabel(std::string_view label) {
  constexpr std::string_view kZero("\0", 1);
  return "'" + absl::StrReplaceAll(label, {{"'", "''"}, {"\\", "\\\\"}, {"\n", "\\n"}, {"\r", "\\r"}, {kZero, "\\0"}}) +
         "'";
}

bool HasAllPlanes(std::string_view charset) {
  return charset == "utf8mb4" || charset.starts_with("utf16") || charset == "utf32" || charset == "gb18030";
}

Status CheckDeclaredType(const MysqlColumn& column, const SqlType& declared) {
  ARROW_RETURN_NOT_OK(CheckReadable(column));
  if (CanHold(column.family, declared)) return Status::OK();
  return Status::Invalid("column `", column.name, "` is ", column.type, " in MySQL, which ", declared.ToString(),
                         " cannot hold; ", NaturalType(column)->ToString(), " can");
}

Result<SqlType> NaturalType(const MysqlColumn& column) {
  using enum TypeKind;
  ARROW_RETURN_NOT_OK(CheckReadable(column));
  SqlType text{kVarchar, SqlType::kUnlimited};
  SqlType bytes{kVarbinary, SqlType::kUnlimited};
  const auto array_of = [](const SqlType& element) {
    return SqlType{.kind = kArray, .children = {{"element", element}}};
  };
  switch (column.family) {
    case Family::kInteger: return NaturalInteger(column);
    case Family::kReal: return SqlType{column.binlog_code == TypeCode::kFloat ? kFloat : kDouble};
    case Family::kDecimal:
      return column.precision > kMaxDecimalDigits ? text : SqlType{kDecimal, column.precision, column.scale};
    case Family::kBit: return column.precision == 1 ? SqlType{kBoolean} : bytes;
    case Family::kBinary: return bytes;
    case Family::kSet: return array_of(text);
    case Family::kVector: return array_of({kFloat});
    case Family::kDate: return SqlType{kDate};
    case Family::kDateTime: return SqlType{kTimestamp, column.precision};
    case Family::kTimestamp: return SqlType{kTimestampLtz, column.precision};
    default: return text;
  }
}

}  // namespace aglet::mysql
