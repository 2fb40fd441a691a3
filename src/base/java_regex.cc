#include "base/java_regex.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <pcre2.h>

#include <algorithm>

namespace aglet {
namespace {

using std::string_view;

constexpr size_t kMaxStackBytes = 64 << 20;
constexpr string_view kPosixClasses[] = {"Lower", "Upper", "ASCII", "Alpha", "Digit",  "Alnum", "Punct",
                                         "Graph", "Print", "Blank", "Cntrl", "XDigit", "Space"};
// For Java, but not for its \w, the letters of every script make up words.
constexpr string_view kBoundary = R"((?(?<=[\pL\p{Nd}_])(?![\pL\p{Nd}_])|(?=[\pL\p{Nd}_])))";

std::optional<uint32_t> TakeCodeUnit(string_view& rest) {
  uint32_t unit = 0;
  if (!rest.starts_with("\\u") || rest.size() < 6 || !absl::SimpleHexAtoi(rest.substr(2, 4), &unit))
    return std::nullopt;
  rest.remove_prefix(6);
  return unit;
}

std::string TranslateProperty(string_view name, bool negated, bool in_class) {
  const auto in_brackets = [&](const std::string& items) { return in_class ? items : "[" + items + "]"; };
  if (std::ranges::count(kPosixClasses, name) > 0) {
    return in_brackets(fmt::format("[:{}{}:]", negated ? "^" : "", absl::AsciiStrToLower(name)));
  }
  if (!negated && (name == "InCJKUnifiedIdeographs" || name == "InCJK_Unified_Ideographs"))
    return in_brackets("\\x{4E00}-\\x{9FFF}");
  absl::ConsumePrefix(&name, "Is");
  return fmt::format("\\{}{{{}}}", negated ? 'P' : 'p', name == "Letter" ? "L" : name == "Punctuation" ? "P" : name);
}

void TranslateEscape(string_view& rest, bool in_class, std::string& out) {
  if (std::optional<uint32_t> code = TakeCodeUnit(rest)) {
    string_view after = rest;
    if (const auto low = TakeCodeUnit(after); *code >> 10 == 0x36 && low && *low >> 10 == 0x37) {
      code = 0x10000 + ((*code & 0x3FF) << 10 | (*low & 0x3FF));
      rest = after;
    }
    // Java reads a pair as one character, so half of one matches nothing.
    out += fmt::format("\\x{{{:X}}}", *code >> 11 == 0x1B ? 0xD7FF : *code);
    return;
  }
  size_t length = 2;
  if ((rest.starts_with("\\p{") || rest.starts_with("\\P{")) && rest.find('}') != string_view::npos) {
    length = rest.find('}') + 1;
    out += TranslateProperty(rest.substr(3, length - 4), rest[1] == 'P', in_class);
  } else if (rest.starts_with("\\b") && !in_class) {
    out += kBoundary;
  } else if (rest.starts_with("\\B") && !in_class) {
    out += fmt::format("(?!{})", kBoundary);
  } else {
    if (rest.starts_with("\\Q")) length = std::min(rest.find("\\E"), rest.size()) + 2;
    out += rest.substr(0, length);
  }
  const bool set = rest.size() > 1 && string_view("dDsSwWpP").find(rest[1]) != string_view::npos;
  rest.remove_prefix(std::min(length, rest.size()));
  if (set && in_class && absl::ConsumePrefix(&rest, "-")) out += "\\-";
}

// Adds the options that the result needs.
std::string Translate(string_view rest, uint32_t& options) {
  std::string out;
  int open_classes = 0;
  while (!rest.empty()) {
    if (rest[0] == '\\') {
      TranslateEscape(rest, open_classes > 0, out);
      continue;
    }
    if (open_classes > 0 && (rest[0] == '[' || rest.starts_with("&&"))) options |= PCRE2_ALT_EXTENDED_CLASS;
    if (rest[0] == '[') ++open_classes;
    if (rest[0] == ']' && open_classes > 0 && !out.ends_with('[') && !out.ends_with("[^")) --open_classes;
    if (rest[0] == ']' && out.ends_with("\\[") && open_classes > 0) --open_classes;
    // PCRE2 would see an operator or a POSIX class in these.
    if (open_classes > 0 && string_view("|~:.=").find(rest[0]) != string_view::npos) out += '\\';
    out += rest[0];
    rest.remove_prefix(1);
  }
  return out;
}

std::string ErrorText(int code) {
  PCRE2_UCHAR text[256];
  return {text, text + std::max(pcre2_get_error_message(code, text, sizeof text), 0)};
}

pcre2_match_context* ThreadContext() {
  thread_local const std::shared_ptr<pcre2_jit_stack> stack(pcre2_jit_stack_create(32 << 10, kMaxStackBytes, nullptr),
                                                            pcre2_jit_stack_free);
  thread_local const std::shared_ptr<pcre2_match_context> context = [] {
    std::shared_ptr<pcre2_match_context> made(pcre2_match_context_create(nullptr), pcre2_match_context_free);
    pcre2_jit_stack_assign(made.get(), nullptr, stack.get());
    return made;
  }();
  return context.get();
}

}  // namespace

struct JavaRegex::State {
  std::shared_ptr<pcre2_code> code;
  std::shared_ptr<pcre2_match_data> match;
};

Result<JavaRegex> JavaRegex::Make(string_view pattern) {
  uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C;
  const std::string translated = "(*ANYCRLF)" + Translate(pattern, options);
  int error = 0;
  size_t offset = 0;
  pcre2_code* code = pcre2_compile(reinterpret_cast<PCRE2_SPTR>(translated.data()), translated.size(), options, &error,
                                   &offset, nullptr);
  if (code == nullptr) return Status::Invalid("'", pattern, "' is not a regular expression: ", ErrorText(error));
  pcre2_jit_compile(code, PCRE2_JIT_COMPLETE);
  JavaRegex regex;
  regex.state_ = std::make_shared<State>(
      State{{code, pcre2_code_free}, {pcre2_match_data_create_from_pattern(code, nullptr), pcre2_match_data_free}});
  return regex;
}

Result<bool> JavaRegex::Find(string_view text, size_t from) {
  text_ = text.empty() ? "" : text;
  const int found = pcre2_match(state_->code.get(), reinterpret_cast<PCRE2_SPTR>(text_.data()), text.size(), from, 0,
                                state_->match.get(), ThreadContext());
  if (found < PCRE2_ERROR_NOMATCH)
    return Status::Invalid("the regular expression is too costly for this text: ", ErrorText(found));
  return found >= 0;
}

Status JavaRegex::ForEachMatch(string_view text, const std::function<bool()>& visit) {
  for (size_t from = 0; from <= text.size();) {
    ARROW_ASSIGN_OR_RAISE(const bool found, Find(text, from));
    if (!found || !visit()) break;
    const size_t* bounds = pcre2_get_ovector_pointer(state_->match.get());
    from = bounds[1];
    if (bounds[1] > bounds[0]) continue;
    // After an empty match, on by one character.
    for (++from; from < text.size() && (text[from] & 0xC0) == 0x80;) ++from;
  }
  return Status::OK();
}

std::optional<string_view> JavaRegex::Group(int64_t index) const {
  if (index < 0 || index > groups()) return std::nullopt;
  const size_t* bounds = pcre2_get_ovector_pointer(state_->match.get()) + 2 * index;
  return bounds[0] == PCRE2_UNSET ? std::nullopt : std::optional(text_.substr(bounds[0], bounds[1] - bounds[0]));
}

int64_t JavaRegex::groups() const { return pcre2_get_ovector_count(state_->match.get()) - 1; }

}  // namespace aglet
