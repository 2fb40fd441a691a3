#include "hudi/format/java_text.h"

#include <absl/time/civil_time.h>
#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/util/bitmap_ops.h>
#include <arrow/util/decimal.h>
#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>

#include "base/value_text.h"

namespace aglet::hudi {
namespace {

char* Put(char* out, std::string_view text) { return std::ranges::copy(text, out).out; }

char* PutDecimal(char* out, arrow::Decimal128 value, int scale) {
  const std::string text = value.ToIntegerString();
  std::string_view digits = text;
  if (value.IsNegative()) {
    *out++ = '-';
    digits.remove_prefix(1);
  }
  const int whole = static_cast<int>(digits.size()) - scale;
  if (scale == 0) return Put(out, digits);
  if (whole > 0) return fmt::format_to(out, "{}.{}", digits.substr(0, whole), digits.substr(whole));
  if (whole > -6) return fmt::format_to(out, "0.{:0>{}}", digits, scale);
  return fmt::format_to(out, "{}{}{}E{}", digits[0], digits.size() > 1 ? "." : "", digits.substr(1), whole - 1);
}

char* PutDate(char* out, int32_t days) {
  const absl::CivilDay day = absl::CivilDay(1970) + days;
  if (day.year() < 0 || day.year() > 9999) *out++ = day.year() < 0 ? '-' : '+';
  return fmt::format_to(out, FMT_COMPILE("{:04}-{:02}-{:02}"), std::abs(day.year()), day.month(), day.day());
}

// `put(out, row)` writes at most `max_size` bytes and returns their end.
template <typename PutRow>
Result<std::shared_ptr<arrow::StringArray>> Print(const arrow::Array& values, int64_t max_size, PutRow put) {
  const int64_t rows = values.length();
  if (rows * max_size > INT32_MAX) return Status::CapacityError("too many values to print at once");
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr offsets, arrow::AllocateBuffer((rows + 1) * 4));
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr text, arrow::AllocateResizableBuffer(rows * max_size));
  auto* ends = offsets->mutable_data_as<int32_t>();
  char* const start = text->mutable_data_as<char>();
  char* out = start;
  const bool has_nulls = values.null_count() > 0;
  ends[0] = 0;
  for (int64_t row = 0; row < rows; ++row) {
    if (!has_nulls || values.IsValid(row)) out = put(out, row);
    ends[row + 1] = static_cast<int32_t>(out - start);
  }
  ARROW_RETURN_NOT_OK(text->Resize(out - start));
  std::shared_ptr<arrow::Buffer> validity;
  if (has_nulls) {
    ARROW_ASSIGN_OR_RAISE(validity, arrow::internal::CopyBitmap(arrow::default_memory_pool(), values.null_bitmap_data(),
                                                                values.offset(), rows));
  }
  return std::make_shared<arrow::StringArray>(rows, offsets, text, validity, values.null_count());
}

template <typename Integer>
Result<std::shared_ptr<arrow::StringArray>> PrintIntegers(const arrow::Array& values) {
  const auto* numbers = values.data()->GetValues<Integer>(1);
  return Print(values, 20, [numbers](char* out, int64_t row) {
    return std::to_chars(out, out + 20, static_cast<int64_t>(numbers[row])).ptr;
  });
}

}  // namespace

bool HasJavaText(const arrow::DataType& type) { return type.num_fields() == 0 && type.id() != arrow::Type::BINARY; }

Result<std::shared_ptr<arrow::StringArray>> ToJavaText(const std::shared_ptr<arrow::Array>& values) {
  const arrow::ArrayData& data = *values->data();
  switch (values->type_id()) {
    case arrow::Type::STRING: return std::static_pointer_cast<arrow::StringArray>(values);
    case arrow::Type::INT8: return PrintIntegers<int8_t>(*values);
    case arrow::Type::INT16: return PrintIntegers<int16_t>(*values);
    case arrow::Type::INT32:
    case arrow::Type::TIME32: return PrintIntegers<int32_t>(*values);
    case arrow::Type::INT64:
    case arrow::Type::TIMESTAMP: return PrintIntegers<int64_t>(*values);
    case arrow::Type::BOOL:
      return Print(*values, 5, [&](char* out, int64_t row) {
        return Put(out, static_cast<const arrow::BooleanArray&>(*values).Value(row) ? "true" : "false");
      });
    case arrow::Type::FLOAT:
      return Print(*values, 32,
                   [&](char* out, int64_t row) { return PutJavaReal(data.GetValues<float>(1)[row], out); });
    case arrow::Type::DOUBLE:
      return Print(*values, 32,
                   [&](char* out, int64_t row) { return PutJavaReal(data.GetValues<double>(1)[row], out); });
    case arrow::Type::DATE32:
      return Print(*values, 16, [&](char* out, int64_t row) { return PutDate(out, data.GetValues<int32_t>(1)[row]); });
    case arrow::Type::DECIMAL128: {
      const auto& decimals = static_cast<const arrow::Decimal128Array&>(*values);
      const int scale = static_cast<const arrow::DecimalType&>(*data.type).scale();
      return Print(*values, 48, [&](char* out, int64_t row) {
        return PutDecimal(out, arrow::Decimal128(decimals.GetValue(row)), scale);
      });
    }
    default: return Status::NotImplemented("values of type ", data.type->ToString(), " have no spelling as text");
  }
}

}  // namespace aglet::hudi
