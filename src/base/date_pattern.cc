#include "base/date_pattern.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/strip.h>
#include <absl/time/clock.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <span>

#include "base/named_zone.h"

namespace aglet {
namespace {

using Dialect = DatePattern::Dialect;

constexpr std::string_view kLetters[] = {"yYMdHhmsSZ", "GyuYMLQqwWFDdEecaHkKhmsSAnN",
                                         "GyYMLwWFDdEuaHkKhmsSzZX"};  // by Dialect
constexpr std::string_view kMonths[] = {"January", "February", "March",     "April",   "May",      "June",
                                        "July",    "August",   "September", "October", "November", "December"};
constexpr std::string_view kDays[] = {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"};
constexpr std::string_view kHalves[] = {"AM", "PM"};
constexpr std::string_view kQuarters[] = {"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"};
constexpr int32_t kPowersOfTen[] = {1,       10,        100,        1000,        10'000,
                                    100'000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};
constexpr int kMaxFieldBytes = 20;

std::optional<int> ConsumeNumber(std::string_view& text, int min_digits, int max_digits) {
  int value = 0;
  int digits = 0;
  for (; digits < std::min(max_digits, 9) && !text.empty() && absl::ascii_isdigit(text[0]); ++digits) {
    value = value * 10 + (text[0] - '0');
    text.remove_prefix(1);
  }
  return digits >= min_digits ? std::optional(value) : std::nullopt;
}

// "+8", "+08:00" or "-0530", in seconds.
std::optional<int> ConsumeOffset(std::string_view& text) {
  const bool west = absl::ConsumePrefix(&text, "-");
  if (!west && !absl::ConsumePrefix(&text, "+")) return std::nullopt;
  const std::optional<int> hours = ConsumeNumber(text, 1, 2);
  if (!hours) return std::nullopt;
  absl::ConsumePrefix(&text, ":");
  return (*hours * 60 + *ConsumeNumber(text, 0, 2)) * (west ? -60 : 60);
}

char* Put(std::string_view text, char* out) { return std::ranges::copy(text, out).out; }

inline char* PutNumber(uint64_t value, int width, char* out) {
  if (width == 2 && value < 100) {
    out[0] = static_cast<char>('0' + value / 10);
    out[1] = static_cast<char>('0' + value % 10);
    return out + 2;
  }
  int digits = 1;
  for (uint64_t rest = value; rest >= 10; rest /= 10) ++digits;
  char* end = out + std::max(width, digits);
  for (char* at = end; at > out; value /= 10) *--at = static_cast<char>('0' + value % 10);
  return end;
}

char* PutOffset(int32_t offset, char letter, int width, Dialect dialect, char* out) {
  if (letter == 'X' && offset == 0) return Put("Z", out);
  const int minutes = std::abs(offset) / 60;
  out = PutNumber(minutes / 60, 2, Put(offset < 0 ? "-" : "+", out));
  if (letter == 'X' && width == 1) return out;
  const bool colon = letter == 'X' ? width > 2 : dialect == Dialect::kJoda && width > 1;
  return PutNumber(minutes % 60, 2, Put(colon ? ":" : "", out));
}

}  // namespace

bool DatePattern::Part::IsNumber() const {
  if (letter == 'M' || letter == 'Q' || letter == 'e') return width < 3;
  return std::string_view("'GEazZX").find(letter) == std::string_view::npos;
}

Status DatePattern::AddField(char letter, int width) {
  const bool joda = dialect_ == Dialect::kJoda;
  // A time without a zone can still be read from text that has one.
  const bool zone = dialect_ == Dialect::kJavaTime && absl::StrContains("zZXx", letter);
  if ((!zone && !absl::StrContains(kLetters[static_cast<int>(dialect_)], letter)) ||
      (joda && width > 2 && (letter == 'M' || letter == 'Z'))) {
    return Status::NotImplemented("'", std::string(width, letter), "'");
  }
  if ((joda && letter == 'Y') || (dialect_ == Dialect::kJavaTime && letter == 'u')) letter = 'y';
  if (const size_t alias = std::string_view("Lqcx").find(letter); alias != std::string_view::npos)
    letter = "MQeX"[alias];
  parts_.push_back({letter, width});
  return Status::OK();
}

Result<DatePattern> DatePattern::Make(std::string_view pattern, Dialect dialect) {
  DatePattern made;
  made.dialect_ = dialect;
  bool quoted = false;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char c = pattern[i];
    const bool bracket = !quoted && dialect == Dialect::kJavaTime && (c == '[' || c == ']');
    if (c == '\'' && !pattern.substr(i).starts_with("''")) {
      quoted = !quoted;
    } else if (bracket) {
      made.parts_.push_back({.width = 0, .literal = c});
    } else if (quoted || !absl::ascii_isalpha(c)) {
      made.parts_.push_back({.literal = c});
      i += c == '\'';
    } else {
      int width = 1;
      for (; i + 1 < pattern.size() && pattern[i + 1] == c; ++i) ++width;
      if (const Status status = made.AddField(c, width); !status.ok()) {
        return status.WithMessage(status.message(), " in the date format '", pattern, "' is not supported");
      }
    }
  }
  unsigned present = 0;
  for (const Part& part : made.parts_) {
    made.max_bytes_ += part.letter == kLiteral ? 1 : part.width + kMaxFieldBytes;
    const size_t field = kPeriodLetters.find(part.letter == 'h' ? 'H' : part.letter);
    if (field != std::string_view::npos) made.finest_ = std::max(made.finest_, field);
    if (part.letter == kLiteral || (part.letter == 'y' && part.width == 2)) continue;
    present |= 1U << std::min(kPeriodLetters.find(part.letter), kPeriodLetters.size());
  }
  made.names_periods_ = present == (2U << made.finest_) - 1;
  return made;
}

bool DatePattern::has_zone() const {
  return std::ranges::any_of(parts_, [](const Part& part) { return absl::StrContains("zZX", part.letter); });
}

int64_t DatePattern::step_millis() const {
  constexpr std::array<int64_t, 7> kSteps = {kMillisPerDay, kMillisPerDay, kMillisPerDay, 3'600'000, 60'000, 1000, 1};
  return kSteps[finest_];
}

void DatePattern::Append(int64_t instant, int32_t nanos, ZoneOffsets& zone, std::string& out) const {
  const int32_t offset = zone.At(instant);
  const int64_t days = FloorDivide(instant + offset, kSecondsPerDay);
  const int64_t second = instant + offset - days * kSecondsPerDay;
  const int64_t hour = second / 3600;
  const Date date = DateOf(days);
  const bool simple = dialect_ == Dialect::kSimple;
  const size_t start = out.size();
  out.resize(start + max_bytes_);
  char* at = &out[start];
  for (const auto& [letter, width, literal] : parts_) {
    if (letter == kLiteral) {
      *at = literal;
      at += width;
      continue;
    }
    const auto number = [&](int64_t value) { at = PutNumber(value, width, at); };
    const auto name = [&](std::string_view full) {
      at = Put(full.substr(0, width < 4 ? 3 : width == 5 && !simple ? 1 : full.size()), at);
    };
    const auto year = [&](int64_t value) {
      number(width == 2 ? FloorModulo(value, 100) : value > 0 ? value : 1 - value);
    };
    // A week belongs to the year in which it ends.
    const auto saturday = [&] { return days + 6 - DaysSinceSunday(days); };
    switch (letter) {
      case 'y': year(date.year); break;
      case 'M': width < 3 ? number(date.month) : name(kMonths[date.month - 1]); break;
      case 'd': number(date.day); break;
      case 'H': number(hour); break;
      case 'm': number(second / 60 % 60); break;
      case 's': number(second % 60); break;
      case 'S':
        if (simple) {
          number(nanos / 1'000'000);
        } else {
          at = std::fill_n(PutNumber(nanos / kPowersOfTen[9 - std::min(width, 9)], std::min(width, 9), at),
                           std::max(width - 9, 0), '0');
        }
        break;
      case 'h': number((hour + 11) % 12 + 1); break;
      case 'K': number(hour % 12); break;
      case 'k': number((hour + 23) % 24 + 1); break;
      case 'a': at = Put(kHalves[hour / 12], at); break;
      case 'Y': year(DateOf(saturday()).year); break;
      case 'w': number((DayOfYear(saturday()) + 6) / 7); break;
      case 'W': number((date.day + saturday() - days + 6) / 7); break;
      case 'F': number(simple ? (date.day + 6) / 7 : (date.day + 6) % 7 + 1); break;
      case 'D': number(DayOfYear(days)); break;
      case 'E': name(kDays[DaysSinceSunday(days)]); break;
      case 'e': width < 3 ? number(DaysSinceSunday(days) + 1) : name(kDays[DaysSinceSunday(days)]); break;
      case 'u': number(DaysSinceMonday(days) + 1); break;
      case 'Q':
        at = width == 4 ? Put(kQuarters[(date.month - 1) / 3], at)
                        : PutNumber((date.month + 2) / 3, width == 2 ? 2 : 1, Put(width == 3 ? "Q" : "", at));
        break;
      case 'G': at = Put(date.year > 0 ? "AD" : "BC", at); break;
      case 'A': number(second * 1000 + nanos / 1'000'000); break;
      case 'n': number(nanos); break;
      case 'N': number(second * 1'000'000'000 + nanos); break;
      case 'z': at = Put(std::string_view(zone.AbbreviationAt(instant)).substr(0, kMaxFieldBytes), at); break;
      default: at = PutOffset(offset, letter, width, dialect_, at);
    }
  }
  out.resize(at - out.data());
}

std::string DatePattern::Format(int64_t epoch_millis, absl::TimeZone zone) const {
  std::string text;
  ZoneOffsets offsets(zone);
  Append(FloorDivide(epoch_millis, 1000), static_cast<int32_t>(FloorModulo(epoch_millis, 1000)) * 1'000'000, offsets,
         text);
  return text;
}

// Reads one text, part by part.
class DatePattern::Reader {
 public:
  Reader(std::string_view text, Dialect dialect) : text_(text), dialect_(dialect) {}

  // Takes the parts up to a closing bracket. What is in brackets may be absent.
  bool TakeParts(std::span<const Part> parts) {
    std::vector<Reader> before_brackets;
    for (size_t i = 0; i < parts.size(); ++i) {
      if (parts[i].width == 0) {
        if (parts[i].literal == '[') before_brackets.push_back(*this);
        if (parts[i].literal == ']' && !before_brackets.empty()) before_brackets.pop_back();
      } else if (!Take(parts[i], i + 1 < parts.size() ? &parts[i + 1] : nullptr)) {
        if (before_brackets.empty()) return false;
        *this = before_brackets.back();
        before_brackets.pop_back();
        for (int open = 1; open > 0 && ++i < parts.size();) {
          if (parts[i].width == 0) open += parts[i].literal == '[' ? 1 : -1;
        }
      }
    }
    return text_.empty() || dialect_ == Dialect::kSimple;
  }

  std::optional<Reading> Finish() {
    Date& date = reading_.date;
    if (clock_hour_ && (half_ || dialect_ != Dialect::kJavaTime)) hour_ = *clock_hour_ + 12 * half_.value_or(0);
    reading_.second_of_day = hour_ * 3600 + minute_ * 60 + second_;
    if (day_of_year_ && (dialect_ == Dialect::kSimple || date.month == 1))
      date = DateOf(DaysOf({date.year, 1, *day_of_year_}));
    if (dialect_ == Dialect::kSimple) {
      if (week_year_) {
        const int64_t new_year = DaysOf({*week_year_, 1, 1});
        date = DateOf(new_year - DaysSinceSunday(new_year) + 7 * (week_ - 1));
      }
      return reading_;
    }
    const bool late = reading_.second_of_day + std::min(reading_.nanos, 1) > kSecondsPerDay;
    if (date.month < 1 || date.month > 12 || date.day < 1 || date.day > 31 || late || minute_ > 59 || second_ > 59)
      return std::nullopt;
    if (date.day > 28 && date.day > DaysInMonth(date.year, date.month)) {
      if (dialect_ == Dialect::kJoda) return std::nullopt;
      date.day = DaysInMonth(date.year, date.month);
    }
    return reading_;
  }

 private:
  bool Take(const Part& part, const Part* next) {
    if (part.letter == kLiteral) return absl::ConsumePrefix(&text_, {&part.literal, 1});
    if (dialect_ == Dialect::kSimple) text_.remove_prefix(std::min(text_.find_first_not_of(" \t"), text_.size()));
    if (!part.IsNumber()) return TakeWord(part);
    int min_digits = 1;
    int max_digits = 9;
    if (dialect_ == Dialect::kJoda) {
      max_digits =
          part.letter == 'S' ? part.width : std::max(part.width, part.letter == 'y' && part.width != 2 ? 4 : 2);
    } else if (dialect_ == Dialect::kSimple) {
      if (next != nullptr && next->IsNumber()) max_digits = part.width;
    } else if (part.width > 1 || part.letter == 'S') {
      min_digits = part.width;
      max_digits = part.letter == 'D' ? 3 : part.width;
    }
    const int sign = dialect_ == Dialect::kSimple && absl::ConsumePrefix(&text_, "-") ? 1 : 0;
    const size_t before = text_.size();
    const std::optional<int> value = ConsumeNumber(text_, min_digits, max_digits - sign);
    if (value) Keep(part, sign != 0 ? -*value : *value, before - text_.size());
    return value.has_value();
  }

  void Keep(const Part& part, int value, size_t digits) {
    switch (part.letter) {
      case 'y': reading_.date.year = part.width <= 2 && digits == 2 ? WholeYear(value) : value; break;
      case 'Y': week_year_ = value; break;
      case 'w': week_ = value; break;
      case 'M': reading_.date.month = value; break;
      case 'd': reading_.date.day = value; break;
      case 'D': day_of_year_ = value; break;
      case 'H': hour_ = value; break;
      case 'k': hour_ = value == 24 ? 0 : value; break;
      case 'h': clock_hour_ = value == 12 || dialect_ == Dialect::kJoda ? value % 12 : value; break;
      case 'K': clock_hour_ = value; break;
      case 'm': minute_ = value; break;
      case 's': second_ += value; break;
      case 'S':
        if (dialect_ == Dialect::kSimple) second_ += value / 1000;
        reading_.nanos = dialect_ == Dialect::kSimple ? value % 1000 * 1'000'000 : value * kPowersOfTen[9 - digits];
        break;
      case 'n': reading_.nanos = value; break;
      default: break;
    }
  }

  int64_t WholeYear(int two_digits) const {
    static const int64_t this_year = absl::ToCivilYear(absl::Now(), absl::UTCTimeZone()).year();
    const int64_t first = dialect_ == Dialect::kJoda ? 1970 : dialect_ == Dialect::kJavaTime ? 2000 : this_year - 80;
    return first + FloorModulo(two_digits - first, 100);
  }

  bool TakeWord(const Part& part) {
    switch (part.letter) {
      case 'M': {
        const std::optional<int> month = TakeName(kMonths, part.width);
        reading_.date.month = month.value_or(0) + 1;
        return month.has_value();
      }
      case 'E':
      case 'e': return TakeName(kDays, part.width).has_value();
      case 'a': half_ = TakeName(kHalves, part.width); return half_.has_value();
      case 'G': return absl::ConsumePrefix(&text_, "AD");
      default: break;
    }
    const bool named =
        absl::ConsumePrefix(&text_, "UTC") || absl::ConsumePrefix(&text_, "GMT") || absl::ConsumePrefix(&text_, "Z");
    reading_.offset = named && !text_.starts_with('+') && !text_.starts_with('-') ? 0 : ConsumeOffset(text_);
    return reading_.offset.has_value();
  }

  std::optional<int> TakeName(std::span<const std::string_view> names, int width) {
    const bool simple = dialect_ == Dialect::kSimple;
    for (const bool whole : {true, false}) {
      for (size_t i = 0; i < names.size() && (simple || whole == (width == 4)); ++i) {
        const std::string_view name = whole ? names[i] : names[i].substr(0, 3);
        if (simple ? !absl::StartsWithIgnoreCase(text_, name) : !text_.starts_with(name)) continue;
        text_.remove_prefix(name.size());
        return i;
      }
    }
    return std::nullopt;
  }

  std::string_view text_;
  Dialect dialect_;
  Reading reading_;
  int64_t hour_ = 0;
  int64_t minute_ = 0;
  int64_t second_ = 0;
  int64_t week_ = 1;
  std::optional<int> clock_hour_;
  std::optional<int> half_;
  std::optional<int> day_of_year_;
  std::optional<int> week_year_;
};

std::optional<DatePattern::Reading> DatePattern::Read(std::string_view text) const {
  Reader reader(text, dialect_);
  return reader.TakeParts(parts_) ? reader.Finish() : std::nullopt;
}

std::optional<DatePattern::Period> DatePattern::Parse(std::string_view text, absl::TimeZone zone) const {
  std::optional<Reading> reading = Read(text);
  if (!reading || reading->second_of_day == kSecondsPerDay) return std::nullopt;
  if (reading->offset) zone = absl::FixedTimeZone(*reading->offset);
  const auto millis = [&] {
    return absl::ToUnixMillis(absl::FromCivil(absl::CivilSecond(1970) + reading->local_seconds(), zone)) +
           reading->nanos / 1'000'000;
  };
  const int64_t first = millis();
  if (step_millis() == 1) return Period{first, first};
  if (finest_ < 2) {
    ++(finest_ == 0 ? reading->date.year : reading->date.month);
  } else {
    reading->second_of_day += step_millis() / 1000;
  }
  return Period{first, millis() - 1};
}

Result<absl::TimeZone> FindJavaZone(const std::string& name) {
  if (name == "UTC" || name == "GMT") return absl::UTCTimeZone();
  if (std::string_view rest = name; absl::ConsumePrefix(&rest, "GMT")) {
    const std::optional<int> seconds = ConsumeOffset(rest);
    if (seconds && rest.empty()) return absl::FixedTimeZone(*seconds);
  }
  if (const auto zone = LoadNamedZone(name)) return *zone;
  return Status::Invalid("unknown time zone '", name, "'");
}

}  // namespace aglet
