#include "hudi/format/undone.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "hudi/format/file_names.h"

namespace aglet::hudi {
namespace {

constexpr std::string_view kPrefix = ".aglet-undone-";

}  // namespace

std::string UndonePath(const TableConfig& config, const Undone& undone) {
  const std::string attempts = undone.attempts == Undone::kWholeInstant ? "" : absl::StrCat("-", undone.attempts);
  return absl::StrCat(TimelineFolder(config), "/", kPrefix, undone.instant, attempts);
}

std::optional<Undone> ParseUndoneName(std::string_view name) {
  if (!absl::ConsumePrefix(&name, kPrefix)) return std::nullopt;
  const size_t dash = name.find('-');
  Undone undone{std::string(name.substr(0, dash))};
  if (dash != std::string_view::npos && !absl::SimpleAtoi(name.substr(dash + 1), &undone.attempts)) return std::nullopt;
  return IsDigits(undone.instant) ? std::optional(undone) : std::nullopt;
}

}  // namespace aglet::hudi
