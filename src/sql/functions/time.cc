// The clock, the parts of dates and times, and their arithmetic.
#include <algorithm>

#include "sql/functions/function.h"
#include "sql/predicates.h"
#include "sql/wall_clock.h"

namespace aglet::sql {
namespace {

using std::string_view;

const SqlType kInstant{TypeKind::kTimestampLtz, 3};

struct Unit {
  string_view name;
  int64_t months = 0;
  int64_t nanos = 0;
};

constexpr int64_t kNanosPerSecond = 1'000'000'000;
constexpr int64_t kNanosPerDay = kSecondsPerDay * kNanosPerSecond;
constexpr Unit kUnits[] = {{"MILLENNIUM", 12'000},
                           {"CENTURY", 1200},
                           {"DECADE", 120},
                           {"YEAR", 12},
                           {"QUARTER", 3},
                           {"MONTH", 1},
                           {"WEEK", 0, 7 * kNanosPerDay},
                           {"DAY", 0, kNanosPerDay},
                           {"HOUR", 0, 3600 * kNanosPerSecond},
                           {"MINUTE", 0, 60 * kNanosPerSecond},
                           {"SECOND", 0, kNanosPerSecond},
                           {"MILLISECOND", 0, 1'000'000},
                           {"MICROSECOND", 0, 1000},
                           {"NANOSECOND", 0, 1}};

Result<Unit> FindUnit(string_view name) {
  const auto* unit = std::ranges::find(kUnits, name, &Unit::name);
  if (unit == std::end(kUnits)) return Status::Invalid(name, " is not a length of time");
  return *unit;
}

Result<Vector> Now(const Call& call) {
  const int64_t millis = call.now.time_since_epoch().count();
  if (call.type.kind == TypeKind::kTimestampLtz) return Vector{.constant = {millis}};
  Moment moment = WallClock(kInstant, call.zone).Read(millis);
  if (call.type.kind == TypeKind::kTime) moment.nanos = 0;
  ARROW_ASSIGN_OR_RAISE(const int64_t value, WallClock(call.type, call.zone).Write(moment));
  return Vector{.constant = {value}};
}

Result<Vector> UnixNow(const Call& call) { return Vector{.constant = {call.now.time_since_epoch().count() / 1000}}; }

int64_t DayOf(Moment moment) { return FloorDivide(moment.seconds, kSecondsPerDay); }
int64_t YearOf(Moment moment) { return DateOf(DayOf(moment)).year; }
// An ISO week belongs to the year of its Thursday.
int64_t ThursdayOf(Moment moment) { return DayOf(moment) + 3 - DaysSinceMonday(DayOf(moment)); }

struct Part {
  string_view name;
  int64_t (*of)(Moment);
};

constexpr size_t kClockParts = 6;  // which come first
constexpr Part kParts[] = {{"HOUR", [](Moment it) { return FloorModulo(it.seconds, kSecondsPerDay) / 3600; }},
                           {"MINUTE", [](Moment it) { return FloorModulo(it.seconds, 3600) / 60; }},
                           {"SECOND", [](Moment it) { return FloorModulo(it.seconds, 60); }},
                           {"MILLISECOND", [](Moment it) { return int64_t{it.nanos / 1'000'000}; }},
                           {"MICROSECOND", [](Moment it) { return int64_t{it.nanos / 1000}; }},
                           {"NANOSECOND", [](Moment it) { return int64_t{it.nanos}; }},
                           {"MILLENNIUM", [](Moment it) { return (YearOf(it) + 999) / 1000; }},
                           {"CENTURY", [](Moment it) { return (YearOf(it) + 99) / 100; }},
                           {"DECADE", [](Moment it) { return YearOf(it) / 10; }},
                           {"YEAR", YearOf},
                           {"ISOYEAR", [](Moment it) { return DateOf(ThursdayOf(it)).year; }},
                           {"QUARTER", [](Moment it) { return (DateOf(DayOf(it)).month + 2) / 3; }},
                           {"MONTH", [](Moment it) { return DateOf(DayOf(it)).month; }},
                           {"WEEK", [](Moment it) { return (DayOfYear(ThursdayOf(it)) + 6) / 7; }},
                           {"DAY", [](Moment it) { return DateOf(DayOf(it)).day; }},
                           {"DOY", [](Moment it) { return DayOfYear(DayOf(it)); }},
                           {"DOW", [](Moment it) { return DaysSinceSunday(DayOf(it)) + 1; }},
                           {"ISODOW", [](Moment it) { return DaysSinceMonday(DayOf(it)) + 1; }},
                           {"EPOCH", [](Moment it) { return it.seconds; }}};

Result<SqlType> PartType(const Binding& call) {
  const string_view name = call.ConstantAt(0)->bytes();
  const auto place = static_cast<size_t>(std::ranges::find(kParts, name, &Part::name) - kParts);
  const TypeKind kind = call.TypeOf(1).kind;
  const bool has = kind == TypeKind::kMonths   ? name == "YEAR" || name == "MONTH"
                   : kind == TypeKind::kMillis ? name == "DAY" || place < kClockParts
                                               : place < (kind == TypeKind::kTime ? kClockParts : std::size(kParts));
  if (!has) return Status::Invalid(call.TypeOf(1).ToString(), " has no ", name);
  return SqlType{TypeKind::kBigInt};
}

Result<Vector> Extract(const Call& call) {
  const auto part = std::ranges::find(kParts, call.Keyword(0), &Part::name)->of;
  WallClock clock(call.TypeOf(1), call.zone);
  return Map(call, [&](string_view /*unit*/, int64_t value) { return part(clock.Read(value)); });
}

Result<Vector> ExtractFromInterval(const Call& call) {
  const auto part = std::ranges::find(kParts, call.Keyword(0), &Part::name)->of;
  return Map(call, [&](string_view unit, int64_t value) {
    if (call.TypeOf(1).kind == TypeKind::kMonths) return unit == "YEAR" ? value / 12 : value % 12;
    return unit == "DAY" ? value / kMillisPerDay
                         : (value < 0 ? -1 : 1) * part(ToMoment(std::abs(value % kMillisPerDay), kInstant));
  });
}

constexpr char kYear[] = "YEAR", kQuarter[] = "QUARTER", kMonth[] = "MONTH", kWeek[] = "WEEK", kDay[] = "DAY",
               kDoy[] = "DOY", kDow[] = "DOW", kHour[] = "HOUR", kMinute[] = "MINUTE",
               kSecond[] = "SECOND";  // NOLINT(readability-isolate-declaration)

template <const char* kPart>
Result<Expression> PartOf(const Binding& call) {
  return call.Make("EXTRACT", TextConstant(kPart), call.Take(0));
}

// Flink's CEIL looks only at the date for units longer than a day, and moves on from the start of any quarter but the
// first, and of any decade. Otherwise it looks no closer than a millisecond.
Moment RoundTo(Moment moment, const Unit& unit, bool up) {
  const int64_t days = DayOf(moment);
  if (unit.months > 0) {
    const Date date = DateOf(days);
    const int64_t months = date.year * 12 + date.month - 1;
    int64_t start = months - FloorModulo(months - (unit.months >= 1200 ? 12 : 0), unit.months);
    const bool stays = date.day == 1 && (unit.months == 1 || (date.month == 1 && unit.months <= 12));
    if (up && !stays) start += unit.months;
    return {DaysOf({0, start + 1, 1}) * kSecondsPerDay};
  }
  if (unit.nanos > kNanosPerDay)
    return {(days - DaysSinceSunday(days) + (up && DaysSinceSunday(days) > 0 ? 7 : 0)) * kSecondsPerDay};
  if (unit.nanos >= kNanosPerSecond) moment.nanos -= moment.nanos % 1'000'000;
  int64_t nanos = (moment.seconds - days * kSecondsPerDay) * kNanosPerSecond + moment.nanos + (up ? unit.nanos - 1 : 0);
  nanos -= nanos % unit.nanos;
  return {days * kSecondsPerDay + nanos / kNanosPerSecond, static_cast<int32_t>(nanos % kNanosPerSecond)};
}

Result<SqlType> RoundedType(const Binding& call) {
  ARROW_RETURN_NOT_OK(FindUnit(call.ConstantAt(0)->bytes()));
  return call.TypeOf(1);
}

template <bool kUp>
Result<Vector> Round(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const Unit unit, FindUnit(call.Keyword(0)));
  WallClock clock(call.type, call.zone);
  WallClock utc(call.type, absl::UTCTimeZone());
  return Map(call, [&](string_view /*unit*/, int64_t value) {
    const Moment local = clock.Read(value);
    Moment rounded = RoundTo(local, unit, kUp);
    // The value's own offset holds, even if the clocks change in between.
    rounded.seconds += utc.Read(value).seconds - local.seconds;
    return utc.Write(rounded);
  });
}

// The day of the month is brought back to the end of a shorter one.
int64_t AddMonths(int64_t days, int64_t months) {
  const Date date = DateOf(days);
  return DaysOf({date.year, date.month + months, std::min(date.day, DaysInMonth(date.year, date.month + months))});
}

// Whatever the session's zone, a TIMESTAMP_LTZ moves in UTC, and a DATE by whole days.
template <int kSign>
Result<Vector> Move(const Call& call) {
  WallClock clock(call.type, absl::UTCTimeZone());
  if (call.TypeOf(1).kind == TypeKind::kMonths) {
    return Map(call, [&](int64_t value, int64_t months) {
      Moment moment = clock.Read(value);
      moment.seconds += (AddMonths(DayOf(moment), kSign * months) - DayOf(moment)) * kSecondsPerDay;
      return clock.Write(moment);
    });
  }
  if (call.type.kind == TypeKind::kDate)
    return Map(call, [](int64_t days, int64_t millis) { return days + kSign * (millis / kMillisPerDay); });
  if (call.type.kind == TypeKind::kTime) {
    return Map(call, [](int64_t time, int64_t millis) {
      return FloorModulo(time + kSign * (millis % kMillisPerDay), kMillisPerDay);
    });
  }
  return Map(call,
             [factor = kSign * TicksPerSecond(call.type) / 1000](int64_t ticks, int64_t millis) -> Result<int64_t> {
               const Int128 moved = ticks + Int128{millis} * factor;
               if (moved != static_cast<int64_t>(moved))
                 return Status::Invalid("the interval takes the timestamp out of its range");
               return static_cast<int64_t>(moved);
             });
}

Result<Expression> AddUnits(const Binding& call) {
  ARROW_ASSIGN_OR_RAISE(const Unit unit, FindUnit(call.ConstantAt(0)->bytes()));
  if (unit.months == 0 && unit.nanos < 1'000'000)
    return Status::NotImplemented("TIMESTAMPADD of a ", unit.name, " is not supported");
  if (call.TypeOf(2).kind == TypeKind::kDate && unit.months == 0 && unit.nanos < kNanosPerDay) {
    ARROW_RETURN_NOT_OK(call.Convert(2, {TypeKind::kTimestamp, 6}));
  }
  Expression one = unit.months > 0 ? IntegerConstant(unit.months, TypeKind::kMonths)
                                   : IntegerConstant(unit.nanos / 1'000'000, TypeKind::kMillis);
  ARROW_ASSIGN_OR_RAISE(Expression interval, call.Make("*", std::move(one), call.Take(1)));
  return call.Make("+", call.Take(2), std::move(interval));
}

int64_t MonthsBetween(int64_t from_millis, int64_t to_millis) {
  const int64_t from = FloorDivide(from_millis, kMillisPerDay);
  const int64_t to = FloorDivide(to_millis, kMillisPerDay);
  const auto [early, late] = std::minmax(from, to);
  int64_t months = (DateOf(late).year - DateOf(early).year) * 12 + DateOf(late).month - DateOf(early).month;
  if (AddMonths(early, months) > late) --months;
  if (from > to) months = -months;
  // Flink corrects for the time of day in this way even when it counts backwards.
  return months -
         (AddMonths(from, months) == to && to_millis - to * kMillisPerDay < from_millis - from * kMillisPerDay ? 1 : 0);
}

Result<SqlType> DifferenceType(const Binding& call) {
  ARROW_ASSIGN_OR_RAISE(const Unit unit, FindUnit(call.ConstantAt(0)->bytes()));
  if (unit.months == 0 && unit.nanos < 1'000'000)
    return Status::NotImplemented("TIMESTAMPDIFF in a ", unit.name, " is not supported");
  const bool instants =
      call.TypeOf(1).kind == TypeKind::kTimestampLtz || call.TypeOf(2).kind == TypeKind::kTimestampLtz;
  for (const size_t side : {1, 2})
    ARROW_RETURN_NOT_OK(call.Convert(side, {instants ? TypeKind::kTimestampLtz : TypeKind::kTimestamp, 3}));
  return SqlType{TypeKind::kInt};
}

Result<SqlType> IntervalBetweenType(const Binding& call) {
  ARROW_RETURN_NOT_OK(DifferenceType(call));
  return SqlType{call.ConstantAt(0)->bytes() == "MONTH" ? TypeKind::kMonths : TypeKind::kMillis};
}

Result<Vector> Difference(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const Unit unit, FindUnit(call.Keyword(0)));
  return Map(call, [&](string_view /*unit*/, int64_t from, int64_t to) {
    return unit.months > 0 ? MonthsBetween(from, to) / unit.months
                           : static_cast<int64_t>(static_cast<uint64_t>(to) - from) / (unit.nanos / 1'000'000);
  });
}

// Periods include their ends, which may come in either order.
Result<Expression> Overlaps(const Binding& call) {
  std::vector<Expression>& ends = call.operands;
  std::vector<Expression> bounds;
  for (const size_t start : {0, 2}) {
    if (IsInterval(call.TypeOf(start + 1))) {
      ARROW_ASSIGN_OR_RAISE(ends[start + 1], call.Make("+", ends[start], call.Take(start + 1)));
    }
    ARROW_RETURN_NOT_OK(CheckRepeatable(ends[start], 4) & CheckRepeatable(ends[start + 1], 2));
    for (const string_view end : {"LEAST", "GREATEST"}) {
      ARROW_ASSIGN_OR_RAISE(bounds.emplace_back(), call.Make(end, ends[start], ends[start + 1]));
    }
  }
  ARROW_ASSIGN_OR_RAISE(Expression first, call.Make("<=", std::move(bounds[0]), std::move(bounds[3])));
  ARROW_ASSIGN_OR_RAISE(Expression second, call.Make("<=", std::move(bounds[2]), std::move(bounds[1])));
  return call.Make("AND", std::move(first), std::move(second));
}

constexpr Function kFunctions[] = {
    {"CURRENT_TIMESTAMP, NOW(integer = 3) TIMESTAMP_LTZ(3)", Now, Timing::kQueryClock},
    {"LOCALTIMESTAMP(integer = 3) TIMESTAMP(3)", Now, Timing::kQueryClock},
    {"CURRENT_DATE() DATE", Now, Timing::kQueryClock},
    {"CURRENT_TIME, LOCALTIME() TIME", Now, Timing::kQueryClock},
    {"CURRENT_ROW_TIMESTAMP() TIMESTAMP_LTZ(3)", Now, Timing::kClock},
    {"PROCTIME() TIMESTAMP_LTZ(3)", Now, Timing::kClock},
    {"UNIX_TIMESTAMP() BIGINT", UnixNow, Timing::kClock},
    {"EXTRACT(keyword, datetime)", PartType, Extract},
    {"EXTRACT(keyword, interval)", PartType, ExtractFromInterval},
    {"YEAR(datetime)", PartOf<kYear>},
    {"QUARTER(datetime)", PartOf<kQuarter>},
    {"MONTH(datetime)", PartOf<kMonth>},
    {"WEEK(datetime)", PartOf<kWeek>},
    {"DAYOFYEAR(datetime)", PartOf<kDoy>},
    {"DAYOFMONTH(datetime)", PartOf<kDay>},
    {"DAYOFWEEK(datetime)", PartOf<kDow>},
    {"HOUR(datetime)", PartOf<kHour>},
    {"MINUTE(datetime)", PartOf<kMinute>},
    {"SECOND(datetime)", PartOf<kSecond>},
    {"FLOOR(keyword, datetime)", RoundedType, Round<false>},
    {"CEIL, CEILING(keyword, datetime)", RoundedType, Round<true>},
    {"+(datetime, interval)", Move<1>},
    {"+(interval, datetime)", [](const Binding& call) { return call.Make("+", call.Take(1), call.Take(0)); }},
    {"-(datetime, interval)", Move<-1>},
    {"TIMESTAMPADD(keyword, integer, datetime)", AddUnits},
    {"TIMESTAMPDIFF(keyword, datetime, datetime)", DifferenceType, Difference},
    {"TIME BETWEEN(keyword, datetime, datetime)", IntervalBetweenType, Difference},
    {"OVERLAPS(datetime, scalar, datetime, scalar)", Overlaps},
};

}  // namespace

std::span<const Function> TimeFunctions() { return kFunctions; }

}  // namespace aglet::sql
