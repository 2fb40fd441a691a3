// The declaration of options: what is accepted, and what docs/options.md says of it.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace aglet {

// In any list of names, spaces part them, and one that ends in * stands for all that start so.
struct DeclaredOption {
  std::string_view names;     // the usual one first
  std::string_view fallback;  // this and the next are Markdown
  std::string_view meaning;
};

struct OptionList {
  std::string_view title;
  std::span<const DeclaredOption> options;
  std::string_view ignored = {};               // the names of those that are accepted without effect
  std::span<const DeclaredOption> fixed = {};  // refused unless their value is the fallback, which is plain text
};

using OptionLists = std::span<const OptionList>;

std::vector<std::string_view> SplitNames(std::string_view names);
bool NameMatches(std::string_view name, std::string_view key);

// Null unless the option has an effect.
const DeclaredOption* FindOption(OptionLists lists, std::string_view key);
bool IgnoresOption(OptionLists lists, std::string_view key);
std::vector<std::string_view> OptionNames(OptionLists lists);

}  // namespace aglet
