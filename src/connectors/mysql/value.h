// One value, as a result set in the binary protocol or a binlog row holds it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "base/row_limit.h"
#include "connectors/mysql/bytes.h"
#include "connectors/mysql/column.h"

namespace aglet::mysql {

using Int128 = __int128;
constexpr int64_t kMicrosPerSecond = 1'000'000;
constexpr int64_t kMicrosPerDay = 86'400 * kMicrosPerSecond;

enum class Encoding : uint8_t {
  // In both.
  kSigned,
  kUnsigned,
  kFloat,
  kDouble,
  kBytes,
  // In result sets.
  kDecimalText,
  kResultDateTime,
  kResultTime,
  // In the binlog.
  kYear,
  kPackedDecimal,
  kPackedDate,
  kPackedTime,
  kPackedDateTime,
  kPackedTimestamp,
  kBinaryJson,
  // In MariaDB's binlog. The old forms are from before MySQL 5.6, and MariaDB gave them fractions in its own way.
  kCompressed,
  kOldTime,
  kOldDateTime,
  kOldTimestamp,
};

struct ValueFormat {
  static constexpr uint8_t kPackedLength = 9;

  Encoding encoding = Encoding::kBytes;
  uint8_t length_bytes = 0;  // the size of the length before the value, or kPackedLength; 0 if it has a fixed size
  uint8_t size = 0;          // that fixed size
  uint8_t precision = 0;     // of a packed decimal
  uint8_t scale = 0;         // of that, or of the second in an old form

  [[gnu::always_inline]] std::string_view Take(ByteReader& row) const {
    if (length_bytes == 0) return row.Take(size);
    return row.Take(length_bytes == kPackedLength ? row.Packed() : row.Integer(length_bytes));
  }
};

ValueFormat ResultFormat(TypeCode code, bool is_unsigned);

// Reads a column's share of a table map's metadata, and changes `code` to the MysqlColumn::binlog_code of such a
// column. The map does not tell the `fraction_digits` of the old forms. None for a type whose values cannot even be
// skipped.
std::optional<ValueFormat> BinlogFormat(TypeCode& code, ByteReader& metadata, int fraction_digits);

// MySQL allows a zero year, month or day, and by request a 31st of February.
struct DateTime {
  int year = 0;
  int month = 0;
  int day = 0;
  int64_t micros = 0;  // since midnight
};

DateTime ToDateTime(int64_t micros_since_1970);

// With six digits of fraction, so that the text of dates sorts as they do.
std::string FormatDateTime(const DateTime& value);
inline std::string FormatInstant(int64_t micros) { return FormatDateTime(ToDateTime(micros)); }
std::string FormatTime(int64_t micros);

DateTime ReadResultDateTime(std::string_view bytes);
int64_t ReadResultTime(std::string_view bytes);
DateTime ReadPackedDateTime(std::string_view bytes);
int64_t ReadPackedTime(std::string_view bytes);
int64_t ReadPackedTimestamp(std::string_view bytes);
DateTime ReadOldDateTime(std::string_view bytes, int digits);
int64_t ReadOldTime(std::string_view bytes, int digits);
int64_t ReadOldTimestamp(std::string_view bytes, int digits);

// The value of a COMPRESSED column, which may be in `scratch`. None if it is malformed or larger than a row may be.
std::optional<std::string_view> Uncompress(std::string_view bytes, std::string& scratch);

// The first is for up to 38 digits.
Int128 ReadPackedDecimal(const ValueFormat& format, std::string_view bytes);
std::string FormatPackedDecimal(const ValueFormat& format, std::string_view bytes);
// Without the zeros of ZEROFILL.
std::string_view TrimDecimal(std::string_view text);

// Hands the value to the member of `sink` for its kind. `bytes` is what format.Take gave.
template <typename Sink>
[[gnu::always_inline]] inline void ReadValue(const ValueFormat& format, std::string_view bytes, Sink& sink) {
  switch (format.encoding) {
    case Encoding::kSigned: return sink.Signed(SignedLittleEndian(bytes));
    case Encoding::kUnsigned: return sink.Unsigned(LittleEndian(bytes));
    case Encoding::kFloat: return sink.Real(Load<float>(bytes));
    case Encoding::kDouble: return sink.Real(Load<double>(bytes));
    case Encoding::kBytes: return sink.Bytes(bytes);
    case Encoding::kDecimalText: return sink.DecimalText(TrimDecimal(bytes));
    case Encoding::kResultDateTime: return sink.Civil(ReadResultDateTime(bytes));
    case Encoding::kResultTime: return sink.Time(ReadResultTime(bytes));
    case Encoding::kYear: return sink.Unsigned(bytes[0] == 0 ? 0 : 1900 + LittleEndian(bytes));
    case Encoding::kPackedDecimal: return sink.PackedDecimal(format, bytes);
    case Encoding::kPackedDate: {
      const auto bits = static_cast<int>(LittleEndian(bytes));
      return sink.Civil({.year = bits >> 9, .month = bits >> 5 & 15, .day = bits & 31});
    }
    case Encoding::kPackedTime: return sink.Time(ReadPackedTime(bytes));
    case Encoding::kPackedDateTime: return sink.Civil(ReadPackedDateTime(bytes));
    case Encoding::kPackedTimestamp:
    case Encoding::kOldTimestamp: {
      const bool old = format.encoding == Encoding::kOldTimestamp;
      const int64_t micros = old ? ReadOldTimestamp(bytes, format.scale) : ReadPackedTimestamp(bytes);
      return micros == 0 ? sink.Civil({}) : sink.Instant(micros);
    }
    case Encoding::kOldTime: return sink.Time(ReadOldTime(bytes, format.scale));
    case Encoding::kOldDateTime: return sink.Civil(ReadOldDateTime(bytes, format.scale));
    case Encoding::kBinaryJson: return sink.BinaryJson(bytes);
    case Encoding::kCompressed: return sink.Compressed(bytes);
  }
}

}  // namespace aglet::mysql
