// What Hive Metastore and DLF each provide, from which the promises of metastore.h are made once.
#pragma once

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/clock.h"
#include "catalog/metastore/metastore.h"

namespace aglet::metastore {

// How long a request is sent again to a service that has answered before. Callers outlast a longer outage themselves.
constexpr Duration kRetryPatience = std::chrono::seconds(5);

// Each call is the service's own, with names in lower case, at most batch_size() partitions, and lists in any order.
// Refusals for a missing object may be Invalid instead of KeyError, except in GetDatabase, GetTable and DropTable.
class Service {
 public:
  virtual ~Service() = default;

  virtual std::string Describe() const = 0;
  virtual bool manages_folders() const = 0;
  virtual size_t batch_size() const = 0;
  // Whether the last request was sent again after an attempt that may have taken effect.
  virtual bool resent() const = 0;

  virtual Result<std::vector<std::string>> ListDatabases() = 0;
  virtual Result<Database> GetDatabase(const std::string& name) = 0;
  virtual Status CreateDatabase(const Database& database) = 0;
  virtual Status DropDatabase(const std::string& name, bool cascade, bool delete_data) = 0;

  // May be empty for a missing database.
  virtual Result<std::vector<std::string>> ListTables(const std::string& database) = 0;
  virtual Result<Table> GetTable(const std::string& database, const std::string& name) = 0;
  virtual Status CreateTable(const Table& table) = 0;
  virtual Status AlterTable(const std::string& name, const Table& altered, bool cascade) = 0;
  virtual Status DropTable(const std::string& database, const std::string& name, bool delete_data) = 0;

  // May be empty for a missing table.
  virtual Result<std::vector<std::string>> ListPartitionNames(const Table& table) = 0;
  virtual Result<std::vector<Partition>> FindPartitions(const Table& table,
                                                        std::span<const PartitionValues> values) = 0;
  virtual Status AddPartitions(const Table& table, std::span<const Partition> partitions) = 0;
  virtual Status AlterPartitions(const Table& table, std::span<const Partition> partitions) = 0;
  virtual Status DropPartitions(const Table& table, std::span<const PartitionValues> values) = 0;
};

std::unique_ptr<Metastore> MetastoreOver(std::unique_ptr<Service> service);

// A server's message, cut to one line of a length fit to show.
std::string Excerpt(std::string_view message);

}  // namespace aglet::metastore
