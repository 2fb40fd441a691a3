// The program metastore_driver, through which tests call a Metastore. Each line of JSON on standard input names a
// "call" and its arguments, and gets a line with {"value": ...} or {"kind": ..., "message": ...}.
#include <absl/strings/escaping.h>

#include <csignal>
#include <iostream>
#include <nlohmann/json.hpp>
#include <thread>

#include "catalog/metastore/metastore.h"

namespace aglet::metastore {

using nlohmann::json;

void to_json(json& out, const Original& original) { out = absl::Base64Escape(original.bytes); }
void from_json(const json& in, Original& original) { absl::Base64Unescape(in.get<std::string>(), &original.bytes); }
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Database, name, description, location, parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Column, name, type, comment)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(StorageDescriptor, columns, location, input_format, output_format,
                                                serde, serde_parameters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Table, database, name, type, owner, storage, partition_keys, parameters,
                                                original)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Partition, values, storage, parameters, original)

namespace {

json Answer(const Status& status) {
  if (status.ok()) return {{"value", nullptr}};
  return {{"kind", status.IsAlreadyExists() ? "Already exists" : status.CodeAsString()}, {"message", status.message()}};
}

template <typename T>
json Answer(const Result<T>& result) {
  return result.ok() ? json{{"value", *result}} : Answer(result.status());
}

Options ToOptions(const json& object) {
  Options options;
  for (const auto& [key, value] : object.items()) options.Set(key, value);
  return options;
}

Result<std::unique_ptr<Metastore>> Open(const std::string& call, const json& in, const std::stop_token& stop) {
  if (call == "OpenDlf") return OpenDlf(ToOptions(in[0]), stop);
  ARROW_ASSIGN_OR_RAISE(const Options hive, ReadHiveConfiguration(in[0], ToOptions(in[1])));
  return OpenMetastore(hive, "hive.metastore.uris in hive-site.xml", stop);
}

json Call(Metastore& store, const std::string& call, const json& in) {
  const auto values = [&] { return in[1].get<std::vector<PartitionValues>>(); };
  const auto partitions = [&] { return in[1].get<std::vector<Partition>>(); };
  if (call == "ListDatabases") return Answer(store.ListDatabases());
  if (call == "FindDatabase") return Answer(store.FindDatabase(in[0]));
  if (call == "CreateDatabase") return Answer(store.CreateDatabase(in[0]));
  if (call == "DropDatabase") return Answer(store.DropDatabase(in[0], in[1], in[2]));
  if (call == "ListTables") return Answer(store.ListTables(in[0]));
  if (call == "FindTable") return Answer(store.FindTable(in[0], in[1]));
  if (call == "CreateTable") return Answer(store.CreateTable(in[0]));
  if (call == "AlterTable") return Answer(store.AlterTable(in[0], in[1], in[2]));
  if (call == "DropTable") return Answer(store.DropTable(in[0], in[1], in[2]));
  if (call == "ListPartitions") return Answer(store.ListPartitions(in[0]));
  if (call == "FindPartitions") return Answer(store.FindPartitions(in[0], values()));
  if (call == "AddPartitions") return Answer(store.AddPartitions(in[0], partitions()));
  if (call == "AlterPartitions") return Answer(store.AlterPartitions(in[0], partitions()));
  if (call == "DropPartitions") return Answer(store.DropPartitions(in[0], values()));
  return Answer(Status::NotImplemented(call));
}

void Serve() {
  std::stop_source stop;
  std::jthread stopper;
  std::unique_ptr<Metastore> store;
  for (std::string line; std::getline(std::cin, line);) {
    const json request = json::parse(line);
    const std::string call = request["call"];
    const json& arguments = request["arguments"];
    json answer = Answer(Status::OK());
    if (call == "StopAfter") {
      stopper = std::jthread([&stop, delay = Duration(arguments[0])] {
        std::this_thread::sleep_for(delay);
        stop.request_stop();
      });
    } else if (call.starts_with("Open")) {
      answer = Answer(Open(call, arguments, stop.get_token()).Value(&store));
    } else {
      answer = Call(*store, call, arguments);
    }
    std::cout << answer.dump(-1, ' ', false, json::error_handler_t::replace) << '\n' << std::flush;
  }
}

}  // namespace
}  // namespace aglet::metastore

int main() {  // NOLINT(bugprone-exception-escape): a malformed request is a broken test
  std::signal(SIGPIPE, SIG_IGN);
  aglet::metastore::Serve();
}
