#pragma once

#include <vector>

#include "verify/true_rows.h"

namespace aglet::verify {

// Describes those of a round's keys that are to be listed, in no order.
Status ListDifferences(const Sides& sides, const DifferingKeys& found, TrueRows& truth,
                       std::vector<Difference>& listed);

}  // namespace aglet::verify
