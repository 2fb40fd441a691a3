// Databases, tables and partitions as DLF's JSON.
#pragma once

#include <nlohmann/json.hpp>

#include "catalog/metastore/metastore.h"

namespace aglet::metastore {

// DatabaseInput, TableInput and PartitionInput.
nlohmann::json ToDlf(const Database& database, const std::string& owner);
nlohmann::json ToDlf(const Table& table);
nlohmann::json ToDlf(const Partition& partition, const Table& table);

Database DatabaseFromDlf(const nlohmann::json& object);
Table TableFromDlf(const nlohmann::json& object);
Partition PartitionFromDlf(const nlohmann::json& object);
std::vector<std::string> TextsFromDlf(const nlohmann::json& list);

}  // namespace aglet::metastore
