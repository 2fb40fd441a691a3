#include "connectors/mysql/value.h"

#include <fmt/format.h>
#include <zlib.h>

#include <array>
#include <cstdlib>

#include "base/calendar.h"

namespace aglet::mysql {
namespace {

// A packed decimal is big-endian groups of nine digits in four bytes, with a shorter group at each end. The first
// bit is set unless the number is negative, in which case all the bits are inverted.
constexpr int kGroupDigits = 9;
constexpr uint8_t kGroupBytes[] = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
constexpr uint32_t kGroupLimit[] = {1,       10,        100,        1'000,       10'000,
                                    100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

int PackedBytes(int digits) { return digits / kGroupDigits * 4 + kGroupBytes[digits % kGroupDigits]; }

bool IsNegative(std::string_view packed) { return (packed[0] & 0x80) == 0; }

template <typename Visit>
void ForEachGroup(const ValueFormat& format, std::string_view bytes, Visit visit) {
  const uint8_t invert = IsNegative(bytes) ? 0xFF : 0;
  uint8_t mask = invert ^ 0x80;
  const char* next = bytes.data();
  const auto read = [&](int digits) {
    if (digits == 0) return;
    uint32_t group = 0;
    for (int i = 0; i < kGroupBytes[digits]; ++i, mask = invert)
      group = group << 8 | static_cast<uint8_t>(*next++ ^ mask);
    visit(group, digits);
  };
  const int whole = format.precision - format.scale;
  read(whole % kGroupDigits);
  for (int i = whole / kGroupDigits + format.scale / kGroupDigits; i > 0; --i) read(kGroupDigits);
  read(format.scale % kGroupDigits);
}

// The fraction of a second takes a byte for every two digits.
constexpr int64_t kFractionUnit[] = {0, 10'000, 100, 1};

int64_t ReadFraction(std::string_view bytes) {
  return static_cast<int64_t>(BigEndian(bytes)) * kFractionUnit[bytes.size()];
}

int64_t ToMicros(uint64_t hours, uint64_t minutes, uint64_t seconds) {
  return static_cast<int64_t>((hours * 3600 + minutes * 60 + seconds) * kMicrosPerSecond);
}

int64_t ReadResultClock(ByteReader& reader) {
  const uint8_t hours = reader.Byte();
  const uint8_t minutes = reader.Byte();
  const uint8_t seconds = reader.Byte();
  return ToMicros(hours, minutes, seconds) + static_cast<int64_t>(reader.Integer(4));
}

ValueFormat Fixed(Encoding encoding, int size) { return {.encoding = encoding, .size = static_cast<uint8_t>(size)}; }
ValueFormat Prefixed(Encoding encoding, uint8_t length_bytes) {
  return {.encoding = encoding, .length_bytes = length_bytes};
}

std::optional<ValueFormat> WithFraction(Encoding encoding, int size, int digits) {
  return digits > 6 ? std::nullopt : std::optional(Fixed(encoding, size + (digits + 1) / 2));
}

std::optional<ValueFormat> OldForm(Encoding encoding, const std::array<uint8_t, 7>& sizes, int digits) {
  if (digits > 6) return std::nullopt;
  return ValueFormat{.encoding = encoding, .size = sizes[digits], .scale = static_cast<uint8_t>(digits)};
}

int64_t MicrosPerUnit(int digits) { return kGroupLimit[6 - digits]; }
int64_t ReadDecimalClock(uint64_t hhmmss) { return ToMicros(hhmmss / 10'000, hhmmss / 100 % 100, hhmmss % 100); }

}  // namespace

ValueFormat ResultFormat(TypeCode code, bool is_unsigned) {
  const Encoding integer = is_unsigned ? Encoding::kUnsigned : Encoding::kSigned;
  switch (code) {
    case TypeCode::kTiny: return Fixed(integer, 1);
    case TypeCode::kShort:
    case TypeCode::kYear: return Fixed(integer, 2);
    case TypeCode::kInt24:
    case TypeCode::kLong: return Fixed(integer, 4);
    case TypeCode::kLongLong: return Fixed(integer, 8);
    case TypeCode::kFloat: return Fixed(Encoding::kFloat, 4);
    case TypeCode::kDouble: return Fixed(Encoding::kDouble, 8);
    case TypeCode::kDecimal: return Prefixed(Encoding::kDecimalText, ValueFormat::kPackedLength);
    case TypeCode::kDate:
    case TypeCode::kOldDateTime:
    case TypeCode::kOldTimestamp: return Prefixed(Encoding::kResultDateTime, 1);
    case TypeCode::kOldTime: return Prefixed(Encoding::kResultTime, 1);
    default: return Prefixed(Encoding::kBytes, ValueFormat::kPackedLength);
  }
}

std::optional<ValueFormat> BinlogFormat(TypeCode& code, ByteReader& metadata, int fraction_digits) {
  switch (code) {
    case TypeCode::kTiny: return Fixed(Encoding::kSigned, 1);
    case TypeCode::kShort: return Fixed(Encoding::kSigned, 2);
    case TypeCode::kInt24: return Fixed(Encoding::kSigned, 3);
    case TypeCode::kLong: return Fixed(Encoding::kSigned, 4);
    case TypeCode::kLongLong: return Fixed(Encoding::kSigned, 8);
    case TypeCode::kYear: return Fixed(Encoding::kYear, 1);
    case TypeCode::kFloat: metadata.Byte(); return Fixed(Encoding::kFloat, 4);
    case TypeCode::kDouble: metadata.Byte(); return Fixed(Encoding::kDouble, 8);
    case TypeCode::kDate: return Fixed(Encoding::kPackedDate, 3);
    case TypeCode::kTime: return WithFraction(Encoding::kPackedTime, 3, metadata.Byte());
    case TypeCode::kDateTime: return WithFraction(Encoding::kPackedDateTime, 5, metadata.Byte());
    case TypeCode::kTimestamp: return WithFraction(Encoding::kPackedTimestamp, 4, metadata.Byte());
    case TypeCode::kOldTime:
      code = TypeCode::kTime;
      return OldForm(Encoding::kOldTime, {3, 4, 4, 5, 5, 5, 6}, fraction_digits);
    case TypeCode::kOldDateTime:
      code = TypeCode::kDateTime;
      return OldForm(Encoding::kOldDateTime, {8, 6, 6, 7, 7, 7, 8}, fraction_digits);
    case TypeCode::kOldTimestamp:
      code = TypeCode::kTimestamp;
      return OldForm(Encoding::kOldTimestamp, {4, 5, 5, 6, 6, 7, 7}, fraction_digits);
    case TypeCode::kCompressedBlob:
    case TypeCode::kCompressedVarchar: {
      code = code == TypeCode::kCompressedBlob ? TypeCode::kBlob : TypeCode::kVarchar;
      std::optional<ValueFormat> format = BinlogFormat(code, metadata, 0);
      if (format) format->encoding = Encoding::kCompressed;
      return format;
    }
    case TypeCode::kVarchar: return Prefixed(Encoding::kBytes, metadata.Integer(2) > 255 ? 2 : 1);
    case TypeCode::kBit: {
      const bool odd_bits = metadata.Byte() != 0;
      return Fixed(Encoding::kBytes, metadata.Byte() + (odd_bits ? 1 : 0));
    }
    case TypeCode::kDecimal: {
      const uint8_t precision = metadata.Byte();
      const uint8_t scale = metadata.Byte();
      if (precision == 0 || scale > precision) return std::nullopt;
      ValueFormat format = Fixed(Encoding::kPackedDecimal, PackedBytes(precision - scale) + PackedBytes(scale));
      format.precision = precision;
      format.scale = scale;
      return format;
    }
    case TypeCode::kBlob:
    case TypeCode::kJson:
    case TypeCode::kGeometry:
    case TypeCode::kVector: {
      const uint8_t length_bytes = metadata.Byte();
      if (length_bytes == 0 || length_bytes > 4) return std::nullopt;
      return Prefixed(code == TypeCode::kJson ? Encoding::kBinaryJson : Encoding::kBytes, length_bytes);
    }
    case TypeCode::kString: {
      // Two bits of the real type are borrowed, inverted, for the high bits of a CHAR's size.
      const uint8_t real_type = metadata.Byte();
      const uint8_t size = metadata.Byte();
      code = static_cast<TypeCode>(real_type | 0x30);
      if (code == TypeCode::kString) return Prefixed(Encoding::kBytes, (real_type & 0x30) == 0x30 ? 1 : 2);
      if (size > 8 || (code != TypeCode::kEnum && code != TypeCode::kSet)) return std::nullopt;
      return Fixed(Encoding::kUnsigned, size);
    }
    default: return std::nullopt;
  }
}

std::string FormatTime(int64_t micros) {
  const int64_t seconds = std::abs(micros) / kMicrosPerSecond;
  return fmt::format("{}{:02}:{:02}:{:02}.{:06}", micros < 0 ? "-" : "", seconds / 3600, seconds / 60 % 60,
                     seconds % 60, std::abs(micros) % kMicrosPerSecond);
}

std::string FormatDateTime(const DateTime& value) {
  return fmt::format("{:04}-{:02}-{:02} {}", value.year, value.month, value.day, FormatTime(value.micros));
}

DateTime ToDateTime(int64_t micros_since_1970) {
  const Date date = DateOf(FloorDivide(micros_since_1970, kMicrosPerDay));
  return {static_cast<int>(date.year), static_cast<int>(date.month), static_cast<int>(date.day),
          FloorModulo(micros_since_1970, kMicrosPerDay)};
}

// Result sets leave out trailing parts that are zero, which is also what ByteReader gives for them.
DateTime ReadResultDateTime(std::string_view bytes) {
  ByteReader reader(bytes);
  return {static_cast<int>(reader.Integer(2)), reader.Byte(), reader.Byte(), ReadResultClock(reader)};
}

int64_t ReadResultTime(std::string_view bytes) {
  ByteReader reader(bytes);
  const bool negative = reader.Byte() != 0;
  const int64_t days = ToMicros(static_cast<uint16_t>(reader.Integer(4)) * uint64_t{24}, 0, 0);
  const int64_t micros = days + ReadResultClock(reader);
  return negative ? -micros : micros;
}

// Bits: 1 sign, 17 year * 13 + month, 5 day, 5 hour, 6 minute, 6 second.
DateTime ReadPackedDateTime(std::string_view bytes) {
  const uint64_t bits = BigEndian(bytes.substr(0, 5));
  const auto months = static_cast<int>(bits >> 22 & 0x1FFFF);
  return {months / 13, months % 13, static_cast<int>(bits >> 17 & 31),
          ToMicros(bits >> 12 & 31, bits >> 6 & 63, bits & 63) + ReadFraction(bytes.substr(5))};
}

// With its fraction, one signed number that is offset by half its range. Bits: 10 hour, 6 minute, 6 second.
int64_t ReadPackedTime(std::string_view bytes) {
  const size_t fraction_bits = (bytes.size() - 3) * 8;
  const int64_t number = static_cast<int64_t>(BigEndian(bytes)) - (int64_t{0x800000} << fraction_bits);
  const int64_t clock = std::abs(number) >> fraction_bits;
  const int64_t fraction = std::abs(number) - (clock << fraction_bits);
  const int64_t micros =
      ToMicros(clock >> 12, clock >> 6 & 63, clock & 63) + fraction * kFractionUnit[bytes.size() - 3];
  return number < 0 ? -micros : micros;
}

int64_t ReadPackedTimestamp(std::string_view bytes) {
  return ToMicros(0, 0, BigEndian(bytes.substr(0, 4))) + ReadFraction(bytes.substr(4));
}

// Without a fraction, the decimal number YYYYMMDDhhmmss. With one, a count of its units, in years of 13 months of
// 32 days.
DateTime ReadOldDateTime(std::string_view bytes, int digits) {
  if (digits == 0) {
    const uint64_t number = LittleEndian(bytes);
    const auto date = static_cast<int>(number / 1'000'000 % 100'000'000);
    return {date / 10'000, date / 100 % 100, date % 100, ReadDecimalClock(number % 1'000'000)};
  }
  const uint64_t micros = BigEndian(bytes) * MicrosPerUnit(digits);
  const auto days = static_cast<int>(micros / kMicrosPerDay);
  return {days / 32 / 13 % 10'000, days / 32 % 13, days % 32, static_cast<int64_t>(micros % kMicrosPerDay)};
}

// Without a fraction, the signed decimal number hhmmss. With one, a count of its units from -839 hours.
int64_t ReadOldTime(std::string_view bytes, int digits) {
  if (digits > 0) return static_cast<int64_t>(BigEndian(bytes)) * MicrosPerUnit(digits) - ToMicros(839, 0, 0);
  const int64_t number = SignedLittleEndian(bytes);
  return number < 0 ? -ReadDecimalClock(-number) : ReadDecimalClock(number);
}

int64_t ReadOldTimestamp(std::string_view bytes, int digits) {
  if (digits == 0) return ToMicros(0, 0, LittleEndian(bytes));
  const auto fraction = static_cast<int64_t>(BigEndian(bytes.substr(4)));
  return ToMicros(0, 0, BigEndian(bytes.substr(0, 4))) + fraction * MicrosPerUnit(digits);
}

// The first byte is zero before a value that is stored as it is. Otherwise its bits are: 4 for the method, 1 that
// zlib's own header is left out, and 3 for how many bytes the value's size takes, which follows.
std::optional<std::string_view> Uncompress(std::string_view bytes, std::string& scratch) {
  ByteReader reader(bytes);
  const uint8_t header = reader.Byte();
  if (header == 0) return reader.rest();
  const uint64_t size = BigEndian(reader.Take(header & 7));
  constexpr uint64_t kBestRatio = 1040;  // of deflate
  if (header >> 4 != Z_DEFLATED || size > std::min(kMaxRowBytes, reader.rest().size() * kBestRatio))
    return std::nullopt;
  scratch.resize(size);
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(reader.rest().data())),
                  .avail_in = static_cast<uInt>(reader.rest().size()),
                  .next_out = reinterpret_cast<Bytef*>(scratch.data()),
                  .avail_out = static_cast<uInt>(size)};
  if (inflateInit2(&stream, (header & 8) != 0 ? -MAX_WBITS : MAX_WBITS) != Z_OK) return std::nullopt;
  const bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && stream.avail_out == 0;
  inflateEnd(&stream);
  return whole ? std::optional<std::string_view>(scratch) : std::nullopt;
}

Int128 ReadPackedDecimal(const ValueFormat& format, std::string_view bytes) {
  unsigned __int128 digits = 0;
  ForEachGroup(format, bytes, [&](uint32_t group, int count) { digits = digits * kGroupLimit[count] + group; });
  return static_cast<Int128>(IsNegative(bytes) ? -digits : digits);
}

std::string FormatPackedDecimal(const ValueFormat& format, std::string_view bytes) {
  std::string digits = "0";
  ForEachGroup(format, bytes, [&](uint32_t group, int count) { digits += fmt::format("{:0{}}", group, count); });
  if (format.scale > 0) digits.insert(digits.size() - format.scale, ".");
  return fmt::format("{}{}", IsNegative(bytes) ? "-" : "", TrimDecimal(digits));
}

std::string_view TrimDecimal(std::string_view text) {
  while (text.size() > 1 && text[0] == '0' && text[1] != '.') text.remove_prefix(1);
  return text;
}

}  // namespace aglet::mysql
