// Which offsets are to be read, and in what order.
#pragma once

#include <optional>
#include <vector>

#include "connectors/kafka/client.h"
#include "connectors/kafka/position.h"
#include "connectors/kafka/settings.h"

namespace aglet::kafka {

// When a topic gets more partitions, its keys move between them. So it is read in legs, each to its end before the
// next: first what all partitions held before the new ones began, then the rest.
struct Itinerary {
  Offsets starts;
  std::vector<Offsets> legs;  // the offsets before which each ends. A partition that is not named waits
};

// From `stored`, or else from the start that the settings give, to their end or to what there is now. Fails if messages
// that were not read are gone, unless they are to be skipped.
Result<Itinerary> PlanBacklog(Client& client, const Settings& settings, const Survey& survey,
                              const std::optional<Position>& stored);

// The partitions that are new in `survey`, each from its start, and what is to be read before them.
Result<Itinerary> PlanGrowth(Client& client, const Survey& known, const Survey& survey, const Patience& patience);

}  // namespace aglet::kafka
