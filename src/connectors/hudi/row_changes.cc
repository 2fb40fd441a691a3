#include "connectors/hudi/row_changes.h"

#include <algorithm>
#include <utility>

#include "connectors/hudi/hudi_sink.h"
#include "connectors/hudi/option_names.h"
#include "connectors/hudi/settings.h"
#include "connectors/hudi/stored_table.h"
#include "hudi/write/lost_parts.h"

namespace aglet::hudi {
namespace {

class DeletingSink final : public Sink {
 public:
  explicit DeletingSink(std::unique_ptr<Sink> sink) : sink_(std::move(sink)) {}

  const Positions& positions() const override { return sink_->positions(); }
  Status BeginStage(StageKind kind, int lanes, const std::string& name) override {
    return sink_->BeginStage(kind, lanes, name);
  }
  // Each row keeps its ordering value, and on a tie the later change wins.
  Status Write(int lane, const ChangeBatch& batch) override {
    return sink_->Write(lane, {batch.rows, std::vector(batch.size(), RowKind::kDelete)});
  }
  Result<CommitSummary> Commit(const std::optional<NamedPosition>& position) override {
    return sink_->Commit(position);
  }
  Status Finish(bool hurry) override { return sink_->Finish(hurry); }

 private:
  std::unique_ptr<Sink> sink_;
};

// Rows are written back whole, so what the declaration does not read would be lost.
Status CheckDeclaresAll(const TableDefinition& declared, const Table& table) {
  ARROW_ASSIGN_OR_RAISE(const TableSchemaPtr schema, table.Schema());
  if (!schema) return Status::OK();
  for (const Column& stored : schema->columns()) {
    const auto index = FindColumn(declared.columns, stored.name);
    if (!index && stored.name == kIsDeletedColumn) continue;
    if (const auto lost = index ? FindUnreadPart(stored, declared.columns[*index].type) : stored) {
      return Status::Invalid("the table has the column `", lost->name, "` ", lost->type.ToString(),
                             ", whose values would be lost unless it is declared so");
    }
  }
  return Status::OK();
}

}  // namespace

Result<bool> MustRewrite(const TableDefinition& table, std::span<const std::string> assigned, bool open) {
  ARROW_ASSIGN_OR_RAISE(const Options options, NormalizeOptions(table.name, table.options));
  ARROW_ASSIGN_OR_RAISE(const TableDeclaration declared, ParseDeclaration(table, options));
  TableConfig config{.record_key_fields = declared.key_fields, .partition_fields = declared.partition_fields};
  bool buckets = declared.bucket_index;
  if (open) {
    ARROW_ASSIGN_OR_RAISE(const Table opened, OpenTable(table));
    ARROW_RETURN_NOT_OK(CheckDeclaresAll(table, opened));
    config = opened.config();
    buckets = buckets || GetProperty(config.properties, "hoodie.index.type") == "BUCKET";
  }
  // Writing only the changed rows would replace the others.
  ARROW_ASSIGN_OR_RAISE(const Overwrite overwrite, ParseOverwrite(options));
  if (overwrite != Overwrite::kNothing) return true;
  // Appends leave a key in several rows, of which the statement may mean only some.
  if (config.record_key_fields.empty() || (declared.operation != Operation::kUpsert && !buckets)) return true;

  const auto first_set = [&](const std::vector<std::string>& names) {
    const auto found = std::ranges::find_first_of(assigned, names);
    return found == assigned.end() ? nullptr : &*found;
  };
  const std::string* identifying = first_set(config.record_key_fields);
  if (identifying == nullptr && (buckets || !declared.global_index)) identifying = first_set(config.partition_fields);
  if (identifying != nullptr) {
    return Status::NotImplemented("UPDATE cannot set `", *identifying, "`, by which the table tells its rows apart; ",
                                  "INSERT the new rows and DELETE the old ones");
  }
  // Merging would discard a lower ordering value, and under some payloads a NULL.
  const bool fills_nulls =
      config.merge_mode == MergeMode::kPartialUpdate || config.merge_mode == MergeMode::kOverwriteNonDefaults;
  return declared.operation != Operation::kUpsert || first_set(config.ordering_fields) != nullptr ||
         (fills_nulls && !assigned.empty());
}

void ReadWholeTable(Options& hints) {
  hints.Set("hoodie.datasource.query.type", "snapshot");
  hints.Set("read.start-commit", "");
  hints.Set("read.end-commit", "");
}

void WriteEveryRow(Options& hints) {
  hints.Set("write.operation", "insert");
  hints.Set("write.precombine", "false");
}

Status RowChange::BeforeReading() {
  if (read_from_) return Status::OK();
  return OpenTable(table_).Value(&read_from_);
}

Result<std::unique_ptr<Sink>> RowChange::OpenSink(WriteRequest request) {
  ARROW_RETURN_NOT_OK(BeforeReading());
  // The rows are not a source's truth for the table to follow, and no first load.
  request.source_key.clear();
  request.system_of_record = false;
  ARROW_ASSIGN_OR_RAISE(auto sink, OpenSinkAfter(request, std::exchange(read_from_, std::nullopt)));
  if (deletes_) return std::make_unique<DeletingSink>(std::move(sink));
  return sink;
}

}  // namespace aglet::hudi
