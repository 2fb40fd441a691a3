#include "catalog/metastore/dlf_service.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <set>
#include <utility>

#include "catalog/metastore/dlf_client.h"
#include "catalog/metastore/dlf_objects.h"
#include "storage/hadoop_config.h"

namespace aglet::metastore {
namespace {

using nlohmann::json;

std::string Under(std::string_view folder, std::string_view name) {
  return absl::StrCat(absl::StripSuffix(folder, "/"), "/", name);
}

json About(const std::string& database, const std::string& table, json more = json::object()) {
  more["DatabaseName"] = database;
  more["TableName"] = table;
  return more;
}

json PartitionInputs(const Table& table, std::span<const Partition> partitions) {
  json list = json::array();
  for (const Partition& partition : partitions) list.push_back(ToDlf(partition, table));
  return list;
}

json ValueList(std::span<const PartitionValues> values) {
  json list = json::array();
  for (const PartitionValues& one : values) list.push_back(json::object({{"Values", one}}));
  return list;
}

// Where Hive Metastore would choose a location or an owner, DLF leaves that to its client.
class DlfService final : public Service {
 public:
  DlfService(DlfSettings settings, std::stop_token stop) : client_(std::move(settings), std::move(stop)) {}

  std::string Describe() const override { return client_.Describe(); }
  bool manages_folders() const override { return false; }
  size_t batch_size() const override { return client_.settings().batch_size; }
  bool resent() const override { return client_.resent(); }

  Result<std::vector<std::string>> ListDatabases() override {
    ARROW_ASSIGN_OR_RAISE(const json databases,
                          List({"ListDatabases", "GET", "/list"}, {{"NamePattern", ".*"}}, "Databases"));
    std::vector<std::string> names;
    for (const json& database : databases) names.push_back(TextMember(database, "Name"));
    return names;
  }

  Result<Database> GetDatabase(const std::string& name) override {
    return Get({"GetDatabase", "GET", ""}, {{"Name", name}}, "Database", "database " + name).Map(DatabaseFromDlf);
  }

  Status CreateDatabase(const Database& database) override {
    Database placed = database;
    if (placed.location.empty()) {
      const DlfSettings& settings = client_.settings();
      if (settings.warehouse.empty()) {
        return Status::Invalid("the database ", database.name, " needs a location: set '", settings.names.warehouse,
                               "'");
      }
      placed.location = Under(settings.warehouse, database.name + ".db");
    }
    return client_.Call({"CreateDatabase", "POST", ""}, {{"DatabaseInput", ToDlf(placed, HadoopUserName())}}).status();
  }

  Status DropDatabase(const std::string& name, bool cascade, bool /*delete_data*/) override {
    if (!cascade) {  // Alibaba's client for Hive does not leave this to the service either.
      ARROW_ASSIGN_OR_RAISE(const auto tables, ListTables(name));
      if (!tables.empty()) return Status::Invalid("the database ", name, " in ", Describe(), " is not empty");
    }
    return client_.Call({"DeleteDatabase", "DELETE", ""}, {{"Name", name}, {"Cascade", cascade}}).status();
  }

  Result<std::vector<std::string>> ListTables(const std::string& database) override {
    const json fields{{"DatabaseName", database}, {"TableNamePattern", ".*"}};
    return List({"ListTableNames", "GET", "/tables/names"}, fields, "TableNames").Map(TextsFromDlf);
  }

  Result<Table> GetTable(const std::string& database, const std::string& name) override {
    return Get({"GetTable", "GET", "/tables"}, About(database, name), "Table", "table " + database + "." + name)
        .Map(TableFromDlf);
  }

  Status CreateTable(const Table& table) override {
    Table placed = table;
    if (placed.owner.empty()) placed.owner = HadoopUserName();
    if (placed.storage.location.empty()) {
      ARROW_ASSIGN_OR_RAISE(const Database database, GetDatabase(table.database));
      if (database.location.empty()) {
        return Status::Invalid("the table ", table.name, " needs a location, as its database in DLF has none");
      }
      placed.storage.location = Under(database.location, table.name);
    }
    const json fields{{"DatabaseName", table.database}, {"TableInput", ToDlf(placed)}};
    return client_.Call({"CreateTable", "POST", "/tables"}, fields).status();
  }

  Status AlterTable(const std::string& name, const Table& altered, bool cascade) override {
    json fields = About(altered.database, name, {{"TableInput", ToDlf(altered)}, {"IsAsync", false}});
    if (name != altered.name) return client_.Call({"RenameTable", "PUT", "/tables/rename"}, fields).status();
    fields["TableInput"]["Cascade"] = cascade;
    return client_.Call({"UpdateTable", "PUT", "/tables"}, fields).status();
  }

