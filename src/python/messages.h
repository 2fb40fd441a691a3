// Aglet's messages on their way to Python's `logging`. They wait in a queue, which Python's threads empty.
#pragma once

#include <nanobind/nanobind.h>

namespace aglet::python {

void BindMessages(nanobind::module_& module);

// Logs those that wait. Needs the GIL.
void DeliverMessages();

}  // namespace aglet::python
