// LIKE, SIMILAR TO, and the functions that search or split text by a regular expression.
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <arrow/array.h>
#include <arrow/builder.h>

#include <algorithm>
#include <bit>
#include <deque>

#include "base/java_hash.h"
#include "base/java_regex.h"
#include "sql/characters.h"
#include "sql/functions/function.h"
#include "sql/like_pattern.h"

namespace aglet::sql {
namespace {

using std::string;
using std::string_view;
using MaybeText = std::optional<string_view>;
using Regexes = Memo<JavaRegex::Make>;

constexpr size_t kNone = string_view::npos;
// A byte that UTF-8 does not use.
constexpr char kEscape = '\xFE';

// Puts kEscape for the escape character, before what it escapes.
Status MarkEscapes(string& out, string_view pattern, string_view escape) {
  if (CountCharacters(escape) != 1) return Status::Invalid("ESCAPE takes one character");
  while (!pattern.empty()) {
    if (absl::ConsumePrefix(&pattern, escape)) {
      const bool special = !pattern.empty() && string_view("%_[]()|^-+*?{}").find(pattern[0]) != kNone;
      if (!special && !pattern.starts_with(escape))
        return Status::Invalid("in a pattern, ", escape, " must be followed by %, _ or itself");
      out += kEscape;
    }
    out += TakeCharacter(pattern);
  }
  return Status::OK();
}

Result<LikePattern> MarkedPattern(string_view text) { return LikePattern(text, kEscape); }

Result<Vector> Like(const Call& call) {
  Memo<MarkedPattern> patterns;
  return Map(call,
             [&](string_view text, string_view pattern) { return patterns.For(pattern).ValueUnsafe().Matches(text); });
}

Result<JavaRegex> SimilarRegex(string_view pattern) {
  string regex = "(?s)\\A(?:";
  bool in_class = false;
  for (size_t at = 0; at < pattern.size(); ++at) {
    const char byte = pattern[at];
    if (const size_t end = pattern.find(":]", at); in_class && pattern.substr(at).starts_with("[:") && end != kNone) {
      const string name = absl::AsciiStrToLower(pattern.substr(at + 2, end - at - 2));
      regex += name == "space" ? " "
               : name == "whitespace"
                   ? "\\s"
                   : "\\p{" + (absl::ascii_toupper(pattern[at + 2]) + name.substr(!name.empty())) + "}";
      at = end + 1;
    } else if (byte == kEscape && at + 1 < pattern.size()) {
      if (absl::ascii_ispunct(pattern[++at])) regex += '\\';
      regex += pattern[at];
    } else if (!in_class && (byte == '%' || byte == '_')) {
      regex += byte == '%' ? ".*" : ".";
    } else {
      in_class = byte == '[' || (in_class && byte != ']');
      if (byte == '\\' || byte == '$') regex += '\\';
      regex += byte;
    }
  }
  return JavaRegex::Make(regex + ")\\z");
}

Result<Vector> Similar(const Call& call) {
  Memo<SimilarRegex> regexes;
  return Map(call, [&](string_view text, string_view pattern) -> Result<bool> {
    Result<JavaRegex>& regex = regexes.For(pattern);
    return regex.ok() ? regex->Find(text) : regex.status();
  });
}

template <bool kLike>
Result<Expression> WithEscape(const Binding& call) {
  ARROW_ASSIGN_OR_RAISE(Expression pattern, call.Make("$MARK_ESCAPES", call.Take(1), call.Take(2)));
  return call.Make(kLike ? "LIKE" : "SIMILAR TO", call.Take(0), std::move(pattern));
}

// In Flink these give NULL or FALSE for a pattern that is not valid.

Result<Vector> Contains(const Call& call) {
  Regexes regexes;
  return Map(call, [&](string_view text, string_view pattern) -> Result<bool> {
    Result<JavaRegex>& regex = regexes.For(pattern);
    return regex.ok() && !pattern.empty() ? regex->Find(text) : false;
  });
}

Result<MaybeText> FindGroup(Result<JavaRegex>& regex, string_view text, int64_t group) {
  if (!regex.ok()) return std::nullopt;
  ARROW_ASSIGN_OR_RAISE(const bool found, regex->Find(text));
  return found ? regex->Group(group) : std::nullopt;
}

Result<Vector> Extract(const Call& call) {
  Regexes regexes;
  return Map(call, [&](string_view text, string_view pattern, int64_t group) {
    return FindGroup(regexes.For(pattern), text, group);
  });
}

Result<Vector> Locate(const Call& call) {
  Regexes regexes;
  return Map(call, [&](string_view text, string_view pattern) -> Result<std::optional<size_t>> {
    if (!regexes.For(pattern).ok()) return std::nullopt;
    ARROW_ASSIGN_OR_RAISE(const MaybeText match, FindGroup(regexes.For(pattern), text, 0));
    return !match ? 0 : text.empty() ? 1 : CountCharacters({text.begin(), match->begin()}) + 1;
  });
}

Result<Vector> Count(const Call& call) {
  Regexes regexes;
  return Map(call, [&](string_view text, string_view pattern) -> Result<std::optional<int64_t>> {
    Result<JavaRegex>& regex = regexes.For(pattern);
    if (!regex.ok()) return std::nullopt;
    int64_t count = 0;
    ARROW_RETURN_NOT_OK(regex->ForEachMatch(text, [&] { return ++count > 0; }));
    return count;
  });
}

// Calls `visit` with what precedes each match while it returns true, and gives the rest.
template <typename Visit>
Result<string_view> ForEachGap(JavaRegex& regex, string_view text, Visit visit) {
  string_view rest = text;
  ARROW_RETURN_NOT_OK(regex.ForEachMatch(text, [&] {
    const string_view match = *regex.Group(0);
    const string_view gap = text.empty() ? text : string_view(rest.begin(), match.begin());
    rest.remove_prefix(gap.size() + match.size());
    return visit(gap);
  }));
  return rest;
}

Result<Vector> Replace(const Call& call) {
  Regexes regexes;
  return Map(call, [&](string& out, string_view text, string_view pattern, string_view replacement) -> Result<bool> {
    Result<JavaRegex>& regex = regexes.For(pattern);
    if (!regex.ok()) return false;
    const auto replace = [&](string_view gap) { return ((out += gap) += replacement).size() <= Output::kMaxTextBytes; };
    ARROW_ASSIGN_OR_RAISE(const string_view rest, ForEachGap(*regex, text, replace));
    out += rest;
    return true;
  });
}

// For a result that is an array or a map of text: `fill` appends a row, for arguments that are not NULL.
template <typename Builder, typename Fill>
Result<Vector> BuildRows(const Call& call, Fill fill) {
  const std::deque<Input> inputs(call.arguments.begin(), call.arguments.end());
  ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(call.type.ToArrow()));
  for (int64_t row = 0; row < call.rows; ++row) {
    const bool null = std::ranges::any_of(inputs, [&](const Input& input) { return input.IsNull(row); });
    ARROW_RETURN_NOT_OK(null ? builder->AppendNull() : fill(inputs, row, static_cast<Builder&>(*builder)));
  }
  ARROW_ASSIGN_OR_RAISE(const auto array, builder->Finish());
  return Vector{array->data()};
}

Status AppendText(arrow::ArrayBuilder* builder, MaybeText text) {
  return text ? static_cast<arrow::StringBuilder*>(builder)->Append(*text) : builder->AppendNull();
}

Result<Vector> Split(const Call& call) {
  return BuildRows<arrow::ListBuilder>(call,
                                       [](const std::deque<Input>& inputs, int64_t row, arrow::ListBuilder& list) {
                                         auto text = inputs[0].Get<string_view>(row);
                                         const auto separator = inputs[1].Get<string_view>(row);
                                         Status status = list.Append();
                                         while (separator.empty() && !text.empty())
                                           status &= AppendText(list.value_builder(), TakeCharacter(text));
                                         if (text.empty()) return status;
                                         for (const string_view part : absl::StrSplit(text, separator))
                                           status &= AppendText(list.value_builder(), part);
                                         return status;
                                       });
}

Result<Vector> ExtractAll(const Call& call) {
  Regexes regexes;
  return BuildRows<arrow::ListBuilder>(
      call, [&](const std::deque<Input>& inputs, int64_t row, arrow::ListBuilder& list) {
        Result<JavaRegex>& regex = regexes.For(inputs[1].Get<string_view>(row));
        const auto group = inputs[2].Get<int64_t>(row);
        if (!regex.ok() || group < 0 || group > regex->groups()) return list.AppendNull();
        Status status = list.Append();
        const auto append = [&] { return (status &= AppendText(list.value_builder(), regex->Group(group))).ok(); };
        ARROW_RETURN_NOT_OK(regex->ForEachMatch(inputs[0].Get<string_view>(row), append));
        return status;
      });
}

// The entries of "a=1,b=2", in the order of Java's HashMap. The last value of a key wins.
class Entries {
 public:
  Status Read(string_view text, string_view between, string_view within) {
    entries_.clear();
    places_.clear();
    ARROW_RETURN_NOT_OK(between_.For(between));
    ARROW_RETURN_NOT_OK(within_.For(within));
    std::vector<string_view> pairs;
    ARROW_ASSIGN_OR_RAISE(const string_view last, ForEachGap(*between_.For(between), text, [&](string_view gap) {
                            pairs.push_back(gap);
                            return true;
                          }));
    for (pairs.push_back(last); !pairs.empty() && pairs.back().empty();) pairs.pop_back();
    for (const string_view pair : pairs) {
      MaybeText key;
      ARROW_ASSIGN_OR_RAISE(const string_view value, ForEachGap(*within_.For(within), pair, [&](string_view gap) {
                              key = gap;
                              return false;
                            }));
      const auto [place, added] = places_.try_emplace(key.value_or(pair), entries_.size());
      if (added) entries_.emplace_back(place->first, std::nullopt);
      entries_[place->second].second = key ? MaybeText(value) : std::nullopt;
    }
    size_t buckets = std::bit_ceil(pairs.size());
    if (entries_.size() * 4 > buckets * 3) buckets *= 2;
    std::ranges::stable_sort(entries_, {}, [&](const auto& entry) {
      const uint32_t hash = JavaHash(entry.first);
      return (hash ^ hash >> 16) % buckets;
    });
    return Status::OK();
  }

