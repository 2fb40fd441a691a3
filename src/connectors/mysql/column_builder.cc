#include "connectors/mysql/column_builder.h"

#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_builders.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <cmath>
#include <utility>

#include "base/change_batch.h"
#include "base/decimal_digits.h"
#include "base/value_text.h"
#include "connectors/mysql/spelling.h"

namespace aglet::mysql {
namespace {

constexpr int kExactDoubleDigits = 15;

constexpr auto kPowersOfTen = [] {
  std::array<Int128, kMaxDecimalDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

bool HasDigits(Int128 value, int digits) { return value < kPowersOfTen[digits] && value > -kPowersOfTen[digits]; }

// False if digits would be lost.
bool Rescale(Int128& value, int from, int to) {
  if (from == to) return true;
  if (from < to) return !__builtin_mul_overflow(value, kPowersOfTen[to - from], &value);
  if (from - to > kMaxDecimalDigits || value % kPowersOfTen[from - to] != 0) return false;
  value /= kPowersOfTen[from - to];
  return true;
}

}  // namespace

Result<ColumnBuilder> ColumnBuilder::Make(const MysqlColumn& source, const SqlType& declared, absl::TimeZone zone,
                                          JsonStyle json) {
  ARROW_RETURN_NOT_OK(CheckDeclaredType(source, declared));
  ColumnBuilder builder(source, declared, zone, json);
  if (source.family == Family::kText) {
    ARROW_ASSIGN_OR_RAISE(builder.transcoder_,
                          Annotate(Transcoder::Make(source.charset()), fmt::format("column `{}`", source.name)));
  }
  const bool as_stored = builder.is_text_ ? source.family == Family::kText && !builder.transcoder_
                                          : builder.has_offsets_ && !builder.elements_ && source.padded_bytes == 0;
  if (as_stored) builder.plain_bytes_ = declared.precision;
  return builder;
}

ColumnBuilder::ColumnBuilder(const MysqlColumn& source, SqlType declared, absl::TimeZone zone, JsonStyle json)
    : source_(&source), declared_(std::move(declared)), zone_(zone), json_(json) {
  const std::shared_ptr<arrow::DataType> type = declared_.ToArrow();
  if (declared_.kind == TypeKind::kArray)
    elements_.reset(new ColumnBuilder(source, declared_.children[0].type, zone, json));
  is_text_ = arrow::is_string(type->id());
  has_offsets_ = elements_ || arrow::is_binary_like(type->id());
  width_ = has_offsets_ ? 4 : std::max(1, type->byte_width());
  if (declared_.kind == TypeKind::kBoolean) {
    min_ = 0;
    max_ = 1;
  } else if (arrow::is_integer(type->id())) {
    max_ = INT64_MAX >> (64 - 8 * width_);
    min_ = -max_ - 1;
  }
}

Status ColumnBuilder::Reserve(int64_t capacity) {
  ARROW_RETURN_NOT_OK(values_.Resize((capacity + 1) * width_ + 8, /*shrink_to_fit=*/false));
  if (has_offsets_ && values_.length() == 0) Put(0);
  return Status::OK();
}

bool ColumnBuilder::Grow(size_t bytes) {
  const int64_t needed = static_cast<int64_t>(bytes) + 1;
  const Status grown = bytes_.length() + needed > INT32_MAX
                           ? Status::Invalid("column `", source_->name, "` has more than 2 GB in one binlog event")
                           : bytes_.Reserve(std::max(needed, expected_bytes_ - bytes_.length()));
  if (!grown.ok()) {
    status_ &= grown;
    PutNull();
  }
  return grown.ok();
}

void ColumnBuilder::PutNull() {
  null_rows_.push_back(length());
  has_offsets_ ? Put(end_offset()) : values_.UnsafeAppend(width_, 0);
}

void ColumnBuilder::Reject(std::string_view value) {
  status_ &= Status::Invalid("column `", source_->name, "` is declared ", declared_.ToString(),
                             declared_.nullable ? "" : " NOT NULL", ", which cannot hold ", value, " (it is ",
                             source_->type, " in MySQL)");
  PutNull();
}

void ColumnBuilder::Null() { declared_.nullable ? PutNull() : Reject("NULL"); }

void ColumnBuilder::PutText(std::string_view utf8) {
  if (std::ssize(utf8) <= declared_.precision) return PutBytes(utf8);
  const auto starts_character = [](char byte) { return (byte & 0xC0) != 0x80; };
  const int64_t characters = std::ranges::count_if(utf8, starts_character);
  if (characters <= declared_.precision) return PutBytes(utf8);
  size_t shown = std::min<size_t>(utf8.size(), 40);
  while (shown > 0 && shown < utf8.size() && !starts_character(utf8[shown])) --shown;
  Reject(
      fmt::format("the {} characters of {:?}{}", characters, utf8.substr(0, shown), shown < utf8.size() ? "..." : ""));
}

bool ColumnBuilder::PutNumber(Int128 unscaled, int scale) {
  if (declared_.kind == TypeKind::kDouble) {
    if (!HasDigits(unscaled, kExactDoubleDigits) || scale > kMaxDecimalDigits) return false;
    Real(static_cast<double>(unscaled) / static_cast<double>(kPowersOfTen[scale]));
  } else if (declared_.kind == TypeKind::kDecimal) {
    if (!Rescale(unscaled, scale, declared_.scale) || !HasDigits(unscaled, declared_.precision)) return false;
    values_.UnsafeAppend(&unscaled, sizeof unscaled);
  } else {
    if (!Rescale(unscaled, scale, 0) || unscaled < min_ || unscaled > max_) return false;
    Put(static_cast<int64_t>(unscaled));
  }
  return true;
}

bool ColumnBuilder::ReserveElements(int64_t more) {
  const int64_t needed = elements_->length() + more;
  if (needed < element_capacity_) return true;
  const Status grown = needed > INT32_MAX ? Status::Invalid("column `", source_->name, "` has too many elements")
                                          : elements_->Reserve(2 * needed + 1);
  if (grown.ok()) {
    element_capacity_ = 2 * needed + 1;
  } else {
    status_ &= grown;
    PutNull();
  }
  return grown.ok();
}

void ColumnBuilder::EndArray() {
  status_ &= elements_->status_;
  Put(elements_->length());
}

void ColumnBuilder::PutSet(uint64_t members) {
  if (std::cmp_greater(std::bit_width(members), source_->labels.size())) {
    return Reject(fmt::format("the unknown members {:#x}", members));
  }
  if (elements_ && !ReserveElements(std::popcount(members))) return;
  scratch_.clear();
  for (; members != 0; members &= members - 1) {
    const std::string& label = source_->labels[std::countr_zero(members)];
    if (elements_) {
      elements_->PutText(label);
    } else {
      scratch_.append(scratch_.empty() ? "" : ",").append(label);
    }
  }
  elements_ ? EndArray() : PutText(scratch_);
}

void ColumnBuilder::PutVector(std::string_view bytes) {
  if (bytes.size() % sizeof(float) != 0) return Reject(fmt::format("a vector of {} bytes", bytes.size()));
  if (!ReserveElements(std::ssize(bytes) / 4)) return;
  for (size_t i = 0; i < bytes.size(); i += sizeof(float)) elements_->Real(Load<float>(bytes, i));
  EndArray();
}

void ColumnBuilder::OtherInteger(Int128 value) {
  if (source_->family == Family::kSet) return PutSet(static_cast<uint64_t>(value));
  if (source_->family == Family::kEnum) {
    if (value > std::ssize(source_->labels)) return Reject(fmt::format("the unknown label number {}", value));
    return value == 0 ? PutText("") : PutText(source_->labels[static_cast<size_t>(value) - 1]);
  }
  if (is_text_) return PutText(fmt::to_string(value));
  if (!PutNumber(value, 0)) Reject(fmt::to_string(value));
}

void ColumnBuilder::Real(double value) {
  if (declared_.kind == TypeKind::kDouble) return Put(std::bit_cast<int64_t>(value));
  const auto narrow = static_cast<float>(value);
  if (is_text_) {
    char text[kMaxJavaRealBytes];
    return PutText(
        {text, source_->binlog_code == TypeCode::kFloat ? PutJavaReal(narrow, text) : PutJavaReal(value, text)});
  }
  narrow == value || std::isnan(value) ? Put(std::bit_cast<int32_t>(narrow)) : Reject(fmt::to_string(value));
}

void ColumnBuilder::DecimalText(std::string_view text) {
  if (is_text_) return PutText(text);
  const bool negative = text.starts_with('-');
  std::string_view digits = text.substr(negative ? 1 : 0);
  const size_t point = digits.find('.');
  int scale = point == std::string_view::npos ? 0 : static_cast<int>(digits.size() - point - 1);
  for (; scale > declared_.scale && digits.back() == '0'; --scale) digits.remove_suffix(1);
  Int128 unscaled = 0;
  for (const char digit : digits) {
    if (digit == '.') continue;
    if (unscaled >= kPowersOfTen[kMaxDecimalDigits - 1]) return Reject(text);
    unscaled = unscaled * 10 + (digit & 15);
  }
  if (!PutNumber(negative ? -unscaled : unscaled, scale)) Reject(text);
}

void ColumnBuilder::PackedDecimal(const ValueFormat& format, std::string_view bytes) {
  const bool direct = declared_.kind == TypeKind::kDecimal && format.precision <= kMaxDecimalDigits;
  if (direct && PutNumber(ReadPackedDecimal(format, bytes), format.scale)) return;
  DecimalText(FormatPackedDecimal(format, bytes));
}

void ColumnBuilder::OtherBytes(std::string_view value) {
  if (!has_offsets_) return Unsigned(BigEndian(value));  // a BIT
  if (elements_) return PutVector(value);
  if (transcoder_) {
    const std::optional<std::string_view> utf8 = transcoder_->ToUtf8(value);
    return utf8 ? PutText(*utf8) : Reject(fmt::format("bytes that are not {} text", source_->charset()));
  }
  if (value.size() < source_->padded_bytes) {
    char padded[UINT8_MAX] = {};
    std::ranges::copy(value, padded);
    return OtherBytes({padded, source_->padded_bytes});
  }
  if (is_text_) return SpellBytes(value);
  std::ssize(value) > declared_.precision ? Reject(fmt::format("{} bytes", value.size())) : PutBytes(value);
}

void ColumnBuilder::SpellBytes(std::string_view value) {
  if (source_->family == Family::kText) return PutText(value);
  if (source_->family == Family::kJson) return PutText(RepairJsonText(value, scratch_));
  scratch_.clear();
  if (source_->family == Family::kGeometry) {
    // It is what a NOT NULL column gives the rows that were there before it.
    if (value.empty()) return Null();
    return AppendGeometryText(value, scratch_) ? PutText(scratch_) : Reject("a malformed geometry");
  }
  if (value.size() != source_->padded_bytes) return Reject(fmt::format("{} bytes", value.size()));
  source_->family == Family::kUuid ? AppendUuidText(value, scratch_) : AppendAddressText(value, scratch_);
  PutText(scratch_);
}

void ColumnBuilder::BinaryJson(std::string_view document) {
  scratch_.clear();
  AppendJsonText(document, json_, scratch_) ? PutText(scratch_) : Reject("a malformed JSON document");
}

void ColumnBuilder::Compressed(std::string_view bytes) {
  const std::optional<std::string_view> value = Uncompress(bytes, scratch_);
  value ? Bytes(*value) : Reject("a compressed value that is malformed or larger than 256 MiB");
}

// `text` ends in six digits of fraction, of which the column has fewer.
void ColumnBuilder::PutClock(std::string_view text) {
  const int digits = std::min(source_->precision, 6);
  text.remove_suffix(source_->family == Family::kDate ? sizeof "00:00:00.000000" : digits == 0 ? 7 : 6 - digits);
  PutText(text);
}

bool ColumnBuilder::PutTimestamp(int64_t micros) {
  int64_t nanos = 0;
  if (declared_.precision > 6) {
    if (__builtin_mul_overflow(micros, 1000, &nanos)) return false;
    Put(nanos);
  } else {
    if (micros % static_cast<int64_t>(kPowersOfTen[6 - declared_.precision]) != 0) return false;
    Put(declared_.precision > 3 ? micros : micros / 1000);
  }
  return true;
}

void ColumnBuilder::Civil(const DateTime& value) {
  if (is_text_ && (source_->family != Family::kTimestamp || value.month == 0)) return PutClock(FormatDateTime(value));
  if ((value.month == 0 || value.day == 0) && declared_.nullable) return PutNull();
  const std::chrono::year_month_day date{std::chrono::year(value.year), std::chrono::month(value.month),
                                         std::chrono::day(value.day)};
  if (!date.ok()) return Reject(FormatDateTime(value));
  const int64_t days = std::chrono::sys_days(date).time_since_epoch().count();
  if (declared_.kind == TypeKind::kDate) return Put(days);
  int64_t micros = days * kMicrosPerDay + value.micros;
  if (source_->family == Family::kTimestamp) return Instant(micros);
  if (declared_.kind == TypeKind::kTimestampLtz) {
    micros =
        zone_.InstantOf(FloorDivide(micros, kMicrosPerSecond)) * kMicrosPerSecond + value.micros % kMicrosPerSecond;
  }
  if (!PutTimestamp(micros)) Reject(FormatDateTime(value));
}

void ColumnBuilder::Instant(int64_t micros) {
  const int64_t offset = declared_.kind == TypeKind::kTimestampLtz ? 0 : zone_.At(micros / kMicrosPerSecond);
  const int64_t shown = micros + offset * kMicrosPerSecond;
  if (is_text_) return PutClock(FormatInstant(shown));
  if (!PutTimestamp(shown)) Reject(FormatInstant(micros) + " UTC");
}

void ColumnBuilder::Time(int64_t micros) {
  if (is_text_) return PutClock(FormatTime(micros));
  const auto unit = static_cast<int64_t>(kPowersOfTen[6 - std::min(declared_.precision, 3)]);
  const bool fits = micros >= 0 && micros < kMicrosPerDay && micros % unit == 0;
  fits ? Put(micros / 1000) : Reject(FormatTime(micros));
}

Result<std::shared_ptr<arrow::ArrayData>> ColumnBuilder::Finish() {
  const int64_t rows = length();
  arrow::BufferVector buffers(has_offsets_ && !elements_ ? 3 : 2);
  if (!null_rows_.empty()) {
    ARROW_ASSIGN_OR_RAISE(buffers[0], arrow::AllocateEmptyBitmap(rows));
    uint8_t* const valid = buffers[0]->mutable_data();
    arrow::bit_util::SetBitsTo(valid, 0, rows, true);
    for (const int64_t row : null_rows_) arrow::bit_util::ClearBit(valid, row);
  }
  ARROW_ASSIGN_OR_RAISE(buffers[1], values_.Finish(/*shrink_to_fit=*/false));
  if (declared_.kind == TypeKind::kBoolean) {
    ARROW_ASSIGN_OR_RAISE(buffers[1], arrow::internal::BytesToBits(buffers[1]->span_as<uint8_t>()));
  }
  if (has_offsets_ && !elements_) {
    expected_bytes_ = std::min(bytes_.length() + bytes_.length() / 16, 2 * kBatchBytes);
    ARROW_ASSIGN_OR_RAISE(buffers[2], bytes_.Finish(/*shrink_to_fit=*/false));
  }
  auto data = arrow::ArrayData::Make(declared_.ToArrow(), rows, std::move(buffers), std::ssize(null_rows_));
  if (elements_) {
    ARROW_RETURN_NOT_OK(elements_->Reserve(elements_->length()));
    ARROW_ASSIGN_OR_RAISE(data->child_data.emplace_back(), elements_->Finish());
    element_capacity_ = 0;
  }
  if (std::cmp_greater(scratch_.capacity(), kBatchBytes)) std::string().swap(scratch_);
  null_rows_.clear();
  status_ = Status::OK();
  return data;
}

}  // namespace aglet::mysql
