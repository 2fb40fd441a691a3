#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "catalog/memory_catalog.h"

namespace aglet {

inline constexpr char kDefaultCatalog[] = "default_catalog";
inline constexpr char kDefaultDatabase[] = "default_database";

// The full name of a table or view.
struct TablePath {
  std::string catalog;
  std::string database;
  std::string name;

  auto operator<=>(const TablePath&) const = default;
};

struct ViewDefinition {
  std::string name;
  std::vector<Column> columns;
  std::string comment;
  std::string query;  // as SQL
  // What was so at its creation: the query's names for `columns`, and where short names led.
  std::vector<std::string> query_columns;
  std::string catalog;
  std::string database;

  bool operator==(const ViewDefinition&) const = default;
};

// The catalogs of a session, and what a short name means in it.
struct Catalogs {
  struct Entry {
    std::shared_ptr<Catalog> catalog;
    bool in_memory = false;
    Options options;  // as CREATE CATALOG gave them
  };

  Catalog& current() const { return *by_name.at(current_catalog).catalog; }

  std::map<std::string, Entry> by_name = {{kDefaultCatalog, {MakeMemoryCatalog(kDefaultDatabase), true}}};
  std::string current_catalog = kDefaultCatalog;
  std::string current_database = kDefaultDatabase;

  // A temporary table or view hides the permanent one of its name. Its catalog and database need not exist.
  std::map<TablePath, TableDefinition> temporary_tables;
  std::map<TablePath, ViewDefinition> temporary_views;
  std::map<TablePath, ViewDefinition> views;  // of the catalogs in memory; the others keep none

  // The SET keys about storage and Kerberos, which every table inherits.
  Options connection_keys;
};

}  // namespace aglet
