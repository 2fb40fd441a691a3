// The content of a delete block: i32 version, i32 length, then the keys.
//
// Version 3 is an Avro array of {key: [null, string], partition: [null, string], ordering: AvroOrdering}.
// "No ordering value" is the int 0 in every version.
//
// Versions 1 and 2 are Kryo 4's form of a HoodieKey[] and of a DeleteRecord[]:
//   class      varint: 0 null; 1, a name's number, and the name when it first appears; else 2 + a registered number
//   reference  before each object but boxed primitives: 0 null, 1 new, else 2 + the number of an earlier object
//   array         class, reference, varint(count + 1), elements
//   DeleteRecord  class, reference, HoodieKey, then the ordering value's class and object
//   HoodieKey     class, reference, then reference and string for the partition, and again for the key
//   string     ASCII with 0x80 set on its last byte; or else n = UTF-16 length + 1, as 0x80 | 0x40 if more follow | the
//              low 6 bits, then the rest as a varint, then each UTF-16 unit in UTF-8
#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "base/result.h"
#include "hudi/format/log_file.h"

namespace aglet::hudi {

// The versions.
constexpr int32_t kKryoKeysDeletes = 1;
constexpr int32_t kKryoDeletes = 2;
constexpr int32_t kAvroDeletes = 3;

// The branches of the ordering value in version 3.
enum class AvroOrdering : int64_t {
  kNull,
  kBoolean,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kBytes,
  kString,
  kDate,
  kDecimal,
  kTime,
  kTimestamp,
  kArray
};

// Writes deletes in the version that all readers of the table's version know.
class DeleteBlockBuilder {
 public:
  DeleteBlockBuilder(int table_version, std::string_view partition_path);

  // See LogFileWriter::Delete for `ordering`, of which `row` is the key's.
  void Add(std::string_view record_key, const arrow::Array* ordering = nullptr, int64_t row = 0);
  int64_t count() const { return count_; }
  int64_t bytes() const { return std::ssize(records_); }
  // The content. Starts afresh.
  std::string Finish();

 private:
  bool kryo_;
  std::string partition_;  // encoded
  std::string records_;
  int64_t count_ = 0;
};

// See LogBlock::ReadDeletes. For several ordering fields, `ordering_type` is a struct.
Result<DeletedKeys> ParseDeleteBlock(std::string_view content, const std::shared_ptr<arrow::DataType>& ordering_type);

}  // namespace aglet::hudi