  Status AppendTo(arrow::MapBuilder& map) const {
    Status status = map.Append();
    for (const auto& [key, value] : entries_)
      (status &= AppendText(map.key_builder(), key)) &= AppendText(map.item_builder(), value);
    return status;
  }

 private:
  Regexes between_;
  Regexes within_;
  std::vector<std::pair<string_view, MaybeText>> entries_;
  absl::flat_hash_map<string_view, size_t> places_;
};

Result<Vector> TextToMap(const Call& call) {
  Entries entries;
  return BuildRows<arrow::MapBuilder>(call, [&](const std::deque<Input>& inputs, int64_t row, arrow::MapBuilder& map) {
    ARROW_RETURN_NOT_OK(entries.Read(inputs[0].Get<string_view>(row), inputs[1].Get<string_view>(row),
                                     inputs[2].Get<string_view>(row)));
    return entries.AppendTo(map);
  });
}

constexpr Function kFunctions[] = {
    {"LIKE(text, text) BOOLEAN", Like},
    {"LIKE(text, text, text)", WithEscape<true>},
    {"SIMILAR TO(text, text) BOOLEAN", Similar},
    {"SIMILAR TO(text, text, text)", WithEscape<false>},
    {"$MARK_ESCAPES(text, text) STRING", EachRow<MarkEscapes>},
    {"REGEXP(text, text) BOOLEAN", Contains},
    {"REGEXP_EXTRACT, REGEXP_SUBSTR(text, text, integer = 0) STRING NULL", Extract},
    {"REGEXP_EXTRACT_ALL(text, text, integer = 1) ARRAY<STRING> NULL", ExtractAll},
    {"REGEXP_INSTR(text, text) INT NULL", Locate},
    {"REGEXP_COUNT(text, text) INT NULL", Count},
    {"REGEXP_REPLACE(text, text, text) STRING", Replace},
    {"SPLIT(text, text) ARRAY<STRING>", Split},
    {"STR_TO_MAP(text, text = ',', text = '=') MAP<STRING, STRING> NULL", TextToMap},
};

}  // namespace

std::span<const Function> PatternFunctions() { return kFunctions; }

}  // namespace aglet::sql
