// The public API for checking a table: by itself, and against the source that it mirrors. See docs/verify.md.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "base/options.h"
#include "hudi/services/invariants.h"

namespace aglet::verify {

struct Request {
  std::string path;
  std::vector<std::string> scripts;  // of the table's job, in the order in which it runs them
  Options settings;                  // to SET before them
  Options overrides;                 // to SET after them
  std::optional<hudi::KeyScopeRule> unique;
  bool repair = false;
  size_t most_listed = 100;  // of each kind
  std::stop_token stop;
};

struct Difference {
  enum class Kind { kMissing, kExtra, kDifferent, kDoubled };
  static constexpr std::array kNames = {"missing", "extra", "different", "doubled"};

  struct Column {
    std::string name;
    std::string in_table;
    std::string in_source;
  };

  Kind kind = Kind::kMissing;
  std::string key;
  std::vector<std::string> partitions;  // of each of the table's rows with that key
  std::vector<Column> columns;          // of kDifferent
};

struct Comparison {
  int64_t differing() const { return counts[0] + counts[1] + counts[2] + counts[3]; }

  int64_t source_rows = 0;
  std::array<int64_t, Difference::kNames.size()> counts{};  // of keys, by kind
  std::vector<Difference> listed;
  bool repaired = false;
};

struct Report {
  // Whether something is wrong with the table now.
  bool unsound() const {
    return (invariants && !invariants->sound()) || (comparison && comparison->differing() > 0 && !comparison->repaired);
  }

  std::optional<hudi::InvariantReport> invariants;
  std::optional<Comparison> comparison;
  std::vector<std::string> notes;
  Status failure;  // what kept it from doing all that was asked
};

// Changes nothing, unless it is to repair.
Report Verify(const Request& request);

}  // namespace aglet::verify
