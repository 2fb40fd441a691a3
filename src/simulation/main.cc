// The program behind ./dev simulate.
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <cstdio>
#include <span>

#include "base/log.h"
#include "simulation/simulation.h"

namespace aglet::simulation {
namespace {

constexpr std::string_view kUsage = R"(usage: simulate [--trace] [WHAT...]
  FIRST-LAST, SEED     random histories
  faults[:OPERATION]   every fault at every storage call
  pauses[:OPERATION]   a pause at every storage call
With nothing named, it runs faults, pauses and 0-99999. --trace prints each history, and each run of the rest that fails.
)";

class Simulator {
 public:
  // False if the argument means nothing.
  bool Take(std::string_view argument) {
    if (argument == "--trace") {
      options_.listener = [](std::string_view line) { fmt::println("{}", line); };
      return true;
    }
    const std::pair<std::string_view, std::string_view> parts = absl::StrSplit(argument, absl::ByAnyChar(":-"));
    if (parts.first == "faults" || parts.first == "pauses") return RunSweeps(parts.first == "pauses", parts.second);
    uint64_t first = 0;
    uint64_t last = 0;
    if (!absl::SimpleAtoi(parts.first, &first) ||
        !absl::SimpleAtoi(parts.second.empty() ? parts.first : parts.second, &last)) {
      return false;
    }
    for (uint64_t seed = first; seed <= last; ++seed) {
      Report(Annotate(RunHistory(seed, options_, tally_).verdict, fmt::format("seed {}", seed)));
      if (seed % 10'000 == 9'999) fmt::println(stderr, "through seed {}: {} failures", seed, failures_);
    }
    return true;
  }

  bool idle() const { return tally_.empty(); }

  int Finish() const {
    for (const auto& [what, count] : tally_) fmt::println("{:>12} {}", count, what);
    fmt::println("{:>12} failures", failures_);
    return failures_ == 0 ? 0 : 1;
  }

 private:
  bool RunSweeps(bool pauses, std::string_view name) {
    bool known = false;
    for (size_t i = 0; i < kOperationNames.size(); ++i) {
      if (!name.empty() && name != kOperationNames[i]) continue;
      known = true;
      for (const Sweep& sweep : SweepsOf(static_cast<Operation>(i), pauses)) Report(RunSweep(sweep, options_, tally_));
    }
    return known;
  }

  void Report(const Status& verdict) {
    if (verdict.ok()) return;
    ++failures_;
    fmt::println("FAILED {}", verdict.message());
    std::fflush(stdout);
  }

  RunOptions options_;
  Tally tally_;
  int64_t failures_ = 0;
};

}  // namespace
}  // namespace aglet::simulation

int main(int count, char** arguments) {
  aglet::SetLogHandler([](const aglet::LogEntry&) {});
  aglet::simulation::Simulator simulator;
  for (const char* argument : std::span(arguments, count).subspan(1)) {
    if (simulator.Take(argument)) continue;
    fmt::print(stderr, "{}", aglet::simulation::kUsage);
    return 2;
  }
  if (simulator.idle()) {
    for (const char* all : {"faults", "pauses", "0-99999"}) simulator.Take(all);
  }
  return simulator.Finish();
}
