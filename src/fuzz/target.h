// The parsers that are Aglet's own, each behind a function of plain bytes.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace aglet::fuzz {

struct Target {
  std::string_view name;
  // Whether the input was accepted. It may not crash or hang, and what it accepts must pass Require.
  bool (*run)(std::string_view input);
  // Inputs that it accepts, from which mutations begin.
  std::vector<std::string> (*seeds)();
};

extern const std::span<const Target> kSqlTargets;
extern const std::span<const Target> kHudiTargets;
extern const std::span<const Target> kMysqlTargets;
extern const std::span<const Target> kFormatTargets;

std::vector<Target> AllTargets();

// Ends the process with `what` unless it holds, since that is what a fuzzer notices.
void Require(bool holds, std::string_view what);

}  // namespace aglet::fuzz
