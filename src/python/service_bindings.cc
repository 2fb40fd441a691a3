#include <nanobind/stl/vector.h>

#include <nlohmann/json.hpp>

#include "client/service_options.h"
#include "client/table_services.h"
#include "client/table_sync.h"
#include "python/bindings.h"
#include "python/calls.h"

namespace aglet::python {
namespace {

using Entries = std::map<std::string, std::string>;

template <typename Service>
auto Serve(const TableRequest& request, const Service& service) {
  using Value = typename std::invoke_result_t<Service, TableRequest>::ValueType;
  return CallFor<Value>([request = request, service](const std::stop_token& stop) mutable {
    request.stop = stop;
    return service(request);
  });
}

template <Result<bool> (*kRewrite)(const TableRequest&, const PlanChoice&)>
bool Rewrite(const TableRequest& table, bool schedule) {
  return Serve(table, [schedule](const TableRequest& request) { return kRewrite(request, {.schedule = schedule}); });
}

}  // namespace

void BindServices(nb::module_& module) {
  nb::class_<TableRequest>(module, "Table")
      .def("__init__",
           [](TableRequest* self, const std::string& path, const Entries& options, const Entries& settings) {
             new (self) TableRequest{path, Check(PrepareServiceOptions(path, ToOptions(settings), ToOptions(options))),
                                     ToOptions(settings)};
           })
      .def("compact", Rewrite<CompactTable>)
      .def("cluster", Rewrite<ClusterTable>)
      .def("clean", [](const TableRequest& self) { return Serve(self, &CleanTable); })
      .def("sync", [](const TableRequest& self) { return Serve(self, &SyncTable); })
      .def("inspect",
           [](const TableRequest& self) {
             return Serve(self, &InspectTable).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
           })
      .def("forget_positions",
           [](const TableRequest& self, const std::vector<std::string>& names) {
             return Serve(self, [names](const TableRequest& request) { return ForgetPositions(request, names); });
           })
      .def("empty", [](const TableRequest& self) { return Serve(self, &EmptyTable); })
      .def("follow_source_order", [](const TableRequest& self) { return Serve(self, &FollowSourceOrder); });
}

}  // namespace aglet::python
