#include "python/arrow_streams.h"

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "python/calls.h"

namespace aglet::python {
namespace {

constexpr char kStreamName[] = "arrow_array_stream";

template <typename Exported>
nb::capsule Wrap(std::unique_ptr<Exported> exported, const char* name) {
  return nb::capsule(exported.release(), name, [](void* pointer) noexcept {
    const std::unique_ptr<Exported> owned(static_cast<Exported*>(pointer));
    if (owned->release != nullptr) owned->release(owned.get());
  });
}

nb::capsule ExportReader(std::shared_ptr<arrow::RecordBatchReader> reader) {
  auto stream = std::make_unique<ArrowArrayStream>();
  Check(arrow::ExportRecordBatchReader(std::move(reader), stream.get()));
  return Wrap(std::move(stream), kStreamName);
}

// For a wait inside another library's call, through which no exception can pass. What a signal handler raises is raised
// again once that library has returned.
bool Signalled() {
  if (gettid() != getpid()) return false;  // handlers run on the main thread only
  const nb::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() == 0) return false;
  const auto raise = [](void* error) {
    std::unique_ptr<nb::python_error>(static_cast<nb::python_error*>(error))->restore();
    return -1;
  };
  Py_AddPendingCall(raise, new nb::python_error);
  return true;
}

class QueryReader final : public arrow::RecordBatchReader {
 public:
  explicit QueryReader(std::shared_ptr<Query> query) : query_(std::move(query)) {}

  std::shared_ptr<arrow::Schema> schema() const override { return query_->schema(); }

  Status ReadNext(RecordBatchPtr* batch) override {
    while (true) {
      if (const auto now = std::chrono::steady_clock::now(); now - looked_ >= kPatience) {
        looked_ = now;
        if (Signalled()) return Status::Cancelled("interrupted");
      }
      ARROW_ASSIGN_OR_RAISE(std::optional<RecordBatchPtr> next, query_->Next(position_, kPatience));
      if (!next) continue;
      *batch = *std::move(next);
      return Status::OK();
    }
  }

 private:
  const std::shared_ptr<Query> query_;
  int64_t position_ = 0;
  std::chrono::steady_clock::time_point looked_ = std::chrono::steady_clock::now();
};

// Arrow's own error would not name the column whose type it does not know.
Status CheckColumnTypes(ArrowArrayStream& stream) {
  ArrowSchema schema{};
  if (stream.get_schema(&stream, &schema) != 0) return Status::OK();  // reading the stream tells why
  Status status;
  for (int64_t i = 0; i < schema.n_children && status.ok(); ++i) {
    ArrowSchema borrowed = *schema.children[i];
    borrowed.release = [](ArrowSchema* released) { released->release = nullptr; };
    if (const auto field = arrow::ImportField(&borrowed); !field.ok()) {
      status = Status::NotImplemented("column `", schema.children[i]->name, "`: no SQL type holds it exactly (",
                                      field.status().message(), ")");
    }
  }
  schema.release(&schema);
  return status;
}

}  // namespace

ImportedTable ImportStream(const nb::capsule& capsule) {
  auto* const stream = static_cast<ArrowArrayStream*>(capsule.data(kStreamName));
  if (stream->release == nullptr) Check(Status::Invalid("the stream has already been read"));
  Check(CheckColumnTypes(*stream));
  const auto reader = Check(arrow::ImportRecordBatchReader(stream));
  ImportedTable table{reader->schema()};
  Status status;
  WaitUntil([&] {
    const auto until = std::chrono::steady_clock::now() + kPatience;
    RecordBatchPtr batch;
    while ((status = reader->ReadNext(&batch)).ok() && batch) {
      table.batches.push_back(std::move(batch));
      if (std::chrono::steady_clock::now() >= until) return false;
    }
    return true;
  });
  Check(status);
  return table;
}

nb::capsule ExportStream(std::shared_ptr<Query> query) {
  return ExportReader(std::make_shared<QueryReader>(std::move(query)));
}

nb::capsule ExportStream(const RecordBatchPtr& batch) {
  return ExportReader(Check(arrow::RecordBatchReader::Make({batch})));
}

nb::capsule ExportSchema(const arrow::Schema& schema) {
  auto exported = std::make_unique<ArrowSchema>();
  Check(arrow::ExportSchema(schema, exported.get()));
  return Wrap(std::move(exported), "arrow_schema");
}

}  // namespace aglet::python
