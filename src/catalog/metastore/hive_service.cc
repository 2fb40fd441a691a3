// The numbers here are the ids of arguments and fields in hive_metastore.thrift.
#include "catalog/metastore/hive_service.h"

#include <absl/strings/match.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/outage.h"
#include "catalog/metastore/hive_client.h"
#include "catalog/metastore/hive_objects.h"

namespace aglet::metastore {
namespace {

using arrow::StatusCode;
using Value = ThriftValue;

constexpr size_t kBatchSize = 300;  // Hive's own clients' too

// Otherwise Hive lists an unpartitioned table's files at each change, for sizes that mean nothing in a Hudi table.
constexpr const char* kKeepStatistics = "DO_NOT_UPDATE_STATS";

// A method, and the fields of its result that hold NoSuchObjectException and AlreadyExistsException, if any do.
struct Method {
  std::string name;
  int16_t missing = -1;
  int16_t exists = -1;
};

// Whether a MetaException comes from trouble with the server's database or file system, and not from our request.
bool TellsOfOutage(std::string_view message) {
  constexpr std::array kSigns{
      "ConnectException", "SocketTimeoutException", "SafeModeException",          "StandbyException",
      "SQLTransient",     "SQLRecoverable",         "JDOFatalDataStoreException", "Communications link failure"};
  return std::ranges::any_of(kSigns, [&](const char* sign) { return absl::StrContains(message, sign); });
}

// Hive 3 would take "@a#b" for the database b of the catalog a.
Status CheckDatabaseName(const std::string& name) {
  return name.starts_with('@') ? Status::Invalid("a database's name cannot start with @: ", name) : Status::OK();
}

Value PartitionNames(const Table& table, std::span<const PartitionValues> values) {
  std::vector<std::string> names;
  for (const PartitionValues& one : values) names.push_back(PartitionName(table.partition_keys, one));
  return Value::Texts(names);
}

Value PartitionList(const Table& table, std::span<const Partition> partitions) {
  std::vector<ThriftStruct> structs;
  for (const Partition& partition : partitions) structs.push_back(ToThrift(partition, table));
  return Value::Structs(structs);
}

// `more`, after the names with which nearly every call about a table starts.
ThriftStruct About(const std::string& database, const std::string& table, ThriftStruct more = {}) {
  more.insert({{1, Value::Text(database)}, {2, Value::Text(table)}});
  return more;
}

ThriftStruct Request(const ThriftStruct& fields) { return {{1, Value::Struct(fields)}}; }

class HiveService final : public Service {
 public:
  HiveService(HiveSettings settings, std::stop_token stop) : client_(std::move(settings), std::move(stop)) {}

  std::string Describe() const override { return client_.Describe(); }
  bool manages_folders() const override { return true; }
  size_t batch_size() const override { return kBatchSize; }
  bool resent() const override { return client_.resent(); }

  Result<std::vector<std::string>> ListDatabases() override { return Call({"get_all_databases"}, "", {}).Map(AsTexts); }

  Result<Database> GetDatabase(const std::string& name) override {
    const auto found = Call({.name = "get_database", .missing = 1}, name, {{1, Value::Text(name)}});
    if (found.status().IsKeyError()) return Status::KeyError(Describe(), " has no database ", name);
    return found.Map(DatabaseFromThrift);
  }

  Status CreateDatabase(const Database& database) override {
    ARROW_ASSIGN_OR_RAISE(const std::string user, client_.User());
    return Call({.name = "create_database", .exists = 1}, database.name, Request(ToThrift(database, user))).status();
  }

  Status DropDatabase(const std::string& name, bool cascade, bool delete_data) override {
    const ThriftStruct arguments{{1, Value::Text(name)}, {2, Value::Bool(delete_data)}, {3, Value::Bool(cascade)}};
    return Call({.name = "drop_database", .missing = 1}, name, arguments).status();
  }

  Result<std::vector<std::string>> ListTables(const std::string& database) override {
    return Call({"get_all_tables"}, database, {{1, Value::Text(database)}}).Map(AsTexts);
  }

  Result<Table> GetTable(const std::string& database, const std::string& name) override {
    const auto found = Call({.name = "get_table_req", .missing = 2}, database, Request(About(database, name)));
    if (found.status().IsKeyError()) return Status::KeyError(Describe(), " has no table ", database, ".", name);
    return found.Map([](const Value& result) { return TableFromThrift(result.AsStruct()[1]); });
  }

