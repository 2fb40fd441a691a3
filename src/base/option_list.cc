#include "base/option_list.h"

#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include <algorithm>

namespace aglet {
namespace {

bool AnyMatches(std::string_view names, std::string_view key) {
  return std::ranges::any_of(SplitNames(names), [&](std::string_view name) { return NameMatches(name, key); });
}

}  // namespace

std::vector<std::string_view> SplitNames(std::string_view names) {
  return absl::StrSplit(names, ' ', absl::SkipEmpty());
}

bool NameMatches(std::string_view name, std::string_view key) {
  return absl::ConsumeSuffix(&name, "*") ? key.starts_with(name) : key == name;
}

const DeclaredOption* FindOption(OptionLists lists, std::string_view key) {
  for (const OptionList& list : lists) {
    for (const DeclaredOption& option : list.options) {
      if (AnyMatches(option.names, key)) return &option;
    }
  }
  return nullptr;
}

bool IgnoresOption(OptionLists lists, std::string_view key) {
  return FindOption(lists, key) == nullptr &&
         std::ranges::any_of(lists, [&](const OptionList& list) { return AnyMatches(list.ignored, key); });
}

std::vector<std::string_view> OptionNames(OptionLists lists) {
  std::vector<std::string_view> names;
  const auto add = [&](std::string_view more) { std::ranges::copy(SplitNames(more), std::back_inserter(names)); };
  for (const OptionList& list : lists) {
    for (const DeclaredOption& option : list.options) add(option.names);
    for (const DeclaredOption& option : list.fixed) add(option.names);
    add(list.ignored);
  }
  return names;
}

}  // namespace aglet
