#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/scratch.h"
#include "exec/bounded/library.h"

namespace aglet::exec::bounded {

// A DuckDB in memory, for one statement. It touches no file outside its scratch folder, and no network.
class Database {
 public:
  // The threads include the one that calls Run.
  static Result<std::unique_ptr<Database>> Open(int threads, int64_t memory_bytes);

  duckdb_connection connection() const { return connection_.get(); }

  // Hands over the result as it is computed, until `take` returns false. Chunks must not outlive the database.
  Status Run(const std::string& select, const std::function<bool(Chunk)>& take);

  // Safe from any thread. It is forgotten if Run has yet to begin.
  void Interrupt();

 private:
  Database() = default;

  std::unique_ptr<ScratchFolder> scratch_;
  Owned<duckdb_database, &Library::close> database_;
  Owned<duckdb_connection, &Library::disconnect> connection_;
};

}  // namespace aglet::exec::bounded
