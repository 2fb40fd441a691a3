// Base files: Parquet with the meta columns first, and the Avro schema, key range and a bloom filter in the footer.
// They are written in the forms that the oldest readers know: version 1 pages, plain or dictionary encoding,
// three-level lists and fixed-length decimals.
#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/column_filter.h"
#include "base/result.h"
#include "hudi/format/stored_rows.h"
#include "storage/storage.h"

namespace aglet::hudi {

enum class Codec { kUncompressed, kSnappy, kGzip, kZstd };
// A value of hoodie.parquet.compression.codec.
Result<Codec> ParseCodec(std::string_view name);

// For one thread at a time. After an error, or without Close, the file is garbage for the caller to delete.
class BaseFileWriter {
 public:
  static Result<std::unique_ptr<BaseFileWriter>> Create(Storage& storage, DataFileSpec spec,
                                                        Codec codec = Codec::kSnappy);
  virtual ~BaseFileWriter() = default;

  // Encodes the rows at once, and ends the row group at about a million rows or 32 MB.
  virtual Status Write(const StoredRows& rows) = 0;
  // Writes out what is buffered and frees it.
  virtual Status EndRowGroup() = 0;
  // Makes the file durable.
  virtual Result<WrittenFile> Close() = 0;

  virtual int64_t rows() const = 0;
  // About how large the file would be if closed now.
  virtual int64_t bytes() const = 0;
};

// Thread-safe, and its streams are independent of each other.
class BaseFileReader {
 public:
  // Reads the footer. A file whose size is not `expected_size` is damaged.
  static Result<std::shared_ptr<BaseFileReader>> Open(Storage& storage, std::string_view path,
                                                      std::optional<int64_t> expected_size = std::nullopt);
  // `name` is for messages.
  static Result<std::shared_ptr<BaseFileReader>> Open(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                                      std::string name);
  virtual ~BaseFileReader() = default;

  virtual int64_t rows() const = 0;
  virtual int row_group_count() const = 0;
  virtual int64_t rows(int row_group) const = 0;
  // False only if the statistics prove that no row of the group meets all the filters.
  virtual bool MayMatch(int row_group, std::span<const ColumnFilter> filters) const = 0;

  // False only if the footer's key range or bloom filter proves that the file lacks the key.
  virtual bool MayContainKey(std::string_view record_key) const = 0;

  // With the meta columns. Derived from the Parquet schema if the footer has none.
  virtual Result<std::string> AvroSchema() const = 0;
  // The columns as they are stored. An INT96 shows as a timestamp in seconds, a unit that no other has.
  virtual Result<std::shared_ptr<arrow::Schema>> StoredSchema() const = 0;

  // The row groups' rows, in the order given. A batch never spans two groups.
  virtual Result<std::unique_ptr<BatchStream>> Read(std::shared_ptr<arrow::Schema> wanted,
                                                    std::vector<int> row_groups) const = 0;
  Result<std::unique_ptr<BatchStream>> ReadAll(std::shared_ptr<arrow::Schema> wanted) const;
};

}  // namespace aglet::hudi
