#pragma once

#include <map>
#include <memory>
#include <string>

#include "catalog/memory_catalog.h"

namespace aglet {

inline constexpr char kDefaultCatalog[] = "default_catalog";
inline constexpr char kDefaultDatabase[] = "default_database";

// The catalogs of a session, and what a short name means in it.
struct Catalogs {
  Catalogs() { by_name.emplace(kDefaultCatalog, MakeMemoryCatalog(kDefaultDatabase)); }

  std::map<std::string, std::unique_ptr<Catalog>> by_name;
  // Holds TEMPORARY tables, which hide others of their name in the default database.
  std::unique_ptr<Catalog> temporary = MakeMemoryCatalog(kDefaultDatabase);
  std::string current_catalog = kDefaultCatalog;
  std::string current_database = kDefaultDatabase;
};

}  // namespace aglet
