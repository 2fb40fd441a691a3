#include "catalog/metastore/partition_name.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <arrow/util/uri.h>
#include <fmt/format.h>

#include "base/path_escape.h"

namespace aglet::metastore {
namespace {

std::string Escape(std::string_view text) { return text.empty() ? "__HIVE_DEFAULT_PARTITION__" : EscapePathName(text); }

}  // namespace

std::string PartitionName(std::span<const Column> keys, const PartitionValues& values) {
  std::string name;
  for (size_t i = 0; i < std::min(keys.size(), values.size()); ++i) {
    name += fmt::format("{}{}={}", i == 0 ? "" : "/", Escape(absl::AsciiStrToLower(keys[i].name)), Escape(values[i]));
  }
  return name;
}

PartitionValues ParsePartitionName(std::string_view name) {
  PartitionValues values;
  for (const std::string_view part : absl::StrSplit(name, '/')) {
    values.push_back(arrow::util::UriUnescape(part.substr(part.find('=') + 1)));
  }
  return values;
}

}  // namespace aglet::metastore
