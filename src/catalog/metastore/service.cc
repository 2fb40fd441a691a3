#include "catalog/metastore/service.h"

#include <absl/strings/ascii.h>

#include <algorithm>
#include <set>
#include <utility>

#include "catalog/metastore/partition_name.h"

namespace aglet::metastore {
namespace {

constexpr size_t kMostExcerptBytes = 600;

using absl::AsciiStrToLower;

void LowerNames(std::vector<Column>& columns) {
  for (Column& column : columns) absl::AsciiStrToLower(&column.name);
}

Table WithLowerNames(Table table) {
  absl::AsciiStrToLower(&table.database);
  absl::AsciiStrToLower(&table.name);
  LowerNames(table.storage.columns);
  LowerNames(table.partition_keys);
  return table;
}

template <typename T>
Result<std::optional<T>> IfFound(Result<T> result) {
  if (result.status().IsKeyError()) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(T found, std::move(result));
  return found;
}

template <typename T>
Result<std::vector<T>> Sorted(Result<std::vector<T>> result) {
  if (result.ok()) std::ranges::sort(*result);
  return result;
}

// Whether `stored` is what creating `wanted` makes, and so not another writer's. Services add parameters of their own.
bool CameFrom(const Database& stored, const Database& wanted) {
  return stored.description == wanted.description && std::ranges::includes(stored.parameters, wanted.parameters);
}

bool CameFrom(const Table& stored, const Table& wanted) {
  const auto same_names = [](const std::vector<Column>& a, const std::vector<Column>& b) {
    return std::ranges::equal(a, b, {}, &Column::name, &Column::name);
  };
  return same_names(stored.storage.columns, wanted.storage.columns) &&
         same_names(stored.partition_keys, wanted.partition_keys) &&
         std::ranges::includes(stored.storage.serde_parameters, wanted.storage.serde_parameters) &&
         std::ranges::includes(stored.parameters, wanted.parameters);
}

PartitionValues ValuesOf(const PartitionValues& values) { return values; }
PartitionValues ValuesOf(const Partition& partition) { return partition.values; }

class ServiceMetastore final : public Metastore {
 public:
  explicit ServiceMetastore(std::unique_ptr<Service> service) : service_(std::move(service)) {}

  std::string Describe() const override { return service_->Describe(); }
  bool manages_folders() const override { return service_->manages_folders(); }

  Result<std::vector<std::string>> ListDatabases() override { return Sorted(service_->ListDatabases()); }

  Result<std::optional<Database>> FindDatabase(const std::string& name) override {
    return IfFound(service_->GetDatabase(AsciiStrToLower(name)));
  }

  Status CreateDatabase(const Database& database) override {
    Database wanted = database;
    absl::AsciiStrToLower(&wanted.name);
    Status status = service_->CreateDatabase(wanted);
    if (!status.IsAlreadyExists() || !service_->resent()) return status;
    ARROW_ASSIGN_OR_RAISE(const Database stored, service_->GetDatabase(wanted.name));
    return CameFrom(stored, wanted) ? Status::OK() : status;
  }

  Status DropDatabase(const std::string& name, bool cascade, bool delete_data) override {
    Status status = service_->DropDatabase(AsciiStrToLower(name), cascade, delete_data);
    const bool resent = service_->resent();
    if (status.IsInvalid()) {  // Hive 2 and 3 answer with a NullPointerException if it is missing.
      if (Status found = service_->GetDatabase(AsciiStrToLower(name)).status(); found.IsKeyError()) status = found;
    }
    return status.IsKeyError() && resent ? Status::OK() : status;
  }

  Result<std::vector<std::string>> ListTables(const std::string& database) override {
    auto names = service_->ListTables(AsciiStrToLower(database));
    if (names.ok() ? names->empty() : names.status().IsInvalid()) {
      ARROW_RETURN_NOT_OK(service_->GetDatabase(AsciiStrToLower(database)));
    }
    return Sorted(std::move(names));
  }

  Result<std::optional<Table>> FindTable(const std::string& database, const std::string& name) override {
    return IfFound(service_->GetTable(AsciiStrToLower(database), AsciiStrToLower(name)));
  }

  Result<Table> CreateTable(const Table& table) override {
    const Table wanted = WithLowerNames(table);
    const Status status = service_->CreateTable(wanted);
    if (status.IsInvalid()) ARROW_RETURN_NOT_OK(service_->GetDatabase(wanted.database));
    if (!status.ok() && !(status.IsAlreadyExists() && service_->resent())) return status;
    ARROW_ASSIGN_OR_RAISE(Table stored, service_->GetTable(wanted.database, wanted.name));
    if (!status.ok() && !CameFrom(stored, wanted)) return status;
    return stored;
  }

