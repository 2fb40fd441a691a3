#include "connectors/registry.h"

#include <absl/strings/str_join.h>

#include "connectors/datagen/datagen_source.h"
#include "connectors/files/file_source.h"
#include "connectors/hudi/checks.h"
#include "connectors/hudi/declared_fields.h"
#include "connectors/hudi/hudi_connector.h"
#include "connectors/hudi/option_names.h"
#include "connectors/jdbc/jdbc_source.h"
#include "connectors/kafka/kafka_source.h"
#include "connectors/kafka/properties.h"
#include "connectors/memory/memory_source.h"
#include "connectors/mysql/metadata.h"
#include "connectors/mysql/mysql_source.h"
#include "connectors/mysql/settings.h"
#include "connectors/simple_sinks.h"
#include "storage/access_options.h"

namespace aglet {
namespace {

struct Connector {
  std::string_view name;
  Result<std::unique_ptr<Source>> (*open_source)(const ScanRequest&) = nullptr;
  Result<std::unique_ptr<Sink>> (*open_sink)(const WriteRequest&) = nullptr;
  // None where opening has no effects, and so is the check.
  Result<SourceTraits> (*check_source)(const ScanRequest&) = nullptr;
  Status (*check_sink)(const WriteRequest&) = nullptr;
  // Each named by its key.
  std::vector<Column> (*metadata)(const TableDefinition&) = nullptr;
  Result<std::shared_ptr<Storage>> (*open_state_folder)(const TableDefinition&, std::string_view) = nullptr;
};

constexpr Connector kConnectors[] = {
    {"blackhole", nullptr, OpenBlackholeSink},
    {"datagen", datagen::OpenSource},
    {"filesystem", files::OpenSource, nullptr, files::CheckSource, nullptr, files::Metadata},
    {"hudi", hudi::OpenSource, hudi::OpenSink, hudi::CheckSource, hudi::CheckSink, hudi::Metadata,
     hudi::OpenStateFolder},
    {"jdbc", jdbc::OpenSource, nullptr, jdbc::CheckSource},
    {"kafka", kafka::OpenSource, nullptr, kafka::CheckSource, nullptr, kafka::Metadata},
    {memory::kConnector, memory::OpenSource},
    {"mysql-cdc", mysql::OpenSource, nullptr, mysql::CheckSource, nullptr, mysql::Metadata},
    {"print", nullptr, OpenPrintSink},
    {"upsert-kafka", kafka::OpenSource, nullptr, kafka::CheckSource, nullptr, kafka::Metadata}};

// Flink's own, which are not to be taken for misspellings of ours.
constexpr std::string_view kOtherConnectors[] = {"hive", "hbase", "kudu", "tidb-cdc", "db2-cdc", "doris", "redis"};

Result<const Connector*> Prepare(TableDefinition& table) {
  ARROW_ASSIGN_OR_RAISE(table, PrepareTable(std::move(table)));
  const std::string name = table.options.GetString("connector", table.options.GetString("connector.type", ""));
  if (name.empty()) ARROW_RETURN_NOT_OK(table.options.Require("connector"));
  std::vector<std::string_view> names;
  for (const Connector& connector : kConnectors) {
    if (connector.name == name) return &connector;
    if (connector.name != memory::kConnector) names.push_back(connector.name);
  }
  if (const auto nearest = NearestName(name, names); nearest && std::ranges::count(kOtherConnectors, name) == 0) {
    return Status::Invalid("there is no connector '", name, "'; did you mean '", *nearest, "'?");
  }
  return Status::NotImplemented("the connector '", name, "' is not supported; Aglet has ", absl::StrJoin(names, ", "));
}

// Gives each metadata column the type of its key.
Status ResolveMetadata(const Connector& connector, TableDefinition& table) {
  if (table.metadata.empty()) return Status::OK();
  const std::vector<Column> offered = connector.metadata != nullptr ? connector.metadata(table) : std::vector<Column>();
  for (MetadataColumn& column : table.metadata) {
    const std::optional<int> key = FindColumn(offered, column.key);
    if (!key) {
      const auto name_of = [](std::string* out, const Column& known) { out->append(known.name); };
      return Status::Invalid("the METADATA column `", column.column.name, "` asks for '", column.key, "', but ",
                             connector.name, " has ",
                             offered.empty() ? "no metadata" : "only " + absl::StrJoin(offered, ", ", name_of));
    }
    column.column.type = offered[*key].type;
  }
  return Status::OK();
}

Result<const Connector*> PrepareSource(TableDefinition& table) {
  ARROW_ASSIGN_OR_RAISE(const Connector* connector, Prepare(table));
  if (connector->open_source == nullptr) return Status::Invalid("the connector '", connector->name, "' cannot be read");
  ARROW_RETURN_NOT_OK(ResolveMetadata(*connector, table));
  return connector;
}

Result<const Connector*> PrepareSink(TableDefinition& table) {
  ARROW_ASSIGN_OR_RAISE(const Connector* connector, Prepare(table));
  if (connector->open_sink != nullptr) return connector;
  return Status::Invalid("the connector '", connector->name, "' cannot be written; Aglet writes Hudi tables");
}

Result<std::unique_ptr<Source>> Open(ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const Connector* connector, PrepareSource(request.table));
  return connector->open_source(request);
}

Result<SourceTraits> Check(ScanRequest& request) {
  ARROW_ASSIGN_OR_RAISE(const Connector* connector, PrepareSource(request.table));
  if (connector->check_source != nullptr) return connector->check_source(request);
  ARROW_ASSIGN_OR_RAISE(const auto source, connector->open_source(request));
  return source->traits();
}

}  // namespace

