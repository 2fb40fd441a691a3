#include "hudi/format/partition_field.h"

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <arrow/array.h>
#include <arrow/builder.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/scalar.h>
#include <arrow/util/uri.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/path_escape.h"
#include "hudi/format/java_text.h"

namespace aglet::hudi {
namespace {

constexpr std::string_view kSettingPrefix = "hoodie.keygen.timebased.";
constexpr std::string_view kOldSettingPrefix = "hoodie.deltastreamer.keygen.timebased.";

constexpr int64_t kNanosPerMilli = 1'000'000;
// Timestamp types that name their unit, then the units of SCALAR.
constexpr std::pair<std::string_view, int64_t> kUnitNanos[] = {
    {"EPOCHMICROSECONDS", 1000},
    {"EPOCHMILLISECONDS", kNanosPerMilli},
    {"UNIX_TIMESTAMP", 1000 * kNanosPerMilli},
    {"NANOSECONDS", 1},
    {"MICROSECONDS", 1000},
    {"MILLISECONDS", kNanosPerMilli},
    {"SECONDS", 1000 * kNanosPerMilli},
    {"MINUTES", 60'000 * kNanosPerMilli},
    {"HOURS", 3'600'000 * kNanosPerMilli},
    {"DAYS", kMillisPerDay * kNanosPerMilli},
};

std::string SettingName(std::string_view name) { return fmt::format("{}{}", kSettingPrefix, name); }

// What one step of a date's or timestamp's stored number is. 0 for other types.
int64_t NaturalUnitNanos(const SqlType& type) {
  if (type.kind == TypeKind::kDate) return kMillisPerDay * kNanosPerMilli;
  if (type.kind != TypeKind::kTimestamp && type.kind != TypeKind::kTimestampLtz) return 0;
  return type.precision <= 3 ? kNanosPerMilli : 1000;
}

}  // namespace

std::map<std::string, std::string> TimestampSettings(const KeyOptions& options, const SqlType& type) {
  std::map<std::string, std::string> settings;
  for (const auto& [key, value] : options.properties) {
    std::string_view name = key;
    if (absl::ConsumePrefix(&name, kSettingPrefix) || absl::ConsumePrefix(&name, kOldSettingPrefix)) {
      settings[SettingName(name)] = value;
    }
  }
  if (NaturalUnitNanos(type) == 0) return settings;

  const bool is_date = type.kind == TypeKind::kDate;
  const bool is_millis = NaturalUnitNanos(type) == kNanosPerMilli;
  if (settings.emplace(SettingName("timestamp.type"), is_millis ? "EPOCHMILLISECONDS" : "SCALAR").second &&
      !is_millis) {
    settings.emplace(SettingName("timestamp.scalar.time.unit"), is_date ? "DAYS" : "MICROSECONDS");
  }
  const std::string usual = is_date ? "yyyyMMdd" : "yyyyMMddHH";
  const std::string& format = options.partition_format.empty() ? usual : options.partition_format;
  if (settings.emplace(SettingName("output.dateformat"), format).second) {
    settings.emplace(SettingName("output.timezone"), "UTC");
  }
  return settings;
}

Result<PartitionField::TimeFormat> PartitionField::MakeTimeFormat(const SqlType& type, const KeyOptions& options) {
  const auto settings = TimestampSettings(options, type);
  const auto get = [&](std::string_view name, const std::string& fallback = "") {
    const auto found = settings.find(SettingName(name));
    return found == settings.end() || found->second.empty() ? fallback : found->second;
  };
  const auto require = [&](std::string_view name) -> Result<std::string> {
    if (get(name).empty()) return Status::Invalid("the timestamp key generator needs '", SettingName(name), "'");
    return get(name);
  };
  const auto zone = [&](std::string_view name) -> Result<absl::TimeZone> {
    const std::string value = get("timezone", get(name));
    return value.empty() ? absl::LocalTimeZone() : FindJavaZone(value);
  };

  if (!get("input.dateformat.list.delimiter.regex").empty()) {
    return Status::NotImplemented("'", SettingName("input.dateformat.list.delimiter.regex"), "' is not supported");
  }
  ARROW_ASSIGN_OR_RAISE(const std::string kind, require("timestamp.type"));
  ARROW_ASSIGN_OR_RAISE(const std::string pattern, require("output.dateformat"));
  ARROW_ASSIGN_OR_RAISE(DatePattern output, DatePattern::Make(pattern));
  TimeFormat format{.output = std::move(output)};
  ARROW_ASSIGN_OR_RAISE(format.output_zone, zone("output.timezone"));
  ARROW_ASSIGN_OR_RAISE(format.input_zone, zone("input.timezone"));

  if (type.kind == TypeKind::kVarchar) {
    ARROW_ASSIGN_OR_RAISE(const std::string inputs, require("input.dateformat"));
    for (const std::string_view input : absl::StrSplit(inputs, ',')) {
      ARROW_ASSIGN_OR_RAISE(DatePattern parsed, DatePattern::Make(absl::StripAsciiWhitespace(input)));
      format.inputs.push_back(std::move(parsed));
    }
    if (get("timezone", get("output.timezone")).empty()) format.output_zone = format.input_zone;
    return format;
  }
  const std::string unit =
      kind == "SCALAR" ? absl::AsciiStrToUpper(get("timestamp.scalar.time.unit", "seconds")) : kind;
  for (const auto& [name, nanos] : kUnitNanos) {
    if (name == unit) format.unit_nanos = nanos;
  }
  if (format.unit_nanos == 0)
    return Status::Invalid("the timestamp key generator cannot read ", type.ToString(), " as ", unit);
  return format;
}

Result<PartitionField> PartitionField::Make(Column column, bool as_time, const KeyOptions& options) {
  PartitionField field;
  if (options.hive_style) field.prefix_ = column.name + "=";
  field.default_partition_ = options.default_partition;
  field.url_encode_ = options.url_encode;
  if (as_time) {
    ARROW_ASSIGN_OR_RAISE(field.time_, MakeTimeFormat(column.type, options));
    if (!options.url_encode)
      field.levels_ += std::ranges::count(field.time_->output.Format(0, absl::UTCTimeZone()), '/');
  }
  field.column_ = std::move(column);
  return field;
}

// Rounded down as far as the format allows, so that few distinct values remain. Java takes null for 1.
Result<std::shared_ptr<arrow::Array>> PartitionField::ToMillis(const std::shared_ptr<arrow::Array>& values) const {
  int64_t step = time_->output.step_millis();
  if (time_->output_zone != absl::UTCTimeZone()) step = std::min<int64_t>(step, 60'000);
  arrow::Int64Builder millis;
  ARROW_RETURN_NOT_OK(millis.Reserve(values->length()));
  const auto add = [&](int64_t time) { millis.UnsafeAppend(FloorDivide(time, step) * step); };

  if (values->type_id() == arrow::Type::STRING) {
    for (const auto text : static_cast<const arrow::StringArray&>(*values)) {
      std::optional<DatePattern::Period> period;
      if (!text) period = {1, 1};
      for (size_t i = 0; !period && i < time_->inputs.size(); ++i)
        period = time_->inputs[i].Parse(*text, time_->input_zone);
      if (!period) return Status::Invalid("'", *text, "' does not fit '", SettingName("input.dateformat"), "'");
      add(period->first_millis);
    }
    return millis.Finish();
  }

  ARROW_ASSIGN_OR_RAISE(auto numbers, column_.type.kind == TypeKind::kDate ? values->View(arrow::int32()) : values);
  ARROW_ASSIGN_OR_RAISE(numbers, arrow::compute::Cast(*numbers, arrow::int64(), arrow::compute::CastOptions::Unsafe()));
  const int64_t unit = time_->unit_nanos;
  for (const auto number : static_cast<const arrow::Int64Array&>(*numbers)) {
    int64_t time = number.value_or(1);
    if (unit < kNanosPerMilli) {
      time /= kNanosPerMilli / unit;
    } else if (__builtin_mul_overflow(time, unit / kNanosPerMilli, &time) || time < INT64_MIN + step) {
      return Status::Invalid(*number, " is out of range for a time");
    }
    add(time);
  }
  return millis.Finish();
}

Result<PartitionPaths> PartitionField::Spell(const std::shared_ptr<arrow::Array>& values) const {
  using arrow::compute::DictionaryEncodeOptions;
  ARROW_ASSIGN_OR_RAISE(const auto source, time_ ? ToMillis(values) : values);
  ARROW_ASSIGN_OR_RAISE(
      const arrow::Datum encoded,
      arrow::compute::DictionaryEncode(source, DictionaryEncodeOptions(DictionaryEncodeOptions::ENCODE)));
  const auto* indices = encoded.array()->GetValues<int32_t>(1);
  const auto distinct = arrow::MakeArray(encoded.array()->dictionary);

  PartitionPaths parts{.indices = {indices, indices + values->length()}};
  const auto add = [&](std::string_view text) {
    parts.paths.push_back(prefix_ + (url_encode_ ? EscapePathName(text) : std::string(text)));
  };
  if (time_) {
    for (const auto millis : static_cast<const arrow::Int64Array&>(*distinct)) {
      add(time_->output.Format(*millis, time_->output_zone));
    }
  } else {
    ARROW_ASSIGN_OR_RAISE(const auto texts, ToJavaText(distinct));
    for (const auto text : *texts) add(text && !text->empty() ? *text : default_partition_);
  }
  return parts;
}

bool PartitionField::may_add_levels() const {
  return !time_ && !url_encode_ && column_.type.kind == TypeKind::kVarchar;
}

ValueRange PartitionField::TimeRange(std::string_view text) const {
  const int64_t unit = NaturalUnitNanos(column_.type);
  if (!time_->output.names_periods() || unit != time_->unit_nanos) return {};
  const auto period = time_->output.Parse(text, time_->output_zone);
  if (!period || time_->output.Format(period->first_millis, time_->output_zone) != text) return {};

  // Some Java writers shift timestamps by their own zone on the way.
  const bool exact = column_.type.kind == TypeKind::kDate && time_->output_zone == absl::UTCTimeZone();
  const int64_t first = period->first_millis - (exact ? 0 : kMillisPerDay);
  const int64_t last = period->last_millis + (exact ? 0 : kMillisPerDay);
  const auto bound = [&](int64_t millis) -> std::shared_ptr<arrow::Scalar> {
    if (column_.type.kind != TypeKind::kDate)
      return std::make_shared<arrow::TimestampScalar>(millis, arrow::TimeUnit::MILLI);
    return std::make_shared<arrow::Date32Scalar>(FloorDivide(millis, kMillisPerDay));
  };
  return {.min = bound(first), .max = bound(last), .may_have_nulls = first <= kMillisPerDay && last >= 0};
}

ValueRange PartitionField::Range(std::string_view part, bool is_prefix) const {
  if (!absl::ConsumePrefix(&part, prefix_)) return {};
  const std::string text = url_encode_ ? arrow::util::UriUnescape(part) : std::string(part);
  if (time_) return TimeRange(text);

  const TypeKind kind = column_.type.kind;
  // Hudi's default was "default" before 0.12.
  if (text == default_partition_ || text == KeyOptions().default_partition || text == "default") {
    return {.may_have_values = kind == TypeKind::kVarchar};
  }
  if (kind == TypeKind::kVarchar) {
    return {.min = arrow::MakeScalar(text),
            .max = arrow::MakeScalar(is_prefix ? text + char('/' + 1) : text),
            .may_have_nulls = false};
  }
  // Java's writers disagree on how to spell the other types.
  if (kind != TypeKind::kInt && kind != TypeKind::kBigInt && kind != TypeKind::kBoolean && kind != TypeKind::kDate)
    return {};
  const auto value = arrow::Scalar::Parse(column_.type.ToArrow(), text).ValueOr(nullptr);
  return {.min = value, .max = value, .may_have_nulls = value == nullptr};
}

}  // namespace aglet::hudi
