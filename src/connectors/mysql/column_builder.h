#pragma once

#include <absl/time/time.h>
#include <arrow/buffer_builder.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/calendar.h"
#include "base/result.h"
#include "base/types.h"
#include "connectors/mysql/binary_json.h"
#include "connectors/mysql/column.h"
#include "connectors/mysql/transcoder.h"
#include "connectors/mysql/value.h"

namespace aglet::mysql {

// Collects a MySQL column's values as an Arrow array of the declared type: a sink for ReadValue.
// A value that the type cannot hold exactly becomes a null and an error in status().
class ColumnBuilder {
 public:
  // `source` must outlive it. `zone` is the one in which the server shows a TIMESTAMP.
  static Result<ColumnBuilder> Make(const MysqlColumn& source, const SqlType& declared, absl::TimeZone zone,
                                    JsonStyle json = {});

  // Makes room for this many values in all. Adding a value does not.
  Status Reserve(int64_t capacity);

  void Null();
  void Signed(int64_t value) {
    if (value < min_ || value > max_) [[unlikely]] {
      return OtherInteger(value);
    }
    Put(value);
  }
  void Unsigned(uint64_t value) { value <= INT64_MAX ? Signed(static_cast<int64_t>(value)) : OtherInteger(value); }
  void Real(double value);
  void DecimalText(std::string_view text);
  void PackedDecimal(const ValueFormat& format, std::string_view bytes);
  void Bytes(std::string_view value) {
    if (static_cast<int64_t>(value.size()) > plain_bytes_) [[unlikely]] {
      return OtherBytes(value);
    }
    PutBytes(value);
  }
  void BinaryJson(std::string_view document);
  void Compressed(std::string_view bytes);
  void Civil(const DateTime& value);
  void Instant(int64_t micros);
  void Time(int64_t micros);

  const Status& status() const { return status_; }

  // The values so far, after which it starts again with no room and no error.
  Result<std::shared_ptr<arrow::ArrayData>> Finish();

 private:
  ColumnBuilder(const MysqlColumn& source, SqlType declared, absl::TimeZone zone, JsonStyle json);

  // Writes all eight bytes whatever the width, for which Reserve leaves room.
  void Put(int64_t value) {
    std::memcpy(values_.mutable_data() + values_.length(), &value, sizeof value);
    values_.UnsafeAdvance(width_);
  }
  void PutBytes(std::string_view value) {
    if (bytes_.length() + static_cast<int64_t>(value.size()) >= bytes_.capacity() && !Grow(value.size())) return;
    bytes_.UnsafeAppend(value);
    Put(bytes_.length());
  }
  bool Grow(size_t bytes);
  void PutNull();
  void PutText(std::string_view utf8);
  bool PutNumber(Int128 unscaled, int scale);
  bool PutTimestamp(int64_t micros);
  void PutClock(std::string_view text);
  void PutSet(uint64_t members);
  void PutVector(std::string_view bytes);
  bool ReserveElements(int64_t more);
  void EndArray();
  void OtherInteger(Int128 value);
  void OtherBytes(std::string_view value);
  void SpellBytes(std::string_view value);
  void Reject(std::string_view value);
  int64_t length() const { return std::max<int64_t>(0, values_.length() / width_ - (has_offsets_ ? 1 : 0)); }
  int64_t end_offset() const { return elements_ ? elements_->length() : bytes_.length(); }

  const MysqlColumn* source_;
  SqlType declared_;
  ZoneOffsets zone_;
  JsonStyle json_;
  std::unique_ptr<Transcoder> transcoder_;
  int width_ = 0;  // of a value or an offset; a boolean takes a byte until Finish
  bool has_offsets_ = false;
  bool is_text_ = false;
  int64_t min_ = 1;  // the integers that are stored as they are; none unless the declared type is an integer
  int64_t max_ = 0;
  int64_t plain_bytes_ = -1;  // strings up to this size are stored as they are

  arrow::BufferBuilder values_;
  arrow::BufferBuilder bytes_;
  int64_t expected_bytes_ = 0;
  std::vector<int64_t> null_rows_;
  std::unique_ptr<ColumnBuilder> elements_;  // of an ARRAY
  int64_t element_capacity_ = 0;
  std::string scratch_;
  Status status_;
};

}  // namespace aglet::mysql
