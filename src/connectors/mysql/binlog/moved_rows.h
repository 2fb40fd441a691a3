#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <utility>
#include <vector>

#include "base/change_batch.h"
#include "base/gather.h"
#include "base/result.h"
#include "connectors/mysql/binlog/change_reader.h"
#include "connectors/mysql/table.h"

namespace aglet::mysql {

// Finds the rows that moved between shards during a first load, which showed them in their new shard before the binlog
// deletes them from the old. A sink whose key omits the shard would lose them, so they are given again.
class MovedRows {
 public:
  // Call for each change in the binlog's order. It is `shown` if it is left out because the load had its effect.
  void Note(const Changes& changes, RowRef change, bool shown);
  // After the last of these changes has been noted, and before they get their metadata columns.
  Status Keep(const Changes& changes);

  // None of this is stored, so there is no committing until it is empty.
  bool empty() const { return deleted_.empty() && kept_.empty(); }
  // Some of the rows, each as an update that changes nothing. Only once every watermark has been passed: until then
  // they may be older than those that the load showed.
  Result<ChangeBatch> Take(const std::deque<Table>& tables);

 private:
  struct Version {
    uint32_t row = 0;
    Key key;
    int64_t number = 0;
  };
  struct Kept {
    size_t shard = 0;
    RecordBatchPtr rows;
    std::vector<Version> versions;
  };

  absl::flat_hash_set<size_t> deleted_;  // the hashes of the keys whose last given change removed them
  // Those that came back unseen, by shard and key, with the number of their latest version.
  absl::flat_hash_map<std::pair<size_t, Key>, int64_t> latest_;
  int64_t versions_ = 0;
  std::map<uint32_t, std::vector<Version>> noted_;  // by part
  std::deque<Kept> kept_;
};

}  // namespace aglet::mysql
