// Empty files .aglet-undone-<instant>[-<attempts>] in the timeline's folder, which Hudi's engines pass over.
//
// A writer that was only paused may go on making files after it has been rolled back, or after another has taken over
// its plan. Those would count once the instant is archived or completed. A note says that they never do, and it is
// there so that the listing of the timeline shows it at no cost.
#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "hudi/format/table_config.h"

namespace aglet::hudi {

struct Undone {
  static constexpr int kWholeInstant = std::numeric_limits<int>::max();

  std::string instant;
  int attempts = kWholeInstant;  // how many, of a plan that stays
};

std::string UndonePath(const TableConfig& config, const Undone& undone);
std::optional<Undone> ParseUndoneName(std::string_view name);

}  // namespace aglet::hudi
