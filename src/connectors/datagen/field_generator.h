// The values of one datagen column, as its 'fields.<name>.*' options describe them.
#pragma once

#include <absl/time/time.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/clock.h"
#include "base/options.h"
#include "base/types.h"

namespace aglet::datagen {

// Wang Yi's wyrand: one multiplication for 64 bits.
class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t Next() {
    state_ += 0xa0761d6478bd642f;
    const __uint128_t product = __uint128_t{state_} * (state_ ^ 0xe7037ed1a0b428db);
    return static_cast<uint64_t>(product >> 64) ^ static_cast<uint64_t>(product);
  }

  // From 0 to `max`, inclusive.
  uint64_t UpTo(uint64_t max) {
    const uint64_t bits = Next();
    return static_cast<uint64_t>((__uint128_t{bits} * max + bits) >> 64);
  }

  // From 0 to just below 1.
  double Fraction() { return static_cast<double>(Next() >> 11) * 0x1p-53; }

 private:
  uint64_t state_;
};

// The rows to be made.
struct Draw {
  int64_t first_row = 0;
  int64_t rows = 0;
  Random& random;
};

struct FieldGenerator {
  std::function<Result<std::shared_ptr<arrow::Array>>(const Draw&)> generate;  // safe from several threads
  int64_t bytes_per_row = 8;
  std::optional<int64_t> rows;  // after which a sequence ends
  bool unique = false;
};

// Reads the options, and remembers which of the declared ones suit the columns.
struct FieldOptions {
  const Options& options;
  Clock* clock;
  absl::TimeZone time_zone;
  std::vector<std::string> known_keys;

  std::string Key(const std::string& path, std::string_view name);
};

// `path` is the column's name, followed inside a nested type by ".element", ".key", ".value" or a field's name.
Result<FieldGenerator> MakeFieldGenerator(const std::string& path, const SqlType& type, FieldOptions& options);

}  // namespace aglet::datagen
