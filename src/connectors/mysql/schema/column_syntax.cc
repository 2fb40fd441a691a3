#include "connectors/mysql/schema/column_syntax.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <utility>
#include <vector>
#include "base/value_parser.h"
#include "connectors/mysql/column.h"

namespace aglet::mysql {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

constexpr Pair kSynonyms[] = {{"integer", "int"},
                              {"int1", "tinyint"},
                              {"int2", "smallint"},
                              {"int3", "mediumint"},
                              {"middleint", "mediumint"},
                              {"int4", "int"},
                              {"int8", "bigint"},
                              {"dec", "decimal"},
                              {"numeric", "decimal"},
                              {"fixed", "decimal"},
                              {"float4", "float"},
                              {"float8", "double"},
                              {"character", "char"},
                              {"nchar", "char"},
                              {"varcharacter", "varchar"},
                              {"nvarchar", "varchar"},
                              {"bool", "tinyint(1)"},
                              {"boolean", "tinyint(1)"},
                              {"serial", "bigint unsigned"},
                              {"geometrycollection", "geomcollection"}};
constexpr Pair kBinaryTwins[] = {{"char", "binary"}, {"varchar", "varbinary"},     {"tinytext", "tinyblob"},
                                 {"text", "blob"},   {"mediumtext", "mediumblob"}, {"longtext", "longblob"}};

std::string_view TypeName(std::string_view type) { return type.substr(0, type.find_first_of("( ")); }

std::string TakeTypeName(Scanner& scanner, const Dialect& dialect, LayoutColumn& column) {
  if (scanner.Skip({"NATIONAL"}) || scanner.next().IsAny({"NCHAR", "NVARCHAR"})) column.collation = "utf8mb3";
  std::string name = absl::AsciiStrToLower(scanner.Take().text);
  if (const auto* known = std::ranges::find(kSynonyms, name, &Pair::first); known != std::end(kSynonyms)) {
    name = known->second;
  }
  if (name == "char" && scanner.Skip({"VARYING", "VARCHAR"})) return "varchar";
  if (name == "real") return (dialect.sql_mode & kRealAsFloat) != 0 ? "float" : "double";
  if (name == "long") return scanner.Skip({"VARBINARY"}) ? "mediumblob" : "mediumtext";
  if (name == "double") scanner.Skip({"PRECISION"});
  if (name == "json" && dialect.mariadb) {
    column.collation = "utf8mb4_bin";
    return "longtext";
  }
  return name;
}

// Each as SHOW COLUMNS spells it. None if one is in a form that is not read here, such as b'01'.
std::optional<std::vector<std::string>> SpellLabels(const std::vector<Token>& tokens) {
  std::vector<std::string> labels;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].Is(",")) continue;
    std::string label = tokens[i].text;
    if (tokens[i].quote == 0) {
      const bool quoted_hex = tokens[i].Is("x") && i + 1 < tokens.size();
      if (!quoted_hex && !label.starts_with("0x")) return std::nullopt;
      if (!absl::HexStringToBytes(quoted_hex ? tokens[++i].text : tokens[i].text.substr(2), &label))
        return std::nullopt;
    }
    label.erase(label.find_last_not_of(' ') + 1);
    labels.push_back(QuoteLabel(label));
  }
  return labels;
}

// TEXT(n) is the smallest type that holds n characters. Taking each as one byte never overrates it.
std::string SizedBlob(std::string_view name, int64_t size) {
  return (size < 1 << 8 ? "tiny" : size < 1 << 16 ? "" : size < 1 << 24 ? "medium" : "long") + std::string(name);
}

std::string SpellType(const std::string& name, std::vector<Token> tokens) {
  constexpr int kFloatBits = 24;
  std::vector<std::string> arguments;
  if (name == "enum" || name == "set") {
    auto labels = SpellLabels(tokens);
    if (!labels) return "";
    arguments = *std::move(labels);
  } else {
    for (Token& token : tokens) {
      if (!token.Is(",")) arguments.push_back(std::move(token.text));
    }
  }
  const int64_t size = arguments.empty() ? 0 : ParseWholePart(arguments[0]).value_or(0);
  if (name == "decimal") {
    if (size == 0) arguments = {"10"};
    arguments.resize(2, "0");
  }
  if (arguments.empty() && (name == "char" || name == "binary" || name == "bit")) arguments = {"1"};
  if (name == "float" && arguments.size() == 1) return size > kFloatBits ? "double" : "float";
  if (name == "text" || name == "blob") return size > 0 ? SizedBlob(name, size) : name;
  const bool whole_seconds = size == 0 && (name == "time" || name == "datetime" || name == "timestamp");
  return arguments.empty() || whole_seconds ? name : name + "(" + absl::StrJoin(arguments, ",") + ")";
}

