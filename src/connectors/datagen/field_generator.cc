#include "connectors/datagen/field_generator.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/compute/cast.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/decimal.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "base/calendar.h"
#include "base/compare.h"
#include "base/gather.h"
#include "base/value_text.h"
#include "connectors/datagen/declared_options.h"

namespace aglet::datagen {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;
using BufferPtr = std::shared_ptr<arrow::Buffer>;
using TypePtr = std::shared_ptr<arrow::DataType>;

constexpr int64_t kMaxValueBytes = 16 << 20;
constexpr int64_t kDefaultTextLength = 100;
constexpr int64_t kDefaultItems = 3;

// `count` values of value(random, index).
template <typename T, typename Function>
Result<BufferPtr> Fill(int64_t count, Random& shared_random, Function value) {
  ARROW_ASSIGN_OR_RAISE(BufferPtr buffer, arrow::AllocateBuffer(count * sizeof(T)));
  Random random = shared_random;  // a copy, which the compiler can keep in a register
  T* values = buffer->mutable_data_as<T>();
  for (int64_t i = 0; i < count; ++i) values[i] = static_cast<T>(value(random, i));
  shared_random = random;
  return buffer;
}

template <typename T, typename Function>
Result<ArrayPtr> FillArray(const TypePtr& type, const Draw& draw, Function value) {
  ARROW_ASSIGN_OR_RAISE(BufferPtr values, Fill<T>(draw.rows, draw.random, value));
  return arrow::MakeArray(arrow::ArrayData::Make(type, draw.rows, {nullptr, std::move(values)}, 0));
}

template <typename T, typename Function>
FieldGenerator RandomValues(const SqlType& type, Function value) {
  return {[type = type.ToArrow(), value](const Draw& draw) {
    return FillArray<T>(type, draw, [value](Random& random, int64_t) { return value(random); });
  }};
}

Result<BufferPtr> EvenOffsets(const Draw& draw, int64_t length) {
  return Fill<int32_t>(draw.rows + 1, draw.random, [length](Random&, int64_t i) { return i * length; });
}

Status CheckOrder(bool ordered, const std::string& path, std::string_view low, std::string_view high) {
  if (ordered) return Status::OK();
  return Status::Invalid("option 'fields.", path, ".", low, "' is greater than 'fields.", path, ".", high, "'");
}

template <typename T>
Result<FieldGenerator> RandomIntegers(const std::string& path, const SqlType& type, FieldOptions& field) {
  using Limits = std::numeric_limits<T>;
  ARROW_ASSIGN_OR_RAISE(const int64_t min,
                        field.options.GetInt(field.Key(path, "min"), Limits::min(), Limits::min(), Limits::max()));
  ARROW_ASSIGN_OR_RAISE(const int64_t max,
                        field.options.GetInt(field.Key(path, "max"), Limits::max(), Limits::min(), Limits::max()));
  ARROW_RETURN_NOT_OK(CheckOrder(min <= max, path, "min", "max"));
  const auto least = static_cast<uint64_t>(min);
  return RandomValues<T>(
      type, [least, span = static_cast<uint64_t>(max) - least](Random& random) { return least + random.UpTo(span); });
}

// The 'min' and 'max' of a type that holds numbers up to `limit` either side of zero. Like Flink's, the default range
// has no negative numbers.
Result<std::pair<double, double>> ReadRange(const std::string& path, double limit, FieldOptions& field) {
  std::pair range(0.0, limit);
  for (const auto& [name, bound] : {std::pair("min", &range.first), std::pair("max", &range.second)}) {
    const std::string key = field.Key(path, name);
    const auto text = field.options.Find(key);
    if (text && !(absl::SimpleAtod(*text, bound) && std::abs(*bound) <= limit)) {
      return Status::Invalid("option '", key, "' must be a number that the column can hold, not '", *text, "'");
    }
  }
  ARROW_RETURN_NOT_OK(CheckOrder(range.first <= range.second, path, "min", "max"));
  return range;
}

template <typename T>
Result<FieldGenerator> RandomReals(const std::string& path, const SqlType& type, FieldOptions& field) {
  ARROW_ASSIGN_OR_RAISE(const auto range, ReadRange(path, std::numeric_limits<T>::max(), field));
  return RandomValues<T>(type,
                         [range](Random& random) { return std::lerp(range.first, range.second, random.Fraction()); });
}

Result<FieldGenerator> RandomDecimals(const std::string& path, const SqlType& type, FieldOptions& field) {
  ARROW_ASSIGN_OR_RAISE(const auto range, ReadRange(path, std::pow(10.0, type.precision - type.scale), field));
  __int128_t largest = 0;
  for (int digit = 0; digit < type.precision; ++digit) largest = largest * 10 + 9;
  const auto unscale = [&](double bound) {
    return std::clamp(static_cast<__int128_t>(std::round(bound * std::pow(10.0, type.scale))), -largest, largest);
  };
  const auto least = static_cast<__uint128_t>(unscale(range.first));
  const __uint128_t span = static_cast<__uint128_t>(unscale(range.second)) - least;
  return RandomValues<__uint128_t>(type, [least, span](Random& random) -> __uint128_t {
    if (span <= UINT64_MAX) return least + random.UpTo(static_cast<uint64_t>(span));
    const __uint128_t high = __uint128_t{random.Next()} << 64;
    return least + (high | random.Next()) % (span + 1);
  });
}

// Eight hexadecimal digits, from the low half of each byte.
uint64_t HexDigits(uint64_t bits) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  const uint64_t nibbles = bits & (kOnes * 15);
  return nibbles + kOnes * '0' + ((nibbles + kOnes * 6) >> 4 & kOnes) * ('a' - '0' - 10);
}