  Status CreateTable(const Table& table) override {
    Table owned = table;
    if (table.partition_keys.empty()) owned.parameters[kKeepStatistics] = "true";  // Hive takes it out again.
    if (owned.owner.empty()) {
      ARROW_ASSIGN_OR_RAISE(owned.owner, client_.User());
    }
    return Call({.name = "create_table", .missing = 4, .exists = 1}, table.database, Request(ToThrift(owned))).status();
  }

  Status AlterTable(const std::string& name, const Table& altered, bool cascade) override {
    const Parameters context{{"CASCADE", cascade ? "true" : "false"}, {kKeepStatistics, "true"}};
    const ThriftStruct rest{{3, Value::Struct(ToThrift(altered))}, {4, Value::Struct({{1, Value::TextMap(context)}})}};
    return Call({"alter_table_with_environment_context"}, altered.database, About(altered.database, name, rest))
        .status();
  }

  Status DropTable(const std::string& database, const std::string& name, bool delete_data) override {
    return Call({.name = "drop_table", .missing = 1}, database, About(database, name, {{3, Value::Bool(delete_data)}}))
        .status();
  }

  Result<std::vector<std::string>> ListPartitionNames(const Table& table) override {
    const Value no_limit = Value::Int16(-1);
    return Call({"get_partition_names"}, table.database, About(table.database, table.name, {{3, no_limit}}))
        .Map(AsTexts);
  }

  Result<std::vector<Partition>> FindPartitions(const Table& table, std::span<const PartitionValues> values) override {
    const ThriftStruct arguments = About(table.database, table.name, {{3, PartitionNames(table, values)}});
    ARROW_ASSIGN_OR_RAISE(const Value found, Call({"get_partitions_by_names"}, table.database, arguments));
    std::vector<Partition> partitions;
    for (const Value& item : found.AsList()) partitions.push_back(PartitionFromThrift(item));
    return partitions;
  }

  Status AddPartitions(const Table& table, std::span<const Partition> partitions) override {
    const Value if_absent = Value::Bool(true);
    const Value needs_result = Value::Bool(false);
    const ThriftStruct rest{{3, PartitionList(table, partitions)}, {4, if_absent}, {5, needs_result}};
    return Call({"add_partitions_req"}, table.database, Request(About(table.database, table.name, rest))).status();
  }

  Status AlterPartitions(const Table& table, std::span<const Partition> partitions) override {
    const ThriftStruct arguments = About(table.database, table.name, {{3, PartitionList(table, partitions)}});
    return Call({"alter_partitions"}, table.database, arguments).status();
  }

  Status DropPartitions(const Table& table, std::span<const PartitionValues> values) override {
    const Value names = Value::Struct({{1, PartitionNames(table, values)}});
    const Value delete_data = Value::Bool(false);
    const Value if_present = Value::Bool(true);
    const Value needs_result = Value::Bool(false);
    const ThriftStruct rest{{3, names}, {4, delete_data}, {5, if_present}, {8, needs_result}};
    return Call({"drop_partitions_req"}, table.database, Request(About(table.database, table.name, rest))).status();
  }

 private:
  static std::vector<std::string> AsTexts(const Value& value) { return value.AsTexts(); }

  // `database` is the one that `arguments` name.
  Result<Value> Call(const Method& method, const std::string& database, const ThriftStruct& arguments) {
    ARROW_RETURN_NOT_OK(CheckDatabaseName(database));
    ARROW_ASSIGN_OR_RAISE(ThriftStruct result, client_.Call(method.name, arguments));
    if (result.empty()) return Value();
    auto& [field, value] = *result.begin();
    if (field == 0) return std::move(value);
    const std::string message = value.AsStruct()[1].AsText();
    StatusCode code = TellsOfOutage(message) ? StatusCode::IOError : StatusCode::Invalid;
    if (field == method.missing) code = StatusCode::KeyError;
    if (field == method.exists) code = StatusCode::AlreadyExists;
    return AsOutage(Status::FromArgs(code, Describe(), " refused ", method.name, ": ", Excerpt(message)));
  }

  HiveClient client_;
};

}  // namespace

std::unique_ptr<Service> NewHiveService(HiveSettings settings, std::stop_token stop) {
  return std::make_unique<HiveService>(std::move(settings), std::move(stop));
}

}  // namespace aglet::metastore