  Status DropTable(const std::string& database, const std::string& name, bool /*delete_data*/) override {
    return client_.Call({"DeleteTable", "DELETE", "/tables"}, About(database, name)).status();
  }

  Result<std::vector<std::string>> ListPartitionNames(const Table& table) override {
    return List({"ListPartitionNames", "POST", "/tables/partitions/names"}, About(table.database, table.name),
                "PartitionNames")
        .Map(TextsFromDlf);
  }

  Result<std::vector<Partition>> FindPartitions(const Table& table, std::span<const PartitionValues> values) override {
    ARROW_ASSIGN_OR_RAISE(const json reply, Batch({"BatchGetPartitions", "POST", "/tables/partitions/batchget"}, table,
                                                  {{"PartitionValueList", ValueList(values)}, {"IsShareSd", false}},
                                                  arrow::StatusCode::KeyError));
    std::vector<Partition> partitions;
    for (const json& partition : Member(reply, "Partitions")) partitions.push_back(PartitionFromDlf(partition));
    return partitions;
  }

  Status AddPartitions(const Table& table, std::span<const Partition> partitions) override {
    std::vector<Partition> placed(partitions.begin(), partitions.end());
    for (Partition& partition : placed) {
      if (!partition.storage.location.empty()) continue;
      partition.storage.location = Under(table.storage.location, PartitionName(table.partition_keys, partition.values));
    }
    return Batch({"BatchCreatePartitions", "POST", "/tables/partitions/batchcreate"}, table,
                 {{"PartitionInputs", PartitionInputs(table, placed)}, {"IfNotExists", true}, {"NeedResult", false}},
                 arrow::StatusCode::AlreadyExists)
        .status();
  }

  Status AlterPartitions(const Table& table, std::span<const Partition> partitions) override {
    return Batch({"BatchUpdatePartitions", "PUT", "/tables/partitions/batchupdate"}, table,
                 {{"PartitionInputs", PartitionInputs(table, partitions)}}, arrow::StatusCode::OK)
        .status();
  }

  Status DropPartitions(const Table& table, std::span<const PartitionValues> values) override {
    return Batch({"BatchDeletePartitions", "POST", "/tables/partitions/batchdelete"}, table,
                 {{"PartitionValueList", ValueList(values)}, {"IfExists", true}}, arrow::StatusCode::KeyError)
        .status();
  }

 private:
  Result<json> Get(const DlfOperation& operation, const json& fields, const char* member, const std::string& what) {
    const auto reply = client_.Call(operation, fields);
    if (reply.status().IsKeyError()) return Status::KeyError(Describe(), " has no ", what);
    ARROW_RETURN_NOT_OK(reply);
    if (!Member(*reply, member).is_object()) return Status::IOError(Describe(), " did not send the ", what);
    return Member(*reply, member);
  }

  // The items of every page.
  Result<json> List(const DlfOperation& operation, json fields, const char* member) {
    fields["PageSize"] = client_.settings().page_size;
    json items = json::array();
    for (std::set<std::string> tokens;;) {
      ARROW_ASSIGN_OR_RAISE(const json page, client_.Call(operation, fields));
      for (const json& item : Member(page, member)) items.push_back(item);
      const std::string token = TextMember(page, "NextPageToken");
      if (token.empty()) return items;
      if (!tokens.insert(token).second) return Status::IOError(Describe(), " repeats a page of ", operation.action);
      fields["NextPageToken"] = token;
    }
  }

  // A batch that succeeds may still list partitions that failed. Those of the `harmless` kind are ignored.
  Result<json> Batch(const DlfOperation& operation, const Table& table, json fields, arrow::StatusCode harmless) {
    ARROW_ASSIGN_OR_RAISE(json reply, client_.Call(operation, About(table.database, table.name, std::move(fields))));
    for (const json& error : Member(reply, "PartitionErrors")) {
      const Status refusal = client_.Refusal(operation, Member(error, "ErrorDetail"));
      if (refusal.code() == harmless) continue;
      const PartitionValues values = TextsFromDlf(Member(error, "PartitionValues"));
      return Annotate(refusal, "partition " + Excerpt(PartitionName(table.partition_keys, values)));
    }
    return reply;
  }

  DlfClient client_;
};

}  // namespace

std::unique_ptr<Service> NewDlfService(DlfSettings settings, std::stop_token stop) {
  return std::make_unique<DlfService>(std::move(settings), std::move(stop));
}

}  // namespace aglet::metastore