Result<FieldGenerator> RandomStrings(const std::string& path, const SqlType& type, FieldOptions& field) {
  const bool fixed = type.kind == TypeKind::kChar || type.kind == TypeKind::kBinary;
  const bool text = type.kind == TypeKind::kChar || type.kind == TypeKind::kVarchar;
  const int64_t fallback = fixed ? type.precision : std::min<int64_t>(type.precision, kDefaultTextLength);
  ARROW_ASSIGN_OR_RAISE(int64_t length, field.options.GetInt(field.Key(path, "length"), fallback, 0, kMaxValueBytes));
  length = std::min<int64_t>(length, type.precision);
  ARROW_ASSIGN_OR_RAISE(const bool varying, field.options.GetBool(field.Key(path, "var-len"), false));
  const auto generate = [=, type = type.ToArrow()](const Draw& draw) -> Result<ArrayPtr> {
    const auto next_offset = [length, end = int64_t{0}](Random& random, int64_t i) mutable {
      return i == 0 ? 0 : end += 1 + static_cast<int64_t>(random.UpTo(length - 1));
    };
    ARROW_ASSIGN_OR_RAISE(BufferPtr offsets, varying && length > 0
                                                 ? Fill<int32_t>(draw.rows + 1, draw.random, next_offset)
                                                 : EvenOffsets(draw, length));
    const int64_t words = offsets->data_as<int32_t>()[draw.rows] / 8 + 1;
    ARROW_ASSIGN_OR_RAISE(BufferPtr bytes, Fill<uint64_t>(words, draw.random, [text](Random& random, int64_t) {
                            return text ? HexDigits(random.Next()) : random.Next();
                          }));
    return arrow::MakeArray(
        arrow::ArrayData::Make(type, draw.rows, {nullptr, std::move(offsets), std::move(bytes)}, 0));
  };
  return FieldGenerator{generate, length + 4};
}

Result<BufferPtr> RandomBits(const Draw& draw, double chance) {
  return Fill<uint8_t>(arrow::bit_util::BytesForBits(draw.rows), draw.random, [chance](Random& random, int64_t) {
    int byte = 0;
    for (int bit = 0; bit < 8; ++bit) byte |= static_cast<int>(random.Fraction() < chance) << bit;
    return byte;
  });
}

