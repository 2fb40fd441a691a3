// What Aglet would refuse in a script, or do otherwise than Flink, found without running it.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"

namespace aglet {

struct Finding {
  enum class Level { kRefused, kWarning, kDiffers };

  int line = 0;
  Level level = Level::kRefused;
  std::string message;  // begins with the line

  auto operator<=>(const Finding&) const = default;
};

// Checks scripts one after another, as one session would run them. It writes nothing, and asks a catalog's server only
// for tables that the scripts use but do not create.
class Checker {
 public:
  static Result<Checker> Make(const Options& default_keys);
  Checker(Checker&&) noexcept;
  ~Checker();

  // In the order of their lines.
  std::vector<Finding> Check(std::string_view script);

 private:
  class State;

  explicit Checker(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace aglet
