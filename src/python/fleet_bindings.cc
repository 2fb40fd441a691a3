#include <nanobind/stl/vector.h>

#include <stdexcept>

#include "client/executor.h"
#include "client/table_services.h"
#include "python/bindings.h"
#include "python/calls.h"
#include "python/fleet_desk.h"
#include "python/messages.h"

namespace aglet::python {
namespace {

nb::bytes ToBytes(const std::string& text) { return nb::bytes(text.data(), text.size()); }
std::string FromBytes(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

void MakeFleet(FleetReference* self, int64_t slots, int64_t tasks) {
  const auto desk = std::make_shared<FleetDesk>();
  const auto ask = [desk](const std::string& title, const std::string& job, const std::vector<std::string>& some) {
    return desk->Ask({title, job, some});
  };
  new (self) FleetReference{desk, std::make_shared<Fleet>(ask, slots, tasks)};
}

nb::object NextRequest(const FleetReference& self) {
  std::optional<FleetDesk::Request> request;
  WaitUntil([&] {
    request = self.desk->Take(kPatience);
    return request || self.desk->closing().stop_requested();
  });
  if (!request) return nb::none();
  nb::list tasks;
  for (const std::string& task : request->tasks) tasks.append(ToBytes(task));
  return nb::make_tuple(ToText(request->title), ToBytes(request->job), tasks);
}

void Answer(const FleetReference& self, const std::vector<nb::bytes>& results) {
  std::vector<std::string> copies(results.size());
  std::ranges::transform(results, copies.begin(), FromBytes);
  self.desk->Give(std::move(copies));
}

// A scheduler stops a task by ending its process.
nb::bytes Execute(const nb::bytes& job, const nb::bytes& task, int threads) {
  Result<std::string> result;
  WithoutGil([&, job = FromBytes(job), task = FromBytes(task)] { result = RunTask(job, task, threads); });
  DeliverMessages();
  if (!result.ok()) throw std::runtime_error(DescribeFailure(result.status()));
  return ToBytes(*result);
}

}  // namespace

void BindFleet(nb::module_& module) {
  nb::class_<FleetReference>(module, "Fleet")
      .def("__init__", MakeFleet)
      .def("next_request", NextRequest)
      .def("answer", Answer)
      .def("fail", [](const FleetReference& self, const std::string& report) { self.desk->Give(FindFailure(report)); })
      .def("close", [](const FleetReference& self) { self.desk->Close(); })
      .def("take_on", [](const FleetReference& self, TableRequest table) {
        table.fleet = self.fleet;
        return table;
      });
  module.def("run_task", Execute);
}

}  // namespace aglet::python
