#pragma once

#include <memory>
#include <string>

#include "simulation/world.h"
#include "storage/storage.h"

namespace aglet::simulation {

// The world's disk from `root` down, as the process sees it, which must outlive it and the files that it opens. It
// keeps what storage.h promises, and no more.
std::shared_ptr<Storage> OpenFaultyStorage(Process& process, std::string root = "");

}  // namespace aglet::simulation
