#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <cmath>
#include <thread>

#include "python/arrow_streams.h"
#include "python/bindings.h"
#include "python/calls.h"
#include "python/connection.h"
#include "python/fleet_desk.h"

namespace aglet::python {
namespace {

using exec::JobProgress;
using SteadyClock = std::chrono::steady_clock;

// What Python holds. nanobind's own shared pointers would take the GIL on whichever thread lets go of them last.
struct ConnectionReference {
  std::shared_ptr<Connection> connection;
};

struct QueryReference {
  std::shared_ptr<Query> query;
};

struct Batch {
  RecordBatchPtr rows;
};

class Deadline {
 public:
  // Never, without `seconds`.
  explicit Deadline(std::optional<double> seconds) : timeout_(seconds.value_or(INFINITY)) {}

  // What is left, but no more than `longest`.
  Duration Left(Duration longest) const {
    const Seconds left = timeout_ - (SteadyClock::now() - start_);
    return left > Seconds::zero() ? std::chrono::ceil<Duration>(std::min<Seconds>(left, longest)) : Duration::zero();
  }
  bool passed() const { return Left(kPatience) == Duration::zero(); }

 private:
  using Seconds = std::chrono::duration<double>;

  Seconds timeout_;
  SteadyClock::time_point start_ = SteadyClock::now();
};

// Returns false if `seconds` pass first.
bool PollUntil(std::optional<double> seconds, const std::function<bool()>& holds) {
  constexpr Duration kLongestPause{20};
  const Deadline deadline(seconds);
  bool held = false;
  Duration pause{0};
  WaitUntil([&] {
    held = holds();
    if (held || deadline.passed()) return true;
    pause = std::min(pause + Duration(1), kLongestPause);
    std::this_thread::sleep_for(deadline.Left(pause));
    return false;
  });
  return held;
}

void BindProgress(nb::module_& module) {
  nb::class_<JobProgress>(module, "Progress")
      .def_ro("rows_read", &JobProgress::rows_read)
      .def_ro("rows_written", &JobProgress::rows_written)
      .def_ro("rows_committed", &JobProgress::rows_committed)
      .def_ro("done", &JobProgress::ended)
      .def_prop_ro("rejected", [](const JobProgress& self) { return self.source.rejected; })
      .def_prop_ro("loaded_fraction", [](const JobProgress& self) { return self.source.loaded_fraction; })
      .def_prop_ro("lag_seconds",
                   [](const JobProgress& self) -> std::optional<double> {
                     if (!self.source.lag) return std::nullopt;
                     return std::chrono::duration<double>(*self.source.lag).count();
                   })
      .def_prop_ro("stage",
                   [](const JobProgress& self) -> std::optional<std::string> {
                     if (!self.stage) return std::nullopt;
                     return std::array{"load", "backlog", "live"}[static_cast<int>(*self.stage)];
                   })
      .def("__repr__", [](nb::handle self) {
        return nb::str(
                   "Progress(stage={0.stage!r}, rows_read={0.rows_read}, rows_written={0.rows_written}, "
                   "rows_committed={0.rows_committed}, rejected={0.rejected}, loaded_fraction={0.loaded_fraction}, "
                   "lag_seconds={0.lag_seconds}, done={0.done})")
            .format(self);
      });
}

// As in a script, one that fails makes the others commit and stop.
bool Wait(const Jobs& jobs, std::optional<double> seconds) {
  const bool ended = PollUntil(seconds, [&] {
    if (!jobs.failure().ok()) jobs.Stop();
    return jobs.progress().ended;
  });
  if (ended) Check(jobs.failure());
  return ended;
}

JobProgress ProgressOf(const Jobs& jobs) {
  JobProgress progress;
  WithoutGil([&] { progress = jobs.progress(); });
  return progress;
}

void BindJobs(nb::module_& module) {
  nb::class_<Jobs>(module, "Jobs")
      .def("progress", ProgressOf)
      .def("wait", Wait, nb::arg("seconds").none())
      .def("stop", [](const Jobs& self) { WithoutGil([&] { self.Stop(); }); });
}

bool WaitForAllRows(const QueryReference& self, std::optional<double> seconds) {
  const Deadline deadline(seconds);
  Result<bool> ended = false;
  WaitUntil([&] {
    ended = self.query->AwaitAll(deadline.Left(kPatience));
    return ended.ValueOr(true) || deadline.passed();
  });
  return Check(std::move(ended));
}

// With the position after it.
std::optional<std::pair<Batch, int64_t>> NextBatch(const QueryReference& self, int64_t position) {
  Result<std::optional<RecordBatchPtr>> next = std::nullopt;
  WaitUntil([&] {
    next = self.query->Next(position, kPatience);
    return !next.ok() || next->has_value();
  });
  RecordBatchPtr rows = *Check(std::move(next));
  if (!rows) return std::nullopt;
  return std::pair(Batch{std::move(rows)}, position);
}

void BindQuery(nb::module_& module) {
  nb::class_<Batch>(module, "Batch")
      .def(
          "__arrow_c_stream__", [](const Batch& self, nb::handle) { return ExportStream(self.rows); },
          nb::arg("requested_schema") = nb::none());
  nb::class_<QueryReference>(module, "Query")
      .def("columns", [](const QueryReference& self) { return self.query->schema()->field_names(); })
      .def("changelog", [](const QueryReference& self) { return self.query->changelog(); })
      .def("export_schema", [](const QueryReference& self) { return ExportSchema(*self.query->schema()); })
      .def("export_stream", [](const QueryReference& self) { return ExportStream(self.query); })
      .def("next", NextBatch)
      .def("wait", WaitForAllRows, nb::arg("seconds").none())
      .def("progress",
           [](const QueryReference& self) {
             Jobs jobs;
             if (self.query->handle().job) jobs.Add(self.query->handle());
             return ProgressOf(jobs);
           })
      .def("stop", [](const QueryReference& self) {
        WithoutGil([&] { self.query->Stop(); });
        PollUntil(std::nullopt, [&] { return self.query->ended(); });
      });
}

void Use(const ConnectionReference& self, std::function<Status(Session&)> use) {
  Call([connection = self.connection, use = std::move(use)](const std::stop_token& stop) {
    return connection->Use(stop, use);
  });
}

std::pair<Jobs, std::optional<QueryReference>> Run(const ConnectionReference& self, const std::string& script) {
  auto outcome = CallFor<Connection::Outcome>(
      [connection = self.connection, script](const std::stop_token& stop) { return connection->Run(script, stop); });
  return {std::move(outcome.writes), outcome.query ? std::optional(QueryReference{outcome.query}) : std::nullopt};
}

std::map<std::string, std::string> KeysOf(const ConnectionReference& self) {
  const auto keys = std::make_shared<Options>();
  Use(self, [keys](Session& session) {
    *keys = session.keys();
    return Status::OK();
  });
  return {keys->entries().begin(), keys->entries().end()};
}

std::vector<Jobs> Running(const ConnectionReference& self) {
  std::vector<Jobs> running;
  WithoutGil([&] {
    for (JobHandle& handle : self.connection->Running()) running.emplace_back().Add(std::move(handle));
  });
  return running;
}

void Close(const ConnectionReference& self) {
  if (self.connection->inherited()) return;
  WithoutGil([&] { self.connection->Stop(); });
  PollUntil(std::nullopt, [&] { return self.connection->ended(); });
  Status failure;
  WithoutGil([&] { failure = self.connection->Conclude(); });
  Check(failure);
}

void BindConnection(nb::module_& module) {
  nb::class_<ConnectionReference>(module, "Connection")
      .def(
          "__init__",
          [](ConnectionReference* self, const std::map<std::string, std::string>& keys, bool until_caught_up,
             const std::optional<FleetReference>& fleet) {
            auto connection = MakeActivity<Connection>(until_caught_up, fleet ? fleet->fleet : nullptr);
            Check(connection->Use({}, [&](Session& session) { return session.SetDefaults(ToOptions(keys)); }));
            new (self) ConnectionReference{std::move(connection)};
          },
          nb::arg(), nb::arg(), nb::arg() = nb::none())
      .def("run", Run)
      .def("register",
           [](const ConnectionReference& self, const std::string& name, const nb::capsule& stream) {
             Use(self, [name, table = ImportStream(stream)](Session& session) {
               return session.Register(name, *table.schema, table.batches);
             });
           })
      .def("keys", KeysOf)
      .def("running", Running)
      .def("close", Close);
}

}  // namespace

void BindStatements(nb::module_& module) {
  BindProgress(module);
  BindJobs(module);
  BindQuery(module);
  BindConnection(module);
  module.def("stop_all", [] { PollUntil(std::nullopt, StopActivities); });
}

}  // namespace aglet::python
