#pragma once

#include "hudi/format/file_slice.h"

namespace aglet::hudi {

// What LoadGroupStates gives, without reading again the replacecommits that `states` were made from at `earlier`.
Result<GroupStates> UpdateGroupStates(const Timeline& timeline, const Timeline& earlier, const GroupStates& states);

}  // namespace aglet::hudi