FieldGenerator RandomBooleans() {
  return {[](const Draw& draw) -> Result<ArrayPtr> {
    ARROW_ASSIGN_OR_RAISE(const BufferPtr bits, RandomBits(draw, 0.5));
    return std::make_shared<arrow::BooleanArray>(draw.rows, bits);
  }};
}

// Dates and times are the clock's, less a random part of 'max-past'.
Result<FieldGenerator> ClockValues(const std::string& path, const SqlType& type, FieldOptions& field) {
  constexpr Duration kMaxPast = std::chrono::days(100 * 365);
  Duration past{0};
  if (type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampLtz) {
    ARROW_ASSIGN_OR_RAISE(past, field.options.GetDuration(field.Key(path, "max-past"), past));
    if (past > kMaxPast) return Status::Invalid("option 'fields.", path, ".max-past' must be at most 100 years");
  }
  return FieldGenerator{[type, past, clock = field.clock, zone = field.time_zone](const Draw& draw) {
    int64_t now = clock->Now().time_since_epoch().count();
    if (type.kind != TypeKind::kTimestampLtz) now += int64_t{1000} * zone.At(absl::FromUnixMillis(now)).offset;
    const int64_t step = type.precision == 0 ? 1000 : type.precision == 1 ? 100 : type.precision == 2 ? 10 : 1;
    if (type.kind == TypeKind::kDate || type.kind == TypeKind::kTime) {
      const int64_t value = type.kind == TypeKind::kDate ? now / kMillisPerDay : now % kMillisPerDay / step * step;
      return FillArray<int32_t>(type.ToArrow(), draw, [value](Random&, int64_t) { return value; });
    }
    return FillArray<int64_t>(type.ToArrow(), draw, [=, ticks = TicksPerSecond(type) / 1000](Random& random, int64_t) {
      return (now - static_cast<int64_t>(random.UpTo(past.count()))) / step * step * ticks;
    });
  }};
}

// The map without those entries whose key came earlier in the same row. Each row has `length` entries.
Result<ArrayPtr> DistinctMaps(const TypePtr& type, const Draw& draw, int64_t length,
                              const arrow::ArrayVector& entries) {
  const arrow::ArrayData& keys = *entries[0]->data();
  const ValueComparator compare = ComparatorFor(*keys.type);
  std::vector<RowRef> kept;
  const auto keep_distinct = [&](Random&, int64_t end_row) {
    const auto first = static_cast<int64_t>(kept.size());
    for (int64_t entry = std::max<int64_t>(end_row - 1, 0) * length; entry < end_row * length; ++entry) {
      const auto same = [&](RowRef other) { return compare(keys, entry, keys, other.row) == 0; };
      if (compare == nullptr || std::none_of(kept.begin() + first, kept.end(), same))
        kept.push_back({0, static_cast<uint32_t>(entry)});
    }
    return kept.size();
  };
  ARROW_ASSIGN_OR_RAISE(const BufferPtr offsets, Fill<int32_t>(draw.rows + 1, draw.random, keep_distinct));
  const auto schema = arrow::schema(type->field(0)->type()->fields());
  const RecordBatchPtr all = arrow::RecordBatch::Make(schema, keys.length, entries);
  ARROW_ASSIGN_OR_RAISE(const RecordBatchPtr distinct, GatherRows(schema, {&all, 1}, kept));
  return std::make_shared<arrow::MapArray>(type, draw.rows, offsets, distinct->column(0), distinct->column(1));
}

