// Dates and times to and from text and numbers.
#include <algorithm>

#include "base/date_pattern.h"
#include "base/time_zone.h"
#include "base/value_parser.h"
#include "sql/functions/function.h"
#include "sql/wall_clock.h"

namespace aglet::sql {
namespace {

using std::string;
using std::string_view;
using MaybeInteger = std::optional<int64_t>;

constexpr string_view kUsualPattern = "yyyy-MM-dd HH:mm:ss";

Result<DatePattern> ModernPattern(string_view text) { return DatePattern::Make(text, DatePattern::Dialect::kJavaTime); }
Result<DatePattern> SimplePattern(string_view text) { return DatePattern::Make(text, DatePattern::Dialect::kSimple); }

// The same, but for a time that has no zone to show.
Result<DatePattern> LocalPattern(string_view text) {
  ARROW_ASSIGN_OR_RAISE(DatePattern pattern, ModernPattern(text));
  if (pattern.has_zone()) return Status::Invalid("the date format '", text, "' shows a zone, but a timestamp has none");
  return pattern;
}

// The given type, after refusing a constant pattern that would fail on the first row.
template <auto kMake, TypeKind kKind, int32_t kPrecision = 0>
Result<SqlType> CheckedPattern(const Binding& call) {
  if (const Value* pattern = call.ConstantAt(1)) ARROW_RETURN_NOT_OK(Memo<kMake>().For(pattern->bytes()));
  return SqlType{kKind, kPrecision};
}

template <auto kMake>
constexpr TypeRule kGivesText = CheckedPattern<kMake, TypeKind::kVarchar, SqlType::kUnlimited>;

Status Append(const Result<DatePattern>& pattern, Moment moment, ZoneOffsets& zone, string& out) {
  if (pattern.ok()) pattern->Append(moment.seconds, moment.nanos, zone, out);
  return pattern.status();
}

// As SimpleDateFormat does, which takes the later of two hours that look alike.
std::optional<Moment> ReadInstant(const DatePattern& pattern, string_view text, ZoneOffsets& zone) {
  const std::optional<DatePattern::Reading> reading = pattern.Read(text);
  if (!reading) return std::nullopt;
  const int64_t local = reading->local_seconds();
  return Moment{reading->offset ? local - *reading->offset : zone.InstantOf(local, true), reading->nanos};
}

Result<Vector> FormatTimestamp(const Call& call) {
  Memo<LocalPattern> patterns;
  const SqlType& type = call.TypeOf(0);
  ZoneOffsets zone(type.kind == TypeKind::kTimestampLtz ? call.zone : absl::UTCTimeZone());
  return Map(call, [&](string& out, int64_t ticks, string_view pattern) {
    return Append(patterns.For(pattern), ToMoment(ticks, type), zone, out);
  });
}

Result<Vector> FormatText(const Call& call) {
  Memo<SimplePattern> usual;
  Memo<SimplePattern> patterns;
  ZoneOffsets utc(absl::UTCTimeZone());
  return Map(call, [&](string& out, string_view text, string_view pattern) -> Result<bool> {
    const std::optional<Moment> moment = ReadInstant(*usual.For(kUsualPattern), text, utc);
    if (moment) ARROW_RETURN_NOT_OK(Append(patterns.For(pattern), *moment, utc, out));
    return moment.has_value();
  });
}

Result<Vector> FromUnixTime(const Call& call) {
  Memo<SimplePattern> patterns;
  ZoneOffsets zone(call.zone);
  return Map(call, [&](string& out, uint64_t seconds, string_view pattern) {
    return Append(patterns.For(pattern), ToMoment(static_cast<int64_t>(seconds * 1000), {TypeKind::kTimestamp, 3}),
                  zone, out);
  });
}

Result<Vector> ToUnixTime(const Call& call) {
  Memo<SimplePattern> patterns;
  ZoneOffsets zone(call.zone);
  return Map(call, [&](string_view text, string_view format) -> Result<int64_t> {
    const Result<DatePattern>& pattern = patterns.For(format);
    ARROW_RETURN_NOT_OK(pattern);
    const std::optional<Moment> moment = ReadInstant(*pattern, text, zone);
    return moment ? moment->seconds + (moment->seconds < 0 && moment->nanos > 0 ? 1 : 0) : INT64_MIN;
  });
}

MaybeInteger Millis(std::optional<Moment> moment) {
  return moment ? MaybeInteger(
                      static_cast<int64_t>(static_cast<uint64_t>(moment->seconds) * 1000 + moment->nanos / 1'000'000))
                : std::nullopt;
}

MaybeInteger Days(std::optional<Moment> moment) {
  return moment ? MaybeInteger(FloorDivide(moment->seconds, kSecondsPerDay)) : std::nullopt;
}

// Text that does not follow the pattern may still be in JDBC's form.
Result<Vector> ToTimestamp(const Call& call) {
  Memo<ModernPattern> patterns;
  return Map(call, [&](string_view text, string_view format) -> MaybeInteger {
    const Result<DatePattern>& pattern = patterns.For(format);
    if (!pattern.ok()) return std::nullopt;
    const std::optional<DatePattern::Reading> reading = pattern->Read(text);
    return Millis(reading ? Moment{reading->local_seconds(), reading->nanos} : ReadJdbcTimestamp(text));
  });
}

Result<Vector> ToDate(const Call& call) {
  Memo<SimplePattern> patterns;
  ZoneOffsets utc(absl::UTCTimeZone());
  return Map(call, [&](string_view text, string_view format) -> Result<MaybeInteger> {
    const Result<DatePattern>& pattern = patterns.For(format);
    ARROW_RETURN_NOT_OK(pattern);
    return Days(ReadInstant(*pattern, text, utc));
  });
}

Result<Vector> NumberToInstant(const Call& call) {
  const auto convert = [](auto number, int64_t precision) -> Result<MaybeInteger> {
    if (precision != 0 && precision != 3)
      return Status::Invalid("the precision must be 0, for seconds, or 3, for milliseconds");
    const auto millis = number * (precision == 0 ? 1000 : 1);
    const bool in_range =
        millis >= DaysOf({0, 1, 1}) * kMillisPerDay && millis < DaysOf({10'000, 1, 1}) * kMillisPerDay;
    return in_range ? MaybeInteger(static_cast<int64_t>(millis)) : std::nullopt;
  };
  const SqlType& type = call.TypeOf(0);
  if (IsReal(type)) return Map(call, [&](double number, int64_t precision) { return convert(number, precision); });
  if (IsInteger(type))
    return Map(call, [&](int64_t number, int64_t precision) { return convert(Int128{number}, precision); });
  return Map(call, [&](Int128 digits, int64_t precision) {
    return convert(static_cast<double>(Divide(digits, kPowersOfTen[type.scale], Rounding::kTowardZero)), precision);
  });
}

// As TimeZone.getTimeZone does, for which a name that it does not know, such as "+08:00", is GMT.
Result<ZoneOffsets> ZoneOrGmt(string_view name) {
  constexpr std::pair<string_view, string_view> kShortNames[] = {
      {"CTT", "Asia/Shanghai"},    {"JST", "Asia/Tokyo"},          {"IST", "Asia/Kolkata"}, {"ECT", "Europe/Paris"},
      {"CST", "America/Chicago"},  {"PST", "America/Los_Angeles"}, {"BST", "Asia/Dhaka"},   {"VST", "Asia/Ho_Chi_Minh"},
      {"AET", "Australia/Sydney"}, {"BET", "America/Sao_Paulo"}};
  const auto* known = std::ranges::find(kShortNames, name, &std::pair<string_view, string_view>::first);
  return ZoneOffsets(
      FindJavaZone(string(known == std::end(kShortNames) ? name : known->second)).ValueOr(absl::UTCTimeZone()));
}

Result<Vector> ConvertZone(const Call& call) {
  Memo<SimplePattern> patterns;
  const DatePattern& usual = *patterns.For(kUsualPattern);
  Memo<ZoneOrGmt> sources;
  Memo<ZoneOrGmt> targets;
  return Map(call, [&](string& out, string_view text, string_view from, string_view to) {
    const std::optional<Moment> moment = ReadInstant(usual, text, *sources.For(from));
    if (moment) usual.Append(moment->seconds, 0, *targets.For(to), out);
    return moment.has_value();
  });
}

Result<ZoneOffsets> KnownZone(string_view name) {
  const std::optional<absl::TimeZone> zone = ParseTimeZone(name);
  if (!zone) return Status::Invalid("unknown time zone '", name, "'");
  return ZoneOffsets(*zone);
}

Result<Vector> LocalToInstant(const Call& call) {
  Memo<KnownZone> zones;
  return Map(call, [&](int64_t millis, string_view name) -> Result<int64_t> {
    Result<ZoneOffsets>& zone = zones.For(name);
    ARROW_RETURN_NOT_OK(zone);
    return zone->InstantOf(FloorDivide(millis, 1000)) * 1000 + FloorModulo(millis, 1000);
  });
}

Result<Expression> TextToInstant(const Binding& call) {
  ARROW_ASSIGN_OR_RAISE(Expression local, call.Make("TO_TIMESTAMP", call.Take(0), call.Take(1)));
  if (call.operands.size() == 3) return call.Make("$IN_ZONE", std::move(local), call.Take(2));
  return Convert(std::move(local), {TypeKind::kTimestampLtz, 3}, call.settings);
}

constexpr Function kFunctions[] = {
    {"DATE_FORMAT(timestamp, text) NULL", kGivesText<LocalPattern>, FormatTimestamp},
    {"DATE_FORMAT(text, text) NULL", kGivesText<SimplePattern>, FormatText},
    {"FROM_UNIXTIME(integer, text = 'yyyy-MM-dd HH:mm:ss') NULL", kGivesText<SimplePattern>, FromUnixTime},
    {"UNIX_TIMESTAMP(text, text = 'yyyy-MM-dd HH:mm:ss')", CheckedPattern<SimplePattern, TypeKind::kBigInt>,
     ToUnixTime},
    {"TO_TIMESTAMP(text) TIMESTAMP(3) NULL", EachRow<[](string_view text) { return Millis(ReadTimestamp(text)); }>},
    {"TO_TIMESTAMP(text, text) NULL", CheckedPattern<ModernPattern, TypeKind::kTimestamp, 3>, ToTimestamp},
    {"TO_DATE(text) DATE NULL", EachRow<[](string_view text) { return Days(ReadDate(text)); }>},
    {"TO_DATE(text, text) NULL", CheckedPattern<SimplePattern, TypeKind::kDate>, ToDate},
    {"TO_TIMESTAMP_LTZ(number, integer = 3) TIMESTAMP_LTZ(3) NULL", NumberToInstant},
    {"TO_TIMESTAMP_LTZ(text, text = 'yyyy-MM-dd HH:mm:ss')", TextToInstant},
    {"TO_TIMESTAMP_LTZ(text, text, text)", TextToInstant},
    {"$IN_ZONE(timestamp, text) TIMESTAMP_LTZ(3)", LocalToInstant},
    {"CONVERT_TZ(text, text, text) STRING NULL", ConvertZone},
};

}  // namespace

std::span<const Function> TimeTextFunctions() { return kFunctions; }

}  // namespace aglet::sql
