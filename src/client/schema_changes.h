#pragma once

#include "exec/job.h"

namespace aglet {

// Tells each MySQL source of the job which changes to its table's definition the job can live with.
void AllowSchemaChanges(exec::JobSpec& spec);

}  // namespace aglet
