// Values as Flink spells them.
#pragma once

#include <absl/time/time.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <string>

#include "base/types.h"

namespace aglet {

enum class TextStyle {
  kResult,  // the SQL client: TRUE, x'00ff', 2021-03-04 05:06:07.100, [1, NULL], {a=1}, (1, a)
  kCast,    // CAST(... AS STRING): the same, but bytes are taken as text
  kPrint,   // the print sink, which uses Java's toString: true, [0, -1], 2021-03-04T05:06:07.100, null, +I[1, a]
};

struct TextFormat {
  TextStyle style = TextStyle::kResult;
  absl::TimeZone time_zone;  // in which a TIMESTAMP_LTZ is shown
};

void AppendValueText(const arrow::Array& array, int64_t row, const SqlType& type, const TextFormat& format,
                     std::string& out);

// Java's toString: the fewest digits that read back the same, with an exponent outside [0.001, 10^7). Returns the end
// of what it wrote.
constexpr int kMaxJavaRealBytes = 32;
char* PutJavaReal(float value, char* out);
char* PutJavaReal(double value, char* out);

// A TIMESTAMP or TIMESTAMP_LTZ in units that do not depend on its precision.
struct Moment {
  int64_t seconds = 0;  // since 1970
  int32_t nanos = 0;    // never negative
};

int64_t TicksPerSecond(const SqlType& timestamp_type);
Moment ToMoment(int64_t ticks, const SqlType& timestamp_type);

}  // namespace aglet
