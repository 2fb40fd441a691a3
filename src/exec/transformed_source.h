#pragma once

#include <memory>

#include "base/source.h"
#include "exec/stateless.h"

namespace aglet::exec {

// A source's rows after one more step, which leaves them with these traits.
std::unique_ptr<Source> MakeTransformedSource(std::unique_ptr<Source> source, std::unique_ptr<Transform> step,
                                              SourceTraits traits = {.bounded = true});

}  // namespace aglet::exec
