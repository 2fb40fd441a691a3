#pragma once

#include <memory>

#include "base/source.h"
#include "connectors/mysql/load_plan.h"
#include "connectors/mysql/table.h"

namespace aglet::mysql {

// One reader of a first load. It works through a region of keys in chunks, gives parts of it away while other readers
// are idle, and then takes another. It is at a barrier after every batch.
std::unique_ptr<SplitReader> MakeLoadReader(const Table& table, LoadPlan& plan);

}  // namespace aglet::mysql
