#include "base/spill_file.h"

#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>

namespace aglet {

Result<SpillFile::Ticket> SpillFile::Put(const arrow::RecordBatch& batch) {
  ARROW_ASSIGN_OR_RAISE(const auto bytes,
                        arrow::ipc::SerializeRecordBatch(batch, arrow::ipc::IpcWriteOptions::Defaults()));
  ARROW_ASSIGN_OR_RAISE(const int64_t offset, file_.Add(bytes->span_as<std::byte>()));
  return Ticket{batch.schema(), offset, bytes->size()};
}

Result<RecordBatchPtr> SpillFile::Get(const Ticket& ticket) {
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> bytes, arrow::AllocateBuffer(ticket.bytes));
  ARROW_RETURN_NOT_OK(file_.Read(ticket.offset, bytes->mutable_span_as<std::byte>()));
  arrow::io::BufferReader reader(std::move(bytes));
  return arrow::ipc::ReadRecordBatch(ticket.schema, nullptr, arrow::ipc::IpcReadOptions::Defaults(), &reader);
}

}  // namespace aglet
