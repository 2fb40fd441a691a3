#include "connectors/registry.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "connectors/datagen/datagen_source.h"
#include "connectors/hudi/hudi_connector.h"
#include "connectors/mysql/mysql_source.h"
#include "connectors/simple_sinks.h"

namespace aglet {
namespace {

struct Connector {
  std::string_view name;
  Result<std::unique_ptr<Source>> (*open_source)(const ScanRequest&);
  Result<std::unique_ptr<Sink>> (*open_sink)(const WriteRequest&);
};

constexpr Connector kConnectors[] = {{"blackhole", nullptr, OpenBlackholeSink},
                                     {"datagen", datagen::OpenSource, nullptr},
                                     {"hudi", hudi::OpenSource, hudi::OpenSink},
                                     {"mysql-cdc", mysql::OpenSource, nullptr},
                                     {"print", nullptr, OpenPrintSink}};

Result<const Connector*> Prepare(TableDefinition& table) {
  ARROW_ASSIGN_OR_RAISE(table.options, table.options.ExpandReferences());
  for (const auto& [key, value] : table.inherited.entries()) {
    if (!table.options.Find(key)) table.options.Set(key, value);
  }
  ARROW_ASSIGN_OR_RAISE(const std::string name, table.options.Require("connector"));
  std::vector<std::string_view> names;
  for (const Connector& connector : kConnectors) {
    if (connector.name == name) return &connector;
    names.push_back(connector.name);
  }
  if (const auto nearest = NearestName(name, names)) {
    return Status::Invalid("there is no connector '", name, "'; did you mean '", *nearest, "'?");
  }
  return Status::NotImplemented("the connector '", name, "' is not supported; Aglet has ", absl::StrJoin(names, ", "));
}

Result<std::unique_ptr<Source>> Open(ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const Connector* connector, Prepare(request.table));
  if (connector->open_source == nullptr) return Status::Invalid("the connector '", connector->name, "' cannot be read");
  return connector->open_source(request);
}

Result<std::unique_ptr<Sink>> Open(WriteRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const Connector* connector, Prepare(request.table));
  if (connector->open_sink == nullptr)
    return Status::Invalid("the connector '", connector->name, "' cannot be written");
  return connector->open_sink(request);
}

}  // namespace

Result<std::unique_ptr<Source>> OpenSource(ScanRequest request) {
  return Annotate(Open(request), "table `" + request.table.name + "`");
}

Result<std::unique_ptr<Sink>> OpenSink(WriteRequest request) { return Open(request); }

bool KeepsState(const TableDefinition& table) {
  TableDefinition prepared = table;
  const Result<const Connector*> connector = Prepare(prepared);
  return connector.ok() && (*connector)->open_sink == hudi::OpenSink;
}

Result<std::shared_ptr<Storage>> OpenStateFolder(TableDefinition table, std::string_view position_name) {
  ARROW_RETURN_NOT_OK(Prepare(table));
  return hudi::OpenStateFolder(table, position_name);
}

std::vector<std::string> SinkKey(const TableDefinition& table) {
  if (!table.primary_key.empty()) return table.primary_key;
  const std::string fields = table.options.GetString("hoodie.datasource.write.recordkey.field", "uuid");
  std::vector<std::string> key = absl::StrSplit(fields, absl::ByAnyChar(", "), absl::SkipEmpty());
  std::erase_if(key, [&](const std::string& name) { return !FindColumn(table.columns, name); });
  return key;
}

}  // namespace aglet