std::string ConnectorOf(const TableDefinition& table) {
  return table.options.GetString("connector", table.inherited.GetString("connector", ""));
}

Result<TableDefinition> PrepareTable(TableDefinition table) {
  // Only these have a use for the keys of stores, and the other connectors refuse what they do not know.
  if (const std::string name = table.options.GetString("connector", "hudi"); name == "hudi" || name == "filesystem") {
    for (const auto& [key, value] : table.inherited.entries()) {
      if (!table.options.Find(key) && (name == "hudi" || IsAccessOption(key))) table.options.Set(key, value);
    }
  }
  ARROW_ASSIGN_OR_RAISE(table.options, table.options.ExpandReferences());
  return table;
}

Result<std::unique_ptr<Source>> OpenSource(ScanRequest request) {
  const std::string context = "table `" + request.table.name + "`";
  return Annotate(Open(request), context);
}

std::vector<MetadataColumn> MetadataAsGiven(const TableDefinition& table) {
  TableDefinition prepared = table;
  return PrepareSource(prepared).ok() ? prepared.metadata : table.metadata;
}

Result<std::unique_ptr<Sink>> OpenSink(WriteRequest request) {
  ARROW_ASSIGN_OR_RAISE(const Connector* connector, PrepareSink(request.table));
  return connector->open_sink(request);
}

Result<SourceTraits> CheckSource(ScanRequest request) {
  const std::string context = "table `" + request.table.name + "`";
  return Annotate(Check(request), context);
}

Status CheckSink(WriteRequest request) {
  ARROW_ASSIGN_OR_RAISE(const Connector* connector, PrepareSink(request.table));
  return connector->check_sink != nullptr ? connector->check_sink(request) : connector->open_sink(request).status();
}

Status CheckDeclaration(const TableDefinition& table) {
  TableDefinition prepared = table;
  ARROW_ASSIGN_OR_RAISE(const Connector* connector, Prepare(prepared));
  return connector->open_source != nullptr ? CheckSource({.table = table}).status() : CheckSink({.table = table});
}

std::vector<OptionRemark> RemarkOnOptions(const TableDefinition& table) {
  std::vector<OptionRemark> remarks;
  const std::string connector = ConnectorOf(table);
  if (connector == "hudi") {
    std::vector<hudi::OptionNote> notes;
    std::ignore = hudi::NormalizeOptions(table.options, notes);
    for (const auto& [key, message] : notes) remarks.push_back({key, message, !hudi::IsKnownOption(key)});
  }
  for (const auto& [key, value] : table.options.entries()) {
    if (connector == "mysql-cdc" && mysql::IsIgnoredOption(key))
      remarks.push_back({key, "the option '" + key + "' has no effect: Aglet reads MySQL in its own way"});
    if (connector.ends_with("kafka") && kafka::IsIgnoredProperty(key))
      remarks.push_back({key, "the option '" + key + "' has no effect: Aglet reads Kafka in its own way"});
  }
  return remarks;
}

Result<std::shared_ptr<Storage>> OpenStateFolder(TableDefinition table, std::string_view position_name) {
  ARROW_ASSIGN_OR_RAISE(const Connector* connector, PrepareSink(table));
  if (connector->open_state_folder == nullptr) return nullptr;
  return connector->open_state_folder(table, position_name);
}

bool ReadsMessages(const TableDefinition& table) {
  const std::string connector = table.options.GetString("connector", "");
  return connector == "kafka" || connector == "upsert-kafka" || connector == "filesystem";
}

bool TakesUpserts(const TableDefinition& table) {
  TableDefinition prepared = table;
  const Result<const Connector*> connector = Prepare(prepared);
  return connector.ok() && (*connector)->name == "hudi" && hudi::TakesUpserts(prepared).ValueOr(false);
}

std::vector<std::string> SinkKey(const TableDefinition& table) { return hudi::KeyColumns(table); }

}  // namespace aglet
