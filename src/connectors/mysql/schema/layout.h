// A table's definition at one point of the binlog. Row events name no columns, so it is part of the position.
#pragma once

#include <compare>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace aglet::mysql {

struct TableName {
  std::string database;
  std::string table;

  std::string Name() const { return database + "." + table; }
  auto operator<=>(const TableName&) const = default;
};

struct LayoutColumn {
  std::string name;
  std::string type;       // as SHOW COLUMNS spells it; empty if not known
  std::string collation;  // or only the character set; empty unless it holds text
  bool nullable = true;
  bool in_key = false;  // the primary key
  bool auto_increment = false;
  std::string feeds;  // the declared column that it is read as, if any

  // While an ALTER TABLE is judged, and in a shadow: where the values of the existing rows come from.
  std::string origin;   // a column of the table as it was; empty for a new one
  bool filled = false;  // the server has made some up, from a default or an expression

  bool operator==(const LayoutColumn&) const = default;
};

struct Shape {
  std::vector<LayoutColumn> columns;
  std::string collation;  // for text columns that name none

  // As with LayoutColumn::origin.
  bool rekeyed = false;
  bool drops_duplicates = false;  // under a new unique key

  // In any letter case. Null if there is none.
  const LayoutColumn* Find(std::string_view name) const;
  LayoutColumn* Find(std::string_view name);
  const LayoutColumn* FindFeeding(std::string_view declared) const;

  // Differs between two that the server has described unless their columns and keys are the same.
  std::string Fingerprint() const;

  bool operator==(const Shape&) const = default;
};

// The altered copy that gh-ost or pt-online-schema-change fills, and then renames into the table's place.
struct Shadow {
  std::string name;
  Shape shape;
  bool mirrored = false;  // a tool is known to keep its rows equal to the table's

  bool operator==(const Shadow&) const = default;
};

struct Layout : Shape {
  std::vector<Shadow> shadows;
  std::vector<std::string> retired;  // declared columns that were read once, and are not now
  bool absent = false;               // dropped or renamed, while a shadow waits to take its place
  bool seen_created = false;         // it stems from the table's CREATE TABLE, not from a later description

  bool operator==(const Layout&) const = default;

  // As the keys "columns" and "schema" of a position. Read throws the JSON library's errors.
  void Write(nlohmann::json& position) const;
  static Layout Read(const nlohmann::json& position);
};

}  // namespace aglet::mysql
