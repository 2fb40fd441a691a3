// Arrow columns straight to and from the datums of an Avro block.
#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "hudi/format/avro_type.h"
#include "hudi/format/byte_buffer.h"
#include "hudi/format/sequence_numbers.h"
#include "hudi/format/stored_rows.h"

namespace aglet::hudi {

// Appends the rows from `first` up to `last`, each as an i32 length and a datum with the meta columns.
// The rows have passed CheckStoredRows.
void EncodeAvroRows(const StoredRows& rows, int64_t first, int64_t last, const DataFileSpec& spec,
                    SequenceNumbers& numbers, ByteBuffer& buffer);

// Gathers datums into a batch of those of the record's fields that are named in `wanted`, in their stored types.
class AvroRowDecoder {
 public:
  // `record` must outlive it.
  AvroRowDecoder(const AvroType& record, const arrow::Schema& wanted);
  ~AvroRowDecoder();
  AvroRowDecoder(const AvroRowDecoder&) = delete;
  AvroRowDecoder& operator=(const AvroRowDecoder&) = delete;

  Status Add(std::span<const std::string_view> datums);
  // Starts afresh.
  Result<RecordBatchPtr> Finish();

 private:
  class Field;

  const AvroType& record_;
  std::vector<Field> fields_;  // up to the last that is wanted
  int64_t rows_ = 0;
};

}  // namespace aglet::hudi
