#include "sql/functions/json_path.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>

namespace aglet::sql {
namespace {

using std::string_view;
using Step = JsonPath::Step;

Status Malformed() { return Status::Invalid("the JSON path is malformed"); }
Status Unsupported(string_view part) { return Status::NotImplemented("in a JSON path, ", part, " is not supported"); }

void SkipSpaces(string_view& text) { text = absl::StripLeadingAsciiWhitespace(text); }

string_view TakeUntil(string_view& text, string_view stops) {
  const string_view taken = text.substr(0, text.find_first_of(stops));
  text.remove_prefix(taken.size());
  return taken;
}

bool AtQuote(string_view text) { return text.starts_with('\'') || text.starts_with('"'); }

Result<std::string> TakeQuoted(string_view& text) {
  std::string unquoted;
  for (size_t at = 1; at < text.size(); ++at) {
    if (text[at] == text[0]) {
      SkipSpaces(text = text.substr(at + 1));
      return unquoted;
    }
    if (text[at] == '\\' && at + 1 < text.size()) ++at;
    unquoted += text[at];
  }
  return Malformed();
}

// After "?(".
Status ParseFilter(string_view& text, Step& step) {
  Status unsupported = Unsupported("a filter other than ?(@.key) or ?(@.key = value) and its like");
  step.kind = Step::Kind::kFilter;
  SkipSpaces(text);
  if (!absl::ConsumePrefix(&text, "@.")) return unsupported;
  step.key = TakeUntil(text, " =!<>).[(");
  SkipSpaces(text);
  for (const string_view comparison : {"==", "!=", "<=", ">=", "<", ">"}) {
    if (!absl::ConsumePrefix(&text, comparison)) continue;
    step.comparison = comparison;
    SkipSpaces(text);
    if (AtQuote(text)) {
      ARROW_ASSIGN_OR_RAISE(step.text, TakeQuoted(text));
    } else if (!absl::SimpleAtod(TakeUntil(text, ")"), &step.number.emplace())) {
      return unsupported;
    }
    break;
  }
  return absl::ConsumePrefix(&text, ")") ? Status::OK() : unsupported;
}

Status ParseIndices(string_view text, Step& step) {
  const bool slice = absl::StrContains(text, ':');
  step.kind = slice ? Step::Kind::kSlice : Step::Kind::kIndices;
  for (const string_view part : absl::StrSplit(text, slice ? ':' : ',')) {
    int32_t index = step.indices.empty() ? 0 : INT32_MAX;
    if (!(slice && part.empty()) && !absl::SimpleAtoi(part, &index)) return Malformed();
    step.indices.push_back(index);
  }
  return Status::OK();
}

// After "[".
Status ParseBrackets(string_view& text, Step& step) {
  SkipSpaces(text);
  if (AtQuote(text)) {
    ARROW_ASSIGN_OR_RAISE(step.key, TakeQuoted(text));
    if (text.starts_with(',')) return Unsupported("a list of keys");
  } else if (absl::ConsumePrefix(&text, "*")) {
    step.kind = Step::Kind::kAll;
  } else if (absl::ConsumePrefix(&text, "?(")) {
    ARROW_RETURN_NOT_OK(ParseFilter(text, step));
  } else {
    ARROW_RETURN_NOT_OK(ParseIndices(TakeUntil(text, "]"), step));
  }
  SkipSpaces(text);
  return absl::ConsumePrefix(&text, "]") ? Status::OK() : Malformed();
}

Status ParseName(string_view& text, Step& step) {
  step.key = TakeUntil(text, ".[");
  if (step.key.empty() || absl::StrContains(step.key, ' ')) return Malformed();
  if (step.key == "*") step.kind = Step::Kind::kAll;
  if (!absl::StrContains(step.key, '(')) return Status::OK();
  step.kind = Step::Kind::kLength;
  return text.empty() && (step.key == "length()" || step.key == "size()") ? Status::OK() : Unsupported(step.key);
}

}  // namespace

bool Step::IsDefinite() const {
  return !descends && (kind == Kind::kKey || kind == Kind::kLength || (kind == Kind::kIndices && indices.size() == 1));
}

Result<JsonPath> JsonPath::Parse(string_view text) {
  JsonPath path;
  text = absl::StripAsciiWhitespace(text);
  path.lax = absl::StartsWithIgnoreCase(text, "lax ");
  if (path.lax || absl::StartsWithIgnoreCase(text, "strict ")) SkipSpaces(text = text.substr(text.find(' ')));
  if (text.empty()) return Malformed();
  // Without its $, a path starts with a key.
  for (bool dotted = !absl::ConsumePrefix(&text, "$"); !text.empty(); dotted = false) {
    Step& step = path.steps.emplace_back();
    step.descends = absl::ConsumePrefix(&text, "..");
    dotted = dotted || step.descends || absl::ConsumePrefix(&text, ".");
    ARROW_RETURN_NOT_OK(absl::ConsumePrefix(&text, "[") ? ParseBrackets(text, step)
                        : dotted                        ? ParseName(text, step)
                                                        : Malformed());
  }
  if (!path.steps.empty() && path.steps.back().kind == Step::Kind::kLength &&
      !std::ranges::all_of(path.steps, &Step::IsDefinite)) {
    return Unsupported("the length of several values");
  }
  return path;
}

}  // namespace aglet::sql
