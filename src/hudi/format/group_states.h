// What a timeline says about each file group.
#pragma once

#include "hudi/format/file_slice.h"

namespace aglet::hudi {

// Reads the completed replacecommits and the pending compaction and clustering plans.
Result<GroupStates> LoadGroupStates(const Timeline& timeline);
// The same, without reading again the replacecommits that `states` were made from at `earlier`.
Result<GroupStates> UpdateGroupStates(const Timeline& timeline, const Timeline& earlier, const GroupStates& states);

}  // namespace aglet::hudi
