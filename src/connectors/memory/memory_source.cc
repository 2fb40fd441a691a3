#include "connectors/memory/memory_source.h"

#include <arrow/util/byte_size.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "connectors/memory/arrow_types.h"

namespace aglet::memory {
namespace {

// Among a definition's inherited options, so that no statement can show, set or copy it.
constexpr char kIdKey[] = "aglet.memory-table";

struct Registry {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<const Table>> tables;
  int64_t last_id = 0;
};

Registry& Tables() {
  static Registry registry;
  return registry;
}

// Judged by the buffers, of which a slice may use only a part: that errs towards small batches.
int64_t RowsPerSlice(const arrow::RecordBatch& batch, const std::vector<int>& columns) {
  constexpr int64_t kFewestRows = 16;
  int64_t bytes = 1;
  for (const int column : columns) {
    const arrow::ArrayData& values = *batch.column_data(column);
    bytes += arrow::util::ReferencedBufferSize(values).ValueOr(arrow::util::TotalBufferSize(values));
  }
  return std::clamp(batch.num_rows() * kBatchBytes / bytes, kFewestRows, kBatchRows);
}

class Reader final : public SplitReader {
 public:
  Reader(std::shared_ptr<const Table> table, std::vector<int> columns)
      : table_(std::move(table)), columns_(std::move(columns)) {
    std::vector<Column> picked;
    picked.reserve(columns_.size());
    for (const int column : columns_) picked.push_back(table_->definition.columns[column]);
    schema_ = ToArrowSchema(picked);
  }

  Result<Step> Next() override {
    if (batch_ == table_->batches.size()) return Step{.finished = true};
    const arrow::RecordBatch& batch = *table_->batches[batch_];
    if (row_ == 0) slice_rows_ = RowsPerSlice(batch, columns_);
    const int64_t rows = std::min(slice_rows_, batch.num_rows() - row_);
    arrow::ArrayVector arrays;
    for (const int index : columns_) {
      const Column& column = table_->definition.columns[index];
      ARROW_ASSIGN_OR_RAISE(arrays.emplace_back(),
                            Annotate(converter_.Convert(batch.column(index)->Slice(row_, rows), column.type),
                                     "column `" + column.name + "` does not fit " + column.type.ToString()));
    }
    row_ += rows;
    if (row_ == batch.num_rows()) {
      row_ = 0;
      ++batch_;
      converter_.Forget();
    }
    return Step{{arrow::RecordBatch::Make(schema_, rows, std::move(arrays))}};
  }

 private:
  const std::shared_ptr<const Table> table_;
  const std::vector<int> columns_;
  std::shared_ptr<arrow::Schema> schema_;
  Converter converter_;
  size_t batch_ = 0;
  int64_t row_ = 0;
  int64_t slice_rows_ = 0;
};

class MemorySource final : public Source {
 public:
  MemorySource(std::shared_ptr<const Table> table, std::vector<int> columns)
      : table_(std::move(table)), columns_(std::move(columns)) {}

  SourceTraits traits() const override { return {.bounded = true}; }
  Result<std::string> Resume(const Positions&) override { return Status::Invalid("rows in memory have no position"); }
  std::string Position() const override { return {}; }
  SourceProgress Progress() const override { return {}; }

  Result<std::optional<Stage>> NextStage() override {
    if (!table_) return std::nullopt;
    Stage stage{.estimated_rows = 0};
    for (const RecordBatchPtr& batch : table_->batches) *stage.estimated_rows += batch->num_rows();
    stage.readers.push_back(std::make_unique<Reader>(std::move(table_), std::move(columns_)));
    return std::optional(std::move(stage));
  }

 private:
  std::shared_ptr<const Table> table_;  // until the stage takes it
  std::vector<int> columns_;
};

}  // namespace

Result<std::shared_ptr<const Table>> MakeTable(std::string name, const arrow::Schema& schema,
                                               arrow::RecordBatchVector batches) {
  if (schema.num_fields() == 0) return Status::Invalid("it has no columns");
  TableDefinition definition{.name = std::move(name), .options = {{"connector", kConnector}}};
  for (const auto& field : schema.fields()) {
    if (schema.GetFieldIndex(field->name()) < 0) return Status::Invalid("the column `", field->name(), "` is twice");
    ARROW_ASSIGN_OR_RAISE(SqlType type, Annotate(SqlTypeOf(*field), "column `" + field->name() + "`"));
    definition.columns.push_back({field->name(), std::move(type)});
  }
  std::erase_if(batches, [](const RecordBatchPtr& batch) { return batch->num_rows() == 0; });

  Registry& registry = Tables();
  const std::lock_guard lock(registry.mutex);
  std::erase_if(registry.tables, [](const auto& entry) { return entry.second.expired(); });
  const std::string id = std::to_string(++registry.last_id);
  definition.inherited.Set(kIdKey, id);
  auto table = std::make_shared<const Table>(Table{std::move(definition), std::move(batches)});
  registry.tables[id] = table;
  return table;
}

std::shared_ptr<const Table> FindTable(const TableDefinition& definition) {
  const std::optional<std::string> id = definition.inherited.Find(kIdKey);
  if (!id) return nullptr;
  Registry& registry = Tables();
  const std::lock_guard lock(registry.mutex);
  const auto found = registry.tables.find(*id);
  return found == registry.tables.end() ? nullptr : found->second.lock();
}

Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& request) {
  std::shared_ptr<const Table> table = FindTable(request.table);
  if (!table) return Status::Invalid("only Python's register() makes a table of the connector '", kConnector, "'");
  return std::make_unique<MemorySource>(std::move(table), request.columns);
}

}  // namespace aglet::memory
