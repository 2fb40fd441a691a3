// Reading a table by key.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>

#include "base/change_batch.h"
#include "base/clock.h"
#include "base/result.h"
#include "base/types.h"

namespace aglet {

// What a Source also is if its rows can be asked for by key. Columns are counted among those that the source gives.
class Lookup {
 public:
  struct Policy {
    bool cached = false;
    bool caches_missing_keys = true;
    std::optional<int64_t> max_cached_rows;
    std::optional<Duration> expiry_after_write;
    std::optional<Duration> expiry_after_access;
    int max_retries = 0;  // of a Find that fails with an IOError
  };

  // `keys` has, for each row, the number of the key that found it.
  using Take = std::function<Status(const RecordBatchPtr& rows, std::span<const uint32_t> keys)>;

  virtual ~Lookup() = default;

  virtual Policy policy() const = 0;
  virtual bool CanFindBy(int column, const SqlType& key_type) const = 0;

  // Gives the rows, as they are now, whose `columns` equal a row of `keys`, which holds no NULL and no row twice. What
  // is equal is the table's to say: several keys may find one row.
  virtual Status Find(std::span<const int> columns, std::span<const SqlType> key_types, const arrow::RecordBatch& keys,
                      const Take& take) = 0;
};

}  // namespace aglet
