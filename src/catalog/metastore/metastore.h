// The services in which Hive and Spark look tables up by name, Hive Metastore and Alibaba's DLF, behind one interface.
// It speaks Hive's terms and knows nothing of Hudi.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "base/result.h"

namespace aglet::metastore {

using Parameters = std::map<std::string, std::string>;

// What the service sent for an object, so that altering it keeps the fields not named here. Empty in a new object.
struct Original {
  std::string bytes;

  // It is no part of an object's value.
  bool operator==(const Original& /*other*/) const { return true; }
};

struct Database {
  std::string name;
  std::string description;
  std::string location;  // Left empty, it becomes <warehouse>/<name>.db.
  Parameters parameters;

  bool operator==(const Database&) const = default;
};

struct Column {
  std::string name;
  std::string type;  // In Hive's spelling: "array<decimal(10,2)>".
  std::string comment;

  bool operator==(const Column&) const = default;
};

struct StorageDescriptor {
  std::vector<Column> columns;  // Without the partition keys.
  std::string location;
  std::string input_format;
  std::string output_format;
  std::string serde;
  Parameters serde_parameters;

  bool operator==(const StorageDescriptor&) const = default;
};

inline constexpr std::string_view kManagedTable = "MANAGED_TABLE";
inline constexpr std::string_view kExternalTable = "EXTERNAL_TABLE";  // Needs the parameter EXTERNAL=TRUE too.

struct Table {
  std::string database;
  std::string name;
  std::string type;
  std::string owner;  // Left empty in a new table, it becomes the connected user.
  StorageDescriptor storage;
  std::vector<Column> partition_keys;
  Parameters parameters;
  Original original;

  bool operator==(const Table&) const = default;
};

// One for each partition key, unescaped.
using PartitionValues = std::vector<std::string>;

struct Partition {
  PartitionValues values;
  StorageDescriptor storage;
  Parameters parameters;
  Original original;

  bool operator==(const Partition&) const = default;
};

// Used by one thread at a time. Both services keep the names of databases, tables and columns in lower case, and
// find them in any case.
//
// A call fails with KeyError if what it names does not exist, unless it finds; with AlreadyExists if what it creates
// does; with Invalid if the service refuses it or the login; and with IOError if the service cannot be reached, after
// a few seconds of retries. A call whose answer was lost is settled by those retries: it does not fail over its own
// effect. After any failure the next call connects and logs in afresh, so one object serves a job of any length.
//
// Calls on partitions take any number and split them into batches, so a failure may leave some done.
class Metastore {
 public:
  virtual ~Metastore() = default;

  // For messages: "the Hive Metastore at thrift://a:9083".
  virtual std::string Describe() const = 0;
  // Whether the service makes and deletes the folders of databases and tables. Hive Metastore does; DLF leaves that to
  // the caller, and ignores `delete_data`.
  virtual bool manages_folders() const = 0;

  // Lists of names are sorted.
  virtual Result<std::vector<std::string>> ListDatabases() = 0;
  virtual Result<std::optional<Database>> FindDatabase(const std::string& name) = 0;
  virtual Status CreateDatabase(const Database& database) = 0;
  // Without `cascade`, it must hold no tables. With `delete_data`, its whole folder goes, external tables and all.
  virtual Status DropDatabase(const std::string& name, bool cascade, bool delete_data) = 0;

  virtual Result<std::vector<std::string>> ListTables(const std::string& database) = 0;
  // Finds nothing, too, if the database does not exist.
  virtual Result<std::optional<Table>> FindTable(const std::string& database, const std::string& name) = 0;
  // Returns the table as the service stored it. An empty location becomes <database's location>/<name>, and Hive
  // Metastore 4 makes a managed table external, with the parameters TRANSLATED_TO_EXTERNAL and external.table.purge.
  virtual Result<Table> CreateTable(const Table& table) = 0;
  // `altered` is what FindTable gave for `name`, changed; another name in it renames the table. With `cascade`, every
  // partition gets its columns. Hive Metastore moves a renamed managed table's folder.
  virtual Status AlterTable(const std::string& name, const Table& altered, bool cascade) = 0;
  // With `delete_data`, the service deletes the folder of a table that is managed or has external.table.purge.
  virtual Status DropTable(const std::string& database, const std::string& name, bool delete_data) = 0;

  // In these, `table` is as FindTable or CreateTable gave it.
  // Sorted. Much cheaper than fetching the partitions.
  virtual Result<std::vector<PartitionValues>> ListPartitions(const Table& table) = 0;
  // Those of `values` that exist, in any order.
  virtual Result<std::vector<Partition>> FindPartitions(const Table& table,
                                                        std::span<const PartitionValues> values) = 0;
  // Leaves those that exist as they are.
  virtual Status AddPartitions(const Table& table, std::span<const Partition> partitions) = 0;
  // Each is what FindPartitions gave, changed.
  virtual Status AlterPartitions(const Table& table, std::span<const Partition> partitions) = 0;
  // Skips those that do not exist, and deletes no data.
  virtual Status DropPartitions(const Table& table, std::span<const PartitionValues> values) = 0;
};

// Hive's name for a partition, with its escapes: "day=2024-01-01/at=10%3A30".
std::string PartitionName(std::span<const Column> keys, const PartitionValues& values);

// The properties of hive-site.xml in `folder`, over those of Hadoop's configuration, with the access options
// (storage/access_options.h) among `options`. A folder that is given must hold that file. Otherwise it is looked for in
// $HIVE_CONF_DIR, $HIVE_HOME/conf and /etc/hive/conf, and may be missing. The result may hold secrets.
Result<Options> ReadHiveConfiguration(const std::string& folder, const Options& options = {});

// Set this property to connect to other URIs than hive-site.xml's.
inline constexpr std::string_view kUrisProperty = "hive.metastore.uris";

// Whether `hive` selects DLF or has URIs.
bool NamesMetastore(const Options& hive);

// The service that Hive would use with the properties `hive`: DLF if they select it, whatever the URIs, as on EMR.
// `uris_setting` is what messages tell the user to fix when no server answers, such as "'hive_sync.metastore.uris'".
// Opening checks the settings; the first call connects. A request to `stop` ends a waiting call with Cancelled.
Result<std::unique_ptr<Metastore>> OpenMetastore(const Options& hive,
                                                 std::string_view uris_setting = "hive.metastore.uris in hive-site.xml",
                                                 std::stop_token stop = {});

// DLF, from the options of a catalog with 'type'='dlf', their references expanded. Ignores options it does not know.
Result<std::unique_ptr<Metastore>> OpenDlf(const Options& catalog, std::stop_token stop = {});

}  // namespace aglet::metastore