// REFERENCES t (a) ON DELETE SET NULL says nothing of this column.
void SkipReference(Scanner& scanner) {
  do {
    scanner.Take();
  } while (scanner.Skip({"."}));
  if (scanner.Skip({"("})) scanner.TakeGroup();
}

void TakeAttribute(Scanner& scanner, ColumnSyntax& syntax) {
  LayoutColumn& column = syntax.column;
  if (TakeCollation(scanner, column.collation)) return;
  const Token word = scanner.Take();
  if (word.Is("(")) {
    scanner.TakeGroup();
  } else if (word.IsAny({"UNSIGNED", "ZEROFILL"})) {
    if (!absl::StrContains(column.type, " unsigned")) column.type += " unsigned";
    if (word.Is("ZEROFILL") && !column.type.ends_with(" zerofill")) column.type += " zerofill";
  } else if (word.IsAny({"ASCII", "UNICODE", "BYTE"})) {
    column.collation = word.Is("ASCII") ? "latin1" : word.Is("BYTE") ? "binary" : "ucs2";
  } else if (word.Is("NOT")) {
    if (scanner.Skip({"NULL"})) column.nullable = false;
  } else if (word.Is("NULL")) {
    syntax.says_null = true;
  } else if (word.Is("DEFAULT")) {
    syntax.has_default = !scanner.Skip({"NULL"});
  } else if (word.IsAny({"AUTO_INCREMENT", "SERIAL"})) {
    column.auto_increment = true;
    column.nullable = false;
  } else if (word.Is("UNIQUE")) {
    syntax.unique = true;
    scanner.Skip({"KEY"});
  } else if (word.Is("KEY")) {
    column.in_key = true;
    column.nullable = false;
  } else if (word.Is("AS")) {
    syntax.generated = true;
  } else if (word.Is("REFERENCES")) {
    SkipReference(scanner);
  } else if (word.IsAny({"SET", "COLUMN_FORMAT", "STORAGE"})) {
    scanner.Skip({"NULL", "DEFAULT"});
  } else if (word.IsAny({"FIRST", "AFTER"})) {
    syntax.after = word.Is("FIRST") ? "" : scanner.Take().text;
  }
}

}  // namespace

ColumnSyntax TakeColumn(Scanner& scanner, const Dialect& dialect, std::optional<std::string> name) {
  ColumnSyntax syntax;
  LayoutColumn& column = syntax.column;
  column.name = name ? *std::move(name) : scanner.Take().text;
  column.auto_increment = scanner.next().Is("SERIAL");
  column.nullable = !column.auto_increment;
  const std::string type = TakeTypeName(scanner, dialect, column);
  column.type = SpellType(type, scanner.Skip({"("}) ? scanner.TakeGroup() : std::vector<Token>());
  // A table's partitioning may follow its last clause with no comma.
  while (!scanner.AtClauseEnd() && !scanner.next().IsAny({"PARTITION", "REMOVE"})) TakeAttribute(scanner, syntax);
  if (!HoldsText(column)) column.collation.clear();
  return syntax;
}

bool HoldsText(const LayoutColumn& column) {
  const std::string_view name = TypeName(column.type);
  return name == "enum" || name == "set" || std::ranges::count(kBinaryTwins, name, &Pair::first) > 0;
}

void SetCollation(LayoutColumn& column, std::string_view collation) {
  column.collation = collation;
  const auto* twin = std::ranges::find(kBinaryTwins, TypeName(column.type), &Pair::first);
  if (column.collation != "binary" || twin == std::end(kBinaryTwins)) return;
  column.type.replace(0, twin->first.size(), twin->second);
  column.collation.clear();
}

bool TakeCollation(Scanner& scanner, std::string& collation) {
  const bool is_collation = scanner.Skip({"COLLATE"});
  if (!is_collation && !scanner.Skip({"CHARSET"}) && !scanner.SkipPhrase({"CHARACTER", "SET"}) &&
      !scanner.SkipPhrase({"CHAR", "SET"})) {
    return false;
  }
  scanner.Skip({"="});
  std::string name = absl::AsciiStrToLower(scanner.Take().text);
  // MariaDB's uca1400_ai_ci goes with whichever character set is in force.
  if (is_collation && (name == "default" || name.starts_with("uca"))) return true;
  if (is_collation || !collation.starts_with(name + "_")) collation = std::move(name);
  return true;
}

}  // namespace aglet::mysql