  Status AlterTable(const std::string& name, const Table& altered, bool cascade) override {
    const Table wanted = WithLowerNames(altered);
    const std::string old_name = AsciiStrToLower(name);
    const bool renames = old_name != wanted.name;
    if (renames) {
      ARROW_ASSIGN_OR_RAISE(const auto taken, FindTable(wanted.database, wanted.name));
      if (taken) return Status::AlreadyExists(Describe(), " already has a table ", wanted.database, ".", wanted.name);
    }
    Status status = service_->AlterTable(old_name, wanted, cascade);
    const bool resent = service_->resent();
    status = OrMissing(status, wanted.database, old_name);
    return renames && resent && status.IsKeyError() ? service_->GetTable(wanted.database, wanted.name).status()
                                                    : status;
  }

  Status DropTable(const std::string& database, const std::string& name, bool delete_data) override {
    const Status status = service_->DropTable(AsciiStrToLower(database), AsciiStrToLower(name), delete_data);
    return status.IsKeyError() && service_->resent() ? Status::OK() : status;
  }

  Result<std::vector<PartitionValues>> ListPartitions(const Table& table) override {
    const auto names = service_->ListPartitionNames(table);
    ARROW_RETURN_NOT_OK(OrMissing(names.status(), table.database, table.name));
    if (names->empty()) ARROW_RETURN_NOT_OK(service_->GetTable(table.database, table.name));
    std::vector<PartitionValues> values;
    values.reserve(names->size());
    for (const std::string& name : *names) values.push_back(ParsePartitionName(name));
    std::ranges::sort(values);
    return values;
  }

  Result<std::vector<Partition>> FindPartitions(const Table& table, std::span<const PartitionValues> values) override {
    std::vector<Partition> found;
    ARROW_RETURN_NOT_OK(InBatches(table, values, [&](std::span<const PartitionValues> batch) -> Status {
      ARROW_ASSIGN_OR_RAISE(auto partitions, service_->FindPartitions(table, batch));
      std::ranges::move(partitions, std::back_inserter(found));
      return Status::OK();
    }));
    return found;
  }

  Status AddPartitions(const Table& table, std::span<const Partition> partitions) override {
    return InBatches(table, partitions, [&](std::span<Partition> batch) {
      for (Partition& partition : batch) LowerNames(partition.storage.columns);
      return service_->AddPartitions(table, batch);
    });
  }

  Status AlterPartitions(const Table& table, std::span<const Partition> partitions) override {
    return InBatches(table, partitions, [&](std::span<Partition> batch) {
      for (Partition& partition : batch) LowerNames(partition.storage.columns);
      return service_->AlterPartitions(table, batch);
    });
  }

  Status DropPartitions(const Table& table, std::span<const PartitionValues> values) override {
    return InBatches(table, values,
                     [&](std::span<const PartitionValues> batch) { return service_->DropPartitions(table, batch); });
  }

 private:
  // Hive has no one way to say that a table is missing, so a refusal is followed by a look.
  Status OrMissing(const Status& status, const std::string& database, const std::string& table) {
    if (!status.IsInvalid()) return status;
    const Status found = service_->GetTable(database, table).status();
    return found.IsKeyError() ? found : status;
  }

  // Hive refuses a batch that names a partition twice, so only the first mention is sent.
  template <typename Item, typename Send>
  Status InBatches(const Table& table, std::span<const Item> items, const Send& send) {
    std::set<PartitionValues> seen;
    std::vector<Item> batch;
    for (const Item& item : items) {
      if (ValuesOf(item).size() != table.partition_keys.size()) {
        return Status::Invalid("the table ", table.database, ".", table.name, " in ", Describe(), " has ",
                               table.partition_keys.size(), " partition columns, not ", ValuesOf(item).size());
      }
      if (seen.insert(ValuesOf(item)).second) batch.push_back(item);
      if (batch.size() == service_->batch_size() || (&item == &items.back() && !batch.empty())) {
        ARROW_RETURN_NOT_OK(OrMissing(send(batch), table.database, table.name));
        batch.clear();
      }
    }
    return Status::OK();
  }

  std::unique_ptr<Service> service_;
};

}  // namespace

std::unique_ptr<Metastore> MetastoreOver(std::unique_ptr<Service> service) {
  return std::make_unique<ServiceMetastore>(std::move(service));
}

std::string Excerpt(std::string_view message) {
  message = absl::StripAsciiWhitespace(message);
  std::string line(message.substr(0, std::min(message.find('\n'), kMostExcerptBytes)));
  std::ranges::replace_if(line, absl::ascii_iscntrl, ' ');
  return line;
}

}  // namespace aglet::metastore
