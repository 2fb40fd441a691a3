// A rule of the `transform` section. Its projection and filter are Flink SQL, and are checked to be no more than that.
#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "base/result.h"

namespace aglet::pipeline {

struct Transform {
  struct Item {
    std::string name;        // empty for *
    std::string expression;  // empty if it is the column of that name
  };

  // Each leaves its text without comments.
  Status SetProjection(std::string_view text);
  Status SetFilter(std::string_view text);

  // Differs between two rules unless they give the same rows.
  std::string Identity() const;

  std::string place;  // "FILE:LINE"
  std::vector<Item> projection = {{}};
  std::string filter;
  std::set<std::string> words;  // of both; among them is every column that they name
  std::vector<std::string> primary_key;
  std::vector<std::string> partition_keys;
  Options table_options;
};

}  // namespace aglet::pipeline
