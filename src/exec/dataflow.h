#pragma once

#include <list>
#include <memory>
#include <string>
#include <vector>

#include "exec/graph.h"
#include "exec/scans.h"
#include "exec/settings.h"

namespace aglet::exec {

// A plan made ready to run: its sources, opened but not read, and the operators between them and the sink.
struct Dataflow {
  struct Input {
    std::unique_ptr<Source> source;
    Graph::Vertex vertex = 0;
  };

  // Refuses what cannot be computed over such sources. The plan must outlive the result.
  static Result<std::unique_ptr<Dataflow>> Make(const sql::Plan& plan, const Settings& settings,
                                                const SourceOpener& open_source);

  std::list<sql::PlanNode> widened;  // copies of parts of the plan, with more columns, from which steps were made
  Graph graph;
  std::vector<Input> inputs;  // in the order in which to read them, which has the bounded ones first

  // Of what comes out.
  bool bounded = false;
  bool retracts = false;
  std::vector<std::string> unique_key;  // columns in which no two rows agree, if the plan proves any
  bool system_of_record = false;

  // Whether rows come out as one source gives them, so that its stages are the sink's.
  bool direct = false;
  // What, besides the plan, decides the meaning of the operators' state. Its spelling must not change.
  std::string state_layout;
  Runtime sink_runtime;
};

}  // namespace aglet::exec