Result<FieldGenerator> NestedValues(const std::string& path, const SqlType& type, FieldOptions& field) {
  const bool keyed = type.kind == TypeKind::kMap || type.kind == TypeKind::kMultiset;
  int64_t length = 1;
  if (type.kind != TypeKind::kRow) {
    const int64_t max = keyed ? 1000 : kMaxValueBytes;
    ARROW_ASSIGN_OR_RAISE(length, field.options.GetInt(field.Key(path, "length"), kDefaultItems, 0, max));
  }
  FieldGenerator nested;
  std::vector<FieldGenerator> children;
  for (Column child : type.children) {
    if (keyed && children.empty()) child.type.nullable = false;
    if (type.kind == TypeKind::kMultiset && !children.empty()) {
      children.push_back(RandomValues<int32_t>(child.type, [](Random&) { return 1; }));  // how often each occurs
    } else {
      const std::string name = type.kind == TypeKind::kMultiset ? "element" : child.name;
      ARROW_ASSIGN_OR_RAISE(children.emplace_back(),
                            MakeFieldGenerator(absl::StrCat(path, ".", name), child.type, field));
    }
    nested.bytes_per_row += children.back().bytes_per_row * length;
    if (const auto rows = children.back().rows; rows && length > 0)
      nested.rows = std::min(nested.rows.value_or(INT64_MAX), *rows / length);
  }
  if (nested.bytes_per_row > kMaxValueBytes)
    return Status::Invalid("a value of `", path, "` would take more than 16 MiB");
  nested.generate = [children, length, kind = type.kind, type = type.ToArrow()](const Draw& draw) -> Result<ArrayPtr> {
    arrow::ArrayVector arrays;
    for (const FieldGenerator& child : children) {
      ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(),
                            child.generate({draw.first_row * length, draw.rows * length, draw.random}));
    }
    if (kind == TypeKind::kRow) return std::make_shared<arrow::StructArray>(type, draw.rows, arrays);
    if (kind != TypeKind::kArray) return DistinctMaps(type, draw, length, arrays);
    ARROW_ASSIGN_OR_RAISE(const BufferPtr offsets, EvenOffsets(draw, length));
    return std::make_shared<arrow::ListArray>(type, draw.rows, offsets, arrays[0]);
  };
  return nested;
}

Result<FieldGenerator> RandomField(const std::string& path, const SqlType& type, FieldOptions& field) {
  switch (type.kind) {
    case TypeKind::kBoolean: return RandomBooleans();
    case TypeKind::kTinyInt: return RandomIntegers<int8_t>(path, type, field);
    case TypeKind::kSmallInt: return RandomIntegers<int16_t>(path, type, field);
    case TypeKind::kInt: return RandomIntegers<int32_t>(path, type, field);
    case TypeKind::kBigInt: return RandomIntegers<int64_t>(path, type, field);
    case TypeKind::kFloat: return RandomReals<float>(path, type, field);
    case TypeKind::kDouble: return RandomReals<double>(path, type, field);
    case TypeKind::kDecimal: return RandomDecimals(path, type, field);
    case TypeKind::kChar:
    case TypeKind::kVarchar:
    case TypeKind::kBinary:
    case TypeKind::kVarbinary: return RandomStrings(path, type, field);
    case TypeKind::kArray:
    case TypeKind::kMap:
    case TypeKind::kMultiset:
    case TypeKind::kRow: return NestedValues(path, type, field);
    case TypeKind::kDate:
    case TypeKind::kTime:
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampLtz: return ClockValues(path, type, field);
    case TypeKind::kMonths: return RandomValues<int32_t>(type, [](Random& random) { return random.UpTo(99 * 12); });
    case TypeKind::kMillis:
      return RandomValues<int64_t>(type, [](Random& random) { return random.UpTo(99 * kMillisPerDay); });
    case TypeKind::kNull: break;
  }
  return Status::Invalid("`", path, "` has no type");
}

// The range in which a type holds every whole number. None if it cannot be a sequence.
std::optional<std::pair<int64_t, int64_t>> SequenceLimits(const SqlType& type) {
  const auto nines = [](int digits) {
    int64_t value = 0;
    for (int digit = 0; digit < std::min(digits, 18); ++digit) value = value * 10 + 9;
    return digits > 18 ? INT64_MAX : value;
  };
  switch (type.kind) {
    case TypeKind::kTinyInt: return std::pair(INT8_MIN, INT8_MAX);
    case TypeKind::kSmallInt: return std::pair(INT16_MIN, INT16_MAX);
    case TypeKind::kInt: return std::pair(INT32_MIN, INT32_MAX);
    case TypeKind::kBigInt: return std::pair(INT64_MIN, INT64_MAX);
    case TypeKind::kFloat: return std::pair(-(1 << 24), 1 << 24);
    case TypeKind::kDouble: return std::pair(-(int64_t{1} << 53), int64_t{1} << 53);
    case TypeKind::kDecimal: return std::pair(-nines(type.precision - type.scale), nines(type.precision - type.scale));
    case TypeKind::kChar:
    case TypeKind::kVarchar: return std::pair(-nines(type.precision - 1), nines(type.precision));
    default: return std::nullopt;
  }
}

