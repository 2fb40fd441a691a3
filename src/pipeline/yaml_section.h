// The little of YAML that a pipeline file uses, with each value's place for messages.
#pragma once

#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "base/result.h"

namespace aglet::pipeline {

// A mapping.
struct Section {
  Result<std::string> Require(std::string_view key) const;
  Status AllowOnly(std::initializer_list<std::string_view> keys) const;

  // `status` after the place of this key, or without one, of the first key that it quotes.
  Status At(std::string_view key, const Status& status) const;
  Status Locate(const Status& status) const;

  std::string name;
  std::string place;  // "FILE:LINE"
  Options values;     // a list of values is joined by commas, and the keys of a nested mapping by dots
  std::map<std::string, std::string, std::less<>> places;
};

// The file's top level, in which each key has a mapping or a list of them.
using Sections = std::map<std::string, std::vector<Section>, std::less<>>;

Result<Sections> ReadSections(std::string_view yaml, const std::string& file);

}  // namespace aglet::pipeline
