#include "base/process.h"
#include "base/version.h"
#include "python/bindings.h"
#include "python/messages.h"

NB_MODULE(_native, module) {
  using namespace aglet::python;

  aglet::PrepareForJobs();
  // Python frees no object that a daemon thread holds at exit, which is no fault of this module.
  nanobind::set_leak_warnings(false);
  module.attr("VERSION") = AGLET_VERSION;
  BindMessages(module);
  BindStatements(module);
  BindServices(module);
  BindFleet(module);
}
