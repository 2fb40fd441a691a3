#include "connectors/mysql/column.h"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>

#include <algorithm>
#include <initializer_list>
#include <utility>

namespace aglet::mysql {
namespace {

struct MysqlType {
  std::string_view name;
  Family family;
  TypeCode binlog_code;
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
                                {"date", Family::kDate, TypeCode::kDate},
                                {"time", Family::kTime, TypeCode::kTime},
                                {"datetime", Family::kDateTime, TypeCode::kDateTime},
                                {"timestamp", Family::kTimestamp, TypeCode::kTimestamp}};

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
  std::vector<std::string> labels(1);
  for (size_t i = type.find('\''); i < type.size(); i = type.find('\'', i + 1)) {
    std::string& label = labels.emplace_back();
    for (++i; i + 1 < type.size() && (type[i] != '\'' || type[i + 1] == '\''); ++i) {
      label += type[i] == '\'' || type[i] == '\\' ? Unescape(type[++i]) : type[i];
    }
  }
  return labels;
}

bool CanHold(Family family, TypeKind declared) {
  using enum TypeKind;
  const auto is = [&](std::initializer_list<TypeKind> kinds) { return std::ranges::count(kinds, declared) > 0; };
  const bool integer = is({kTinyInt, kSmallInt, kInt, kBigInt});
  const bool text = is({kChar, kVarchar});
  switch (family) {
    case Family::kInteger: return integer || text || is({kBoolean, kDecimal, kDouble});
    case Family::kDecimal: return integer || text || is({kDecimal, kDouble});
    case Family::kReal: return is({kFloat, kDouble});
    case Family::kBit: return integer || is({kBoolean, kDecimal, kBinary, kVarbinary});
    case Family::kText:
    case Family::kEnum: return text;
    case Family::kBinary: return is({kBinary, kVarbinary});
    case Family::kDate: return is({kDate, kTimestamp});
    case Family::kTime: return is({kTime});
    case Family::kDateTime:
    case Family::kTimestamp: return is({kTimestamp, kTimestampLtz});
    case Family::kOther: break;
  }
  return false;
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
  column.is_unsigned = base == "year" || base == "enum" || absl::StrContains(text, " unsigned");
  if (base == "enum") column.labels = ParseLabels(text);
  if (base == "binary" && !absl::SimpleAtoi(text.substr(7, text.find(')') - 7), &column.padded_bytes)) {
    column.family = Family::kOther;
  }
  return column;
}

Status CheckDeclaredType(const MysqlColumn& column, const SqlType& declared) {
  if (column.family == Family::kOther) {
    return Status::NotImplemented("column `", column.name, "` has the MySQL type ", column.type,
                                  ", which Aglet does not read; leave it out of the table's declaration");
  }
  if (!CanHold(column.family, declared.kind)) {
    return Status::Invalid("column `", column.name, "` is ", column.type, " in MySQL, which ", declared.ToString(),
                           " cannot hold");
  }
  // The binlog has only a label's number, and the server's description shows an emoji in a label as '?'.
  if (column.family == Family::kEnum && column.charset() == "utf8mb4" && absl::StrContains(column.type, '?')) {
    return Status::NotImplemented("column `", column.name, "` is an ENUM with '?' in a label, which may stand for a ",
                                  "character that MySQL cannot report");
  }
  return Status::OK();
}

}  // namespace aglet::mysql
