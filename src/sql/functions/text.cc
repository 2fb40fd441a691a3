// Functions of text. Positions and lengths are in characters, from 1.
#include <absl/strings/ascii.h>
#include <unicode/bytestream.h>
#include <unicode/casemap.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <list>

#include "base/value_parser.h"
#include "sql/characters.h"
#include "sql/functions/function.h"
#include "sql/functions/java_string.h"

namespace aglet::sql {
namespace {

using std::string;
using std::string_view;
using MaybeText = std::optional<string_view>;

constexpr size_t kNone = string_view::npos;

int64_t Length(string_view text) { return static_cast<int64_t>(CountCharacters(text)); }

Result<SqlType> Varying(const Binding& call) { return SqlType{TypeKind::kVarchar, call.TypeOf(0).precision}; }

Result<SqlType> JoinedType(const Binding& call) {
  const SqlType& left = call.TypeOf(0);
  const SqlType& right = call.TypeOf(1);
  const int64_t length = std::min<int64_t>(int64_t{left.precision} + right.precision, SqlType::kUnlimited);
  return SqlType{std::max(left.kind, right.kind), static_cast<int32_t>(length)};
}

// With `kSeparated`, the first argument goes between the others, of which those that are NULL are left out.
template <bool kSeparated>
Result<Vector> Concatenate(const Call& call) {
  const std::list<Input> inputs(call.arguments.begin() + kSeparated, call.arguments.end());
  const Input separator(call.arguments[0]);
  Output out(call);
  out.TakeNullsOf(separator);
  for (const Input& input : inputs) {
    if (!kSeparated) out.TakeNullsOf(input);
  }
  for (int64_t row = 0; row < call.rows; ++row) {
    if (out.IsNull(row)) continue;
    bool first = true;
    for (const Input& input : inputs) {
      if (kSeparated && input.IsNull(row)) continue;
      if (kSeparated && !std::exchange(first, false)) out.text() += separator.Get<string_view>(row);
      out.text() += input.Get<string_view>(row);
    }
    if (!out.EndText(row)) break;
  }
  return out.Finish();
}

template <bool kUpper>
void ChangeCase(string& out, string_view text) {
  const size_t start = out.size();
  out += text;
  char all = 0;
  for (char& byte : std::span(out).subspan(start)) {
    all = static_cast<char>(all | byte);
    byte = static_cast<char>(byte ^ (static_cast<uint8_t>(byte - (kUpper ? 'a' : 'A')) < 26 ? 0x20 : 0));
  }
  if ((all & 0x80) == 0) return;
  out.resize(start);
  icu::StringByteSink<string> sink(&out);
  UErrorCode error = U_ZERO_ERROR;
  (kUpper ? icu::CaseMap::utf8ToUpper(/*locale=*/"", 0, text, sink, nullptr, error)
          : icu::CaseMap::utf8ToLower("", 0, text, sink, nullptr, error));
}

void CapitalizeWords(string& out, string_view text) {
  bool in_word = false;
  for (const char byte : text) {
    out += in_word ? absl::ascii_tolower(byte) : absl::ascii_toupper(byte);
    in_word = absl::ascii_isalnum(byte);
  }
}

string_view Left(string_view text, int64_t count) { return text.substr(0, SkipCharacters(text, count)); }

string_view Right(string_view text, int64_t count) {
  const size_t start = SkipBack(text, count);
  return start == kNone ? text : text.substr(start);
}

constexpr auto kSubstring = [](string_view text, int64_t position, int64_t length) -> MaybeText {
  if (length < 0) return std::nullopt;
  const size_t start =
      position >= 0 ? SkipCharacters(text, position - 1) : SkipBack(text, -std::max(position, -INT64_MAX));
  text.remove_prefix(std::min(start, text.size()));
  return length >= std::ssize(text) ? text : Left(text, length);
};

void Overlay(string& out, string_view text, string_view patch, int64_t position, int64_t length) {
  const int64_t size = Length(text);
  if (position <= 0 || position > size) {
    out += text;
    return;
  }
  (out += Left(text, position - 1)) += patch;
  // Flink drops the rest when it is one character, or when nothing is replaced.
  if (length > 0 && length <= size - position) out += text.substr(SkipCharacters(text, position - 1 + length));
}

void OverlayWhole(string& out, string_view text, string_view patch, int64_t position) {
  Overlay(out, text, patch, position, Length(patch));
}

string_view TrimStart(string_view text, string_view characters) {
  for (string_view rest = text; !rest.empty() && characters.find(TakeCharacter(rest)) != kNone;) text = rest;
  return text;
}

string_view TrimEnd(string_view text, string_view characters) {
  while (!text.empty() && characters.find(Right(text, 1)) != kNone) text.remove_suffix(Right(text, 1).size());
  return text;
}

string_view TrimBoth(string_view text, string_view characters) {
  return TrimEnd(TrimStart(text, characters), characters);
}

Result<Expression> Trim(const Binding& call) {
  const string& side = call.ConstantAt(0)->bytes();
  return call.Make(side == "BOTH" ? "BTRIM" : side == "LEADING" ? "LTRIM" : "RTRIM", call.Take(2), call.Take(1));
}

Status Repeat(string& out, string_view text, int64_t times) {
  if (text.empty()) return Status::OK();
  if (std::cmp_greater(times, Output::kMaxTextBytes / text.size())) return Output::TooMuchText();
  for (; times > 0; --times) out += text;
  return Status::OK();
}

template <bool kAtStart>
Result<bool> Pad(string& out, string_view text, int64_t length, string_view padding) {
  const int64_t step = CountUnits(padding);
  if (length < 0 || step == 0) return false;
  const int64_t missing = std::max<int64_t>(length - CountUnits(text), 0);
  if (!kAtStart) AppendFirstUnits(text, length, out);
  ARROW_RETURN_NOT_OK(Repeat(out, padding, missing / step));
  AppendFirstUnits(padding, missing % step, out);
  if (kAtStart) AppendFirstUnits(text, length, out);
  return true;
}

Status Replace(string& out, string_view text, string_view target, string_view replacement) {
  for (size_t at = text.find(target); at != kNone; at = text.find(target)) {
    (out += text.substr(0, at)) += replacement;
    text.remove_prefix(at + target.size());
    if (out.size() > Output::kMaxTextBytes) return Output::TooMuchText();
    if (text.empty() && target.empty()) break;
    if (target.empty()) out += TakeCharacter(text);
  }
  out += text;
  return Status::OK();
}

void Translate(string& out, string_view text, MaybeText from, MaybeText to) {
  while (!text.empty()) {
    const string_view character = TakeCharacter(text);
    const size_t at = from.value_or("").find(character);
    out += at == kNone ? character : *kSubstring(to.value_or(""), Length(from->substr(0, at)) + 1, 1);
  }
}

void Reverse(string& out, string_view text) {
  for (; !text.empty(); text.remove_suffix(Right(text, 1).size())) out += Right(text, 1);
}

int64_t Position(string_view target, string_view text, int64_t from) {
  if (target.empty()) return 1;
  const size_t at = text.find(target, SkipCharacters(text, std::max<int64_t>(from, 1) - 1));
  return at == kNone ? 0 : Length(text.substr(0, at)) + 1;
}

Result<int64_t> Occurrence(string_view text, string_view target, int64_t from, int64_t nth) {
  if (nth <= 0) return Status::Invalid("the occurrence must be positive");
  if (from == 0 || target.empty()) return from == 0 ? 0 : from > 0 ? 1 : Length(text) + 1;
  size_t at = kNone;
  if (from > 0) {
    for (at = text.find(target, SkipCharacters(text, from - 1)); --nth > 0 && at != kNone;)
      at = text.find(target, at + 1);
  } else if (const size_t end = SkipBack(text, -(from + 1)); end != kNone) {
    for (at = text.substr(0, end).rfind(target); --nth > 0 && at != kNone;)
      at = at == 0 ? kNone : text.rfind(target, at - 1);
  }
  return at == kNone ? 0 : Length(text.substr(0, at)) + 1;
}

// An empty separator stands for any white space.
MaybeText SplitIndex(string_view text, string_view separator, int64_t index) {
  if (text.empty() || index < 0) return std::nullopt;
  for (;; --index) {
    const size_t end = separator.empty() ? text.find_first_of(" \t\n\v\f\r") : text.find(separator);
    if (index == 0) return text.substr(0, end);
    if (end == kNone) return std::nullopt;
    text.remove_prefix(end + std::max<size_t>(separator.size(), 1));
  }
}

void Latin1Character(string& out, int64_t code) {
  if (code < 0) return;
  if ((code & 0x80) != 0) out += static_cast<char>(0xC0 | (code >> 6 & 3));
  out += static_cast<char>((code & 0x80) != 0 ? code & 0xBF : code & 0x7F);
}

MaybeText SplitIndexByCode(string_view text, int64_t code, int64_t index) {
  if (code < 1 || code > 255) return std::nullopt;
  string separator;
  Latin1Character(separator, code);
  return SplitIndex(text, separator, index);
}

template <UBool (*kTest)(UChar32)>
bool AllAre(MaybeText text) {
  if (text.value_or("").empty()) return false;
  while (!text->empty()) {
    if (kTest(static_cast<UChar32>(FirstCharacter(TakeCharacter(*text)).code)) == 0) return false;
  }
  return true;
}

Result<Expression> IsPresent(const Binding& call) { return call.Make("IS NOT NULL", call.Take(0)); }
Result<Expression> Never(const Binding& /*call*/) { return BooleanConstant(false); }

Result<Expression> Choose(const Binding& call) {
  Expression index = call.Take(0);
  call.operands.erase(call.operands.begin());
  ARROW_ASSIGN_OR_RAISE(Expression all, MakeCall("ARRAY", std::move(call.operands), call.settings));
  return call.Make("[]", std::move(all), std::move(index));
}

constexpr Function kFunctions[] = {
    {"||(text, text)", JoinedType, Concatenate<false>},
    {"CONCAT(text...) STRING", Concatenate<false>},
    {"CONCAT_WS(text, text...) STRING", Concatenate<true>},
    {"CHAR_LENGTH, CHARACTER_LENGTH(text) INT", EachRow<Length>},
    {"UPPER(text)", EachRow<ChangeCase<true>>},
    {"LOWER(text)", EachRow<ChangeCase<false>>},
    {"INITCAP(text)", EachRow<CapitalizeWords>},
    {"SUBSTRING, SUBSTR(text, integer, integer = 2147483647) NULL", Varying, EachRow<kSubstring>},
    {"LEFT(text, integer) NULL", Varying, EachRow<Left>},
    {"RIGHT(text, integer) NULL", Varying, EachRow<Right>},
    {"OVERLAY(text, text, integer)", JoinedType, EachRow<OverlayWhole>},
    {"OVERLAY(text, text, integer, integer)", JoinedType, EachRow<Overlay>},
    {"TRIM(keyword, text, text)", Trim},
    {"BTRIM(text, text = ' ')", Varying, EachRow<TrimBoth>},
    {"LTRIM(text, text = ' ')", Varying, EachRow<TrimStart>},
    {"RTRIM(text, text = ' ')", Varying, EachRow<TrimEnd>},
    {"LPAD(text, integer, text) STRING", EachRow<Pad<true>>},
    {"RPAD(text, integer, text) STRING", EachRow<Pad<false>>},
    {"REPEAT(text, integer) STRING", EachRow<Repeat>},
    {"REPLACE(text, text, text) STRING", EachRow<Replace>},
    {"TRANSLATE(text, text, text) STRING", EachRow<Translate>},
    {"REVERSE(text) STRING NULL", EachRow<Reverse>},
    {"POSITION, LOCATE(text, text, integer = 1) INT", EachRow<Position>},
    {"INSTR(text, text, integer = 1, integer = 1) INT", EachRow<Occurrence>},
    {"STARTSWITH(string, string) BOOLEAN",
     EachRow<[](string_view text, string_view start) { return text.starts_with(start); }>},
    {"ENDSWITH(string, string) BOOLEAN",
     EachRow<[](string_view text, string_view end) { return text.ends_with(end); }>},
    {"SPLIT_INDEX(text, text, integer) STRING NULL", EachRow<SplitIndex>},
    {"SPLIT_INDEX(text, integer, integer) STRING NULL", EachRow<SplitIndexByCode>},
    {"ELT(integer, string...)", Choose},
    {"ASCII(text) INT", EachRow<[](string_view text) { return text.empty() ? 0 : Wrap(text[0], TypeKind::kTinyInt); }>},
    {"CHR(integer) STRING NULL", EachRow<Latin1Character>},
    {"IS_ALPHA(text) BOOLEAN NOT NULL", EachRow<AllAre<u_isalpha>>},
    {"IS_ALPHA(number)", Never},
    {"IS_DIGIT(text) BOOLEAN NOT NULL", EachRow<AllAre<u_isdigit>>},
    {"IS_DIGIT(integer)", IsPresent},
    {"IS_DIGIT(number)", Never},
    {"IS_DECIMAL(text) BOOLEAN NOT NULL", EachRow<[](MaybeText text) { return text && ParseReal(*text); }>},
    {"IS_DECIMAL(number)", IsPresent},
};

}  // namespace

std::span<const Function> TextFunctions() { return kFunctions; }

}  // namespace aglet::sql
