#include "cli/completion.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include <algorithm>
#include <vector>

namespace aglet::cli {
namespace {

// The name of a type ends in {a,b} if only these are allowed.
std::vector<std::string> ChoicesOf(const CLI::Option& option) {
  const std::string type = option.get_type_name();
  const size_t open = type.find('{');
  if (open == std::string::npos) return {};
  return absl::StrSplit(type.substr(open), absl::ByAnyChar("{,}"), absl::SkipEmpty());
}

}  // namespace

std::string Completions(const CLI::App& app, std::span<const std::string> words) {
  if (words.empty()) return "";
  std::string lines;
  const auto offer = [&](const std::string& word, std::string_view description) {
    if (word.starts_with(words.back())) absl::StrAppend(&lines, word, "\t", description, "\n");
  };
  const auto is_shown = [](const auto* declared) { return !declared->get_group().empty(); };

  const std::vector<const CLI::App*> commands = app.get_subcommands(is_shown);
  const auto named = std::ranges::find_first_of(commands, words.first(words.size() - 1), {}, &CLI::App::get_name);
  const CLI::App& command = named == commands.end() ? app : **named;
  const std::string previous = words.size() > 1 ? words[words.size() - 2] : "";
  const CLI::Option* awaiting = previous.starts_with('-') ? command.get_option_no_throw(previous) : nullptr;
  if (awaiting != nullptr && awaiting->get_items_expected_max() > 0) {
    for (const std::string& choice : ChoicesOf(*awaiting)) offer(choice, "");
  } else if (words.back().starts_with('-')) {
    for (const CLI::Option* option : command.get_options(is_shown)) {
      for (const std::string& name : option->get_snames()) offer("-" + name, option->get_description());
      for (const std::string& name : option->get_lnames()) offer("--" + name, option->get_description());
    }
  } else if (&command == &app) {
    for (const CLI::App* subcommand : commands) offer(subcommand->get_name(), subcommand->get_description());
  }
  return lines;
}

}  // namespace aglet::cli
