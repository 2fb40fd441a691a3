#include "catalog/metastore/partition_name.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

namespace aglet::metastore {
namespace {

std::string Escape(std::string_view text) {
  if (text.empty()) return "__HIVE_DEFAULT_PARTITION__";
  std::string escaped;
  for (const char c : text) {
    const bool special = absl::ascii_iscntrl(c) || absl::StrContains(R"("#%'*/:=?\{[]^)", c);
    escaped += special ? fmt::format("%{:02X}", static_cast<int>(c)) : std::string(1, c);
  }
  return escaped;
}

std::string Unescape(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    std::string byte;
    const bool escaped = text.size() >= 3 && text[0] == '%' && absl::HexStringToBytes(text.substr(1, 2), &byte);
    plain += escaped ? byte[0] : text[0];
    text.remove_prefix(escaped ? 3 : 1);
  }
  return plain;
}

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
    values.push_back(Unescape(part.substr(part.find('=') + 1)));
  }
  return values;
}

}  // namespace aglet::metastore
