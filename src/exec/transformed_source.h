#pragma once

#include <memory>

#include "base/source.h"
#include "exec/stateless.h"

namespace aglet::exec {

// A bounded source's rows after one more step.
std::unique_ptr<Source> MakeTransformedSource(std::unique_ptr<Source> source, std::unique_ptr<Transform> step);

}  // namespace aglet::exec