Result<FieldGenerator> SequenceField(const std::string& path, const SqlType& type, FieldOptions& field) {
  const auto limits = SequenceLimits(type);
  if (!limits)
    return Status::Invalid("`", path, "` is ", type.ToString(), ", but only numbers and text can be a sequence");
  const auto read = [&](std::string_view name) -> Result<int64_t> {
    const std::string key = field.Key(path, name);
    ARROW_RETURN_NOT_OK(field.options.Require(key));
    return field.options.GetInt(key, 0, limits->first, limits->second);
  };
  ARROW_ASSIGN_OR_RAISE(const int64_t start, read("start"));
  ARROW_ASSIGN_OR_RAISE(const int64_t end, read("end"));
  ARROW_RETURN_NOT_OK(CheckOrder(start <= end, path, "start", "end"));
  const auto generate = [start, type, arrow_type = type.ToArrow()](const Draw& draw) -> Result<ArrayPtr> {
    const int64_t first = start + draw.first_row;
    if (type.kind == TypeKind::kDecimal) {
      const arrow::Decimal128 one = arrow::Decimal128::GetScaleMultiplier(type.scale);
      return FillArray<arrow::Decimal128>(arrow_type, draw, [&](Random&, int64_t i) { return one * (first + i); });
    }
    ARROW_ASSIGN_OR_RAISE(ArrayPtr numbers,
                          FillArray<int64_t>(arrow::int64(), draw, [first](Random&, int64_t i) { return first + i; }));
    if (type.kind == TypeKind::kBigInt) return numbers;
    return arrow::compute::Cast(*numbers, arrow_type, arrow::compute::CastOptions::Unsafe());
  };
  const auto rows = static_cast<int64_t>(std::min<__int128_t>(__int128_t{end} - start + 1, INT64_MAX));
  return FieldGenerator{.generate = generate, .rows = rows, .unique = true};
}

}  // namespace

std::string FieldOptions::Key(const std::string& path, std::string_view name) {
  std::string key = absl::StrCat("fields.", path, ".", name);
  if (FindOption(DeclaredOptions(), absl::StrCat(kAnyField, name)) != nullptr) known_keys.push_back(key);
  return key;
}

Result<FieldGenerator> MakeFieldGenerator(const std::string& path, const SqlType& type, FieldOptions& options) {
  ARROW_ASSIGN_OR_RAISE(const int kind, options.options.GetChoice(options.Key(path, "kind"), {"random", "sequence"}));
  if (kind == 1) return SequenceField(path, type, options);
  ARROW_ASSIGN_OR_RAISE(FieldGenerator generator, RandomField(path, type, options));

  const std::string key = options.Key(path, "null-rate");
  double rate = 0;
  if (!absl::SimpleAtod(options.options.GetString(key, "0"), &rate) || !(rate >= 0 && rate <= 1)) {
    return Status::Invalid("option '", key, "' must be a number from 0 to 1");
  }
  if (rate == 0) return generator;
  if (!type.nullable) return Status::Invalid("option '", key, "' is set, but `", path, "` is NOT NULL");
  generator.generate = [values = std::move(generator.generate), rate](const Draw& draw) -> Result<ArrayPtr> {
    ARROW_ASSIGN_OR_RAISE(const ArrayPtr array, values(draw));
    const auto data = array->data()->Copy();
    ARROW_ASSIGN_OR_RAISE(data->buffers[0], RandomBits(draw, 1 - rate));
    data->null_count = arrow::kUnknownNullCount;
    return arrow::MakeArray(data);
  };
  return generator;
}

}  // namespace aglet::datagen
