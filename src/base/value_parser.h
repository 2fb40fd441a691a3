// Numbers and times read from text, for literals, casts and formats alike.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/value_text.h"

namespace aglet {

// These remove the digits that `text` starts with. The second reads them as a second's fraction, in nanoseconds.
std::string_view TakeDigits(std::string_view& text);
int32_t TakeFraction(std::string_view& text);

// A decimal number of any size: `digits` divided by ten to the power `scale`.
struct DecimalText {
  bool negative = false;
  std::string digits;  // without leading zeros
  int64_t scale = 0;

  // Rounded half up; none if it does not fit.
  std::optional<__int128_t> ToDecimal(int precision, int to_scale) const;
};

// "-12.50", ".5", "1e3"
std::optional<DecimalText> ParseDecimal(std::string_view text);

// "12", "-1.9": what stands before the point.
std::optional<int64_t> ParseWholePart(std::string_view text);
// As Java does: " 1.5e3 ", "2d", "NaN", "-Infinity".
std::optional<double> ParseReal(std::string_view text);

// A wall-clock time, counted as if it were UTC.
struct TemporalText {
  Moment moment;
  int fraction_digits = 0;
  bool has_time = false;
};

// "05:06:07.089", "5:06"
std::optional<TemporalText> ParseTime(std::string_view text);
// "2021-03-04", which a time may follow.
std::optional<TemporalText> ParseTimestamp(std::string_view text);

// These read text as Flink's casts do, which is not as it reads literals. A date may lack its day and month, and what
// follows a space is ignored. A timestamp's day is brought back to the end of a shorter month.
std::optional<Moment> ReadDate(std::string_view text);
std::optional<Moment> ReadTime(std::string_view text);
std::optional<Moment> ReadTimestamp(std::string_view text);
// As JDBC does, for which a field that is too large runs over into the next.
std::optional<Moment> ReadJdbcTimestamp(std::string_view text);

}  // namespace aglet
