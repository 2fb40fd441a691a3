#include "connectors/hudi/sink_request.h"

#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <utility>

#include "connectors/hudi/checks.h"
#include "connectors/hudi/option_names.h"
#include "connectors/hudi/settings.h"

namespace aglet::hudi {
namespace {

// Each commit of an endless append adds files. Unless the script says how to cluster them, tiny ones are merged once
// there are many.
void ClusterTinyFiles(ClusteringOptions& clustering) {
  constexpr int64_t kManyFiles = 32;
  constexpr int64_t kTinyFileBytes = int64_t{8} << 20;
  clustering.schedule = clustering.execute = true;
  clustering.delta_commits = clustering.least_files = kManyFiles;
  clustering.small_file_bytes = kTinyFileBytes;
  clustering.most_groups = INT64_MAX;
  clustering.target_file_bytes = FileOptions().max_file_bytes;
}

}  // namespace

Result<SinkRequest> ReadSinkRequest(const WriteRequest& request) {
  ARROW_ASSIGN_OR_RAISE(Options options, NormalizeOptions(request.table.name, request.table.options));
  ARROW_ASSIGN_OR_RAISE(std::string path, options.Require("path"));
  ARROW_ASSIGN_OR_RAISE(TableDeclaration declared, ParseDeclaration(request.table, options));
  ARROW_ASSIGN_OR_RAISE(ServiceOptions services, ParseServiceOptions(options));
  ARROW_RETURN_NOT_OK(CheckSink(request));
  ARROW_ASSIGN_OR_RAISE(const Overwrite overwrite, ParseOverwrite(options));
  RecordBatchPtr partition = request.static_partition;
  if (!request.overwrite && overwrite == Overwrite::kTable) partition = nullptr;
  if (!request.overwrite && overwrite == Overwrite::kPartitions && !partition) {
    partition = arrow::RecordBatch::Make(arrow::schema({}), 1, arrow::ArrayVector{});
  }
  if (!partition && (request.overwrite || overwrite == Overwrite::kTable)) {
    ARROW_ASSIGN_OR_RAISE(declared.replaces_schema, options.GetBool("aglet.overwrite-schema", false));
  }
  if (request.retracts || request.system_of_record) declared.ordered_key = request.source_key;
  if (declared.operation == Operation::kUpsert || declared.bucket_index) {
    // A pending clustering would hold up the updates to its files.
    services.clustering.schedule = false;
  } else {
    // Appends write no logs.
    services.compaction.schedule = false;
    const bool says_how = options.Find("clustering.schedule.enabled") || options.Find("clustering.async.enabled");
    if (!request.bounded && !says_how) ClusterTinyFiles(services.clustering);
  }

  for (const std::string& name : services.clustering.sort_columns) {
    if (!services.clustering.schedule || FindColumn(declared.columns, name) || IsMetaColumn(name)) continue;
    return Status::Invalid("the sort column '", name, "' is not a declared column");
  }
  return SinkRequest{std::move(options),
                     std::move(path),
                     std::move(declared),
                     std::move(services),
                     request.overwrite || overwrite != Overwrite::kNothing,
                     std::move(partition)};
}

}  // namespace aglet::hudi
