#include "connectors/hudi/option_names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <fmt/format.h>

#include <algorithm>
#include <mutex>
#include <set>
#include <vector>

#include "base/known_options.h"
#include "base/log.h"
#include "connectors/hudi/declared_options.h"
#include "storage/access_options.h"

namespace aglet::hudi {
namespace {

// A statement is opened again after a conflict, and a table is often both read and written.
void WarnOnce(const std::string& message) {
  static std::mutex mutex;
  static std::set<std::string> given;
  const std::lock_guard lock(mutex);
  if (given.insert(message).second) Log(LogLevel::kWarning, message);
}

const DeclaredOption* FindFixed(std::string_view key) {
  for (const OptionList& list : DeclaredOptions()) {
    const auto found = std::ranges::find(list.fixed, key, &DeclaredOption::names);
    if (found != list.fixed.end()) return &*found;
  }
  return nullptr;
}

bool IsIgnored(std::string_view key) { return IgnoresOption(DeclaredOptions(), key); }

std::string DescribeUnknown(const std::string& key) {
  return fmt::format("the option '{}' is unknown and has no effect{}", key,
                     SuggestOption(key, OptionNames(DeclaredOptions())));
}

}  // namespace

bool IsImplementedOption(std::string_view key) {
  return FindOption(DeclaredOptions(), key) != nullptr || IsAccessOption(key);
}

bool IsKnownOption(std::string_view key) {
  return IsImplementedOption(key) || IsIgnored(key) || FindFixed(key) != nullptr;
}

std::string_view UsualName(std::string_view key) {
  const DeclaredOption* option = FindOption(DeclaredOptions(), key);
  return option == nullptr || option->names.ends_with('*') ? key : SplitNames(option->names)[0];
}

Result<Options> NormalizeOptions(const Options& given, std::vector<OptionNote>& notes) {
  Options normalized;
  for (const auto& [key, value] : given.entries()) {
    if (IsImplementedOption(key)) {
      const std::string usual(UsualName(key));
      if (usual == key || !given.Find(usual)) normalized.Set(usual, value);
    } else if (const DeclaredOption* fixed = FindFixed(key)) {
      if (!absl::EqualsIgnoreCase(absl::StripAsciiWhitespace(value), fixed->fallback)) {
        return Status::NotImplemented(
            "option '", key, "' is not supported",
            fixed->fallback.empty() ? "" : fmt::format(" with any value but '{}'", fixed->fallback));
      }
    } else {
      notes.push_back(
          {key, IsIgnored(key) ? fmt::format("Aglet has no use for the option '{}'", key) : DescribeUnknown(key)});
    }
  }
  return normalized;
}

Result<Options> NormalizeOptions(const std::string& table, const Options& given) {
  std::vector<OptionNote> notes;
  Result<Options> normalized = NormalizeOptions(given, notes);
  for (const OptionNote& note : notes) {
    if (!IsIgnored(note.key)) WarnOnce(fmt::format("table `{}`: {}", table, note.message));
  }
  return normalized;
}

}  // namespace aglet::hudi
