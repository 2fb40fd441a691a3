#include <algorithm>
#include <utility>

#include "sql/expression_parser.h"
#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

struct TypeName {
  std::string_view phrase;
  TypeKind kind;
  int32_t precision = 0;  // when none is given
  int32_t min_precision = 0;
  int32_t max_precision = 0;  // zero if it takes none
};

constexpr int32_t kUnlimited = SqlType::kUnlimited;

// A phrase comes before those that it starts with.
constexpr TypeName kTypeNames[] = {{"BOOLEAN", TypeKind::kBoolean},
                                   {"TINYINT", TypeKind::kTinyInt},
                                   {"SMALLINT", TypeKind::kSmallInt},
                                   {"INT", TypeKind::kInt},
                                   {"INTEGER", TypeKind::kInt},
                                   {"BIGINT", TypeKind::kBigInt},
                                   {"FLOAT", TypeKind::kFloat},
                                   {"REAL", TypeKind::kFloat},
                                   {"DOUBLE PRECISION", TypeKind::kDouble},
                                   {"DOUBLE", TypeKind::kDouble},
                                   {"DECIMAL", TypeKind::kDecimal, 10, 1, 38},
                                   {"DEC", TypeKind::kDecimal, 10, 1, 38},
                                   {"NUMERIC", TypeKind::kDecimal, 10, 1, 38},
                                   {"STRING", TypeKind::kVarchar, kUnlimited},
                                   {"VARCHAR", TypeKind::kVarchar, kUnlimited, 1, kUnlimited},
                                   {"CHARACTER VARYING", TypeKind::kVarchar, kUnlimited, 1, kUnlimited},
                                   {"CHARACTER", TypeKind::kChar, 1, 1, 1 << 20},
                                   {"CHAR", TypeKind::kChar, 1, 1, 1 << 20},
                                   {"BYTES", TypeKind::kVarbinary, kUnlimited},
                                   {"VARBINARY", TypeKind::kVarbinary, kUnlimited, 1, kUnlimited},
                                   {"BINARY", TypeKind::kBinary, 1, 1, 1 << 20},
                                   {"DATE", TypeKind::kDate},
                                   {"TIME", TypeKind::kTime, 0, 0, 9},
                                   {"TIMESTAMP", TypeKind::kTimestamp, 6, 0, 9},
                                   {"TIMESTAMP_LTZ", TypeKind::kTimestampLtz, 6, 0, 9}};
constexpr std::string_view kRefusedTypes[] = {"RAW"};
constexpr std::string_view kIntervalUnits[] = {"YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND"};

std::string ParseIntervalUnit(TokenReader& reader) {
  for (const std::string_view unit : kIntervalUnits) {
    if (!reader.Accept(unit) && !reader.Accept(std::string(unit) + "S")) continue;
    // Flink refuses a value with more digits than this, but does not otherwise heed it.
    if (reader.Accept("(")) {
      do {
        reader.TakeInteger("a precision", 0, 10);
      } while (reader.Accept(","));
      reader.Expect(")");
    }
    return std::string(unit);
  }
  reader.FailExpecting("a unit such as DAY or SECOND", kIntervalUnits);
  return {};
}

SqlType ParseScalarType(TokenReader& reader) {
  reader.RefuseAny(kRefusedTypes);
  const auto* name = std::ranges::find_if(kTypeNames, [&](const TypeName& it) { return reader.Accept(it.phrase); });
  if (name == std::end(kTypeNames)) {
    std::vector<std::string_view> phrases;
    for (const TypeName& known : kTypeNames) phrases.push_back(known.phrase);
    reader.FailExpecting("a type", phrases);
    return {};
  }
  SqlType type{name->kind, name->precision};
  if (name->max_precision > 0 && reader.Accept("(")) {
    const bool length = name->max_precision > 38;
    type.precision = reader.TakeInteger(length ? "a length" : "a precision", name->min_precision, name->max_precision);
    if (type.kind == TypeKind::kDecimal && reader.Accept(","))
      type.scale = reader.TakeInteger("a scale", 0, type.precision);
    reader.Expect(")");
  }
  if (type.kind == TypeKind::kTime || type.kind == TypeKind::kTimestamp) reader.Accept("WITHOUT TIME ZONE");
  if (type.kind == TypeKind::kTimestamp && reader.Accept("WITH LOCAL TIME ZONE")) type.kind = TypeKind::kTimestampLtz;
  return type;
}

SqlType ParseRowType(TokenReader& reader, std::string_view close) {
  SqlType type{TypeKind::kRow};
  do {
    const ast::Name name = reader.TakeName("a field name");
    if (FindColumn(type.children, name.text)) reader.Fail(name.span, "the field `" + name.text + "` is declared twice");
    type.children.push_back({name.text, ParseType(reader)});
    if (reader.Accept("COMMENT") || reader.kind() == TokenKind::kString) reader.TakeString("a comment");
  } while (reader.Accept(","));
  reader.Expect(close);
  return type;
}

SqlType ParseBareType(TokenReader& reader) {
  if (reader.Accept("ROW <")) return ParseRowType(reader, ">");
  if (reader.Accept("ROW (")) return ParseRowType(reader, ")");
  SqlType type;
  if (reader.Accept("ARRAY")) {
    reader.Expect("<");
    type = ArrayOf(ParseType(reader));
  } else if (reader.Accept("MULTISET <")) {
    type = MultisetOf(ParseType(reader));
  } else if (reader.Accept("INTERVAL")) {
    const std::string range = ParseIntervalRange(reader);
    return {range.starts_with("YEAR") || range == "QUARTER" || range == "MONTH" ? TypeKind::kMonths
                                                                                : TypeKind::kMillis};
  } else if (reader.Accept("MAP")) {
    reader.Expect("<");
    SqlType key = ParseType(reader);
    reader.Expect(",");
    type = MapOf(std::move(key), ParseType(reader));
  } else {
    return ParseScalarType(reader);
  }
  reader.Expect(">");
  return type;
}

}  // namespace

SqlType ParseType(TokenReader& reader) {
  TokenReader::Nesting nesting(reader);
  SqlType type = ParseBareType(reader);
  while (true) {
    if (!reader.Accept("NULL") && reader.Accept("NOT NULL")) type.nullable = false;
    if (reader.Accept("MULTISET")) {
      type = MultisetOf(std::move(type));
    } else if (reader.Accept("ARRAY")) {
      type = ArrayOf(std::move(type));
    } else {
      return type;
    }
    nesting.Deepen();
  }
}

std::string ParseIntervalRange(TokenReader& reader) {
  std::string range = ParseIntervalUnit(reader);
  if (reader.Accept("TO")) range += " TO " + ParseIntervalUnit(reader);
  return range;
}

}  // namespace aglet::sql
