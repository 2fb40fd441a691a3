// The parts of the module `aglet._native`. python/aglet/_native.pyi declares what they define.
#pragma once

#include <nanobind/nanobind.h>

namespace aglet::python {

void BindStatements(nanobind::module_& module);
void BindServices(nanobind::module_& module);
void BindFleet(nanobind::module_& module);

}  // namespace aglet::python
