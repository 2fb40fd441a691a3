#include "exec/bounded/database.h"

#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <utility>

namespace aglet::exec::bounded {
namespace {

// DuckDB's messages speak of its own settings and of SQL that the user never wrote.
Status Explain(std::string_view message) {
  message = message.substr(0, message.find('\n'));
  const auto says = [&](std::string_view words) { return absl::StrContainsIgnoreCase(message, words); };
  if (says("More than one row returned by a subquery")) {
    return Status::Invalid("a subquery that is used as a value gave more than one row");
  }
  if (says("Out of Memory")) {
    if (says("max_temp_directory_size") || says("offload")) {
      return Status::IOError("the disk has no room for the query's scratch files; set TMPDIR to a folder with more");
    }
    return Status::Invalid("the query holds more at once than fits in its memory; raise 'aglet.memory'");
  }
  if (says("IO Error")) return Status::IOError("the query's scratch files under TMPDIR failed: ", message);
  if (says("non-inner join on subquery")) {
    return Status::NotImplemented("a subquery in the condition of a RIGHT or FULL JOIN is not supported");
  }
  if (says("Non-inner join on correlated") || says("join type for flattening correlated")) {
    return Status::NotImplemented("a RIGHT or FULL JOIN is not supported in this correlated subquery");
  }
  if (says("expression depth") || says("memory exhausted")) return Status::Invalid("the query is nested too deeply");
  if (says("Not implemented")) return Status::NotImplemented("this query is not supported; DuckDB says: ", message);
  return Status::UnknownError("DuckDB failed to run the query: ", message);
}

}  // namespace

Result<std::unique_ptr<Database>> Database::Open(int threads, int64_t memory_bytes) {
  ARROW_RETURN_NOT_OK(LoadLibrary());
  std::unique_ptr<Database> opened(new Database);
  ARROW_ASSIGN_OR_RAISE(opened->scratch_, ScratchFolder::Make());
  const std::pair<const char*, std::string> settings[] = {
      {"threads", std::to_string(threads)},
      {"memory_limit", fmt::format("{}B", memory_bytes)},
      {"temp_directory", opened->scratch_->path() + "/query"},
      {"autoinstall_known_extensions", "false"},
      {"autoload_known_extensions", "false"},
      {"enable_external_access", "false"},
      {"preserve_insertion_order", "false"},
      {"asof_loop_join_threshold", "0"},  // a side that is wrongly thought small would make it quadratic
      // The first reads an input twice. The second trades a sort, which spills, for states that cannot. The others look
      // for what our statements never have.
      {"disabled_optimizers", "window_self_join,top_n_window_elimination,common_subplan,late_materialization"},
  };
  duckdb_config config = nullptr;
  Duck().create_config(&config);
  const Owned<duckdb_config, &Library::destroy_config> owned_config(config);
  for (const auto& [name, value] : settings) {
    if (Duck().set_config(config, name, value.c_str()) != DuckDBSuccess) return Explain(fmt::format("bad {}", name));
  }
  duckdb_database database = nullptr;
  char* error = nullptr;
  // Without a path, even this one, DuckDB forbids itself the scratch folder.
  if (Duck().open_ext(":memory:", &database, config, &error) != DuckDBSuccess) {
    const std::unique_ptr<char, void (*)(void*)> owned_error(error, Duck().free);
    return Explain(error);
  }
  opened->database_.reset(database);
  duckdb_connection connection = nullptr;
  if (Duck().connect(database, &connection) != DuckDBSuccess) return Explain("no connection");
  opened->connection_.reset(connection);
  return opened;
}

Status Database::Run(const std::string& select, const std::function<bool(Chunk)>& take) {
  duckdb_prepared_statement prepared = nullptr;
  const duckdb_state state = Duck().prepare(connection(), select.c_str(), &prepared);
  const Owned<duckdb_prepared_statement, &Library::destroy_prepare> owned(prepared);
  if (state != DuckDBSuccess) return Explain(Duck().prepare_error(prepared));
  duckdb_result result{};
  const absl::Cleanup destroy = [&] { Duck().destroy_result(&result); };
  if (Duck().execute_prepared_streaming(prepared, &result) != DuckDBSuccess) {
    const char* error = Duck().result_error(&result);
    return Explain(error == nullptr ? "no reason given" : error);
  }
  while (Chunk chunk{Duck().fetch_chunk(result)}) {
    if (!take(std::move(chunk))) return Status::OK();
  }
  const char* error = Duck().result_error(&result);
  return error == nullptr ? Status::OK() : Explain(error);
}

void Database::Interrupt() { Duck().interrupt(connection()); }

}  // namespace aglet::exec::bounded
