#include "base/spill_file.h"

#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>

namespace aglet {

Result<SpillFile::Ticket> SpillFile::Put(const arrow::RecordBatch& batch) {
  ARROW_ASSIGN_OR_RAISE(const auto bytes,
                        arrow::ipc::SerializeRecordBatch(batch, arrow::ipc::IpcWriteOptions::Defaults()));
  const std::lock_guard lock(mutex_);
  if (!input_) {
    ARROW_ASSIGN_OR_RAISE(folder_, ScratchFolder::Make());
    ARROW_ASSIGN_OR_RAISE(output_, arrow::io::FileOutputStream::Open(folder_->path() + "/batches"));
    ARROW_ASSIGN_OR_RAISE(input_, arrow::io::ReadableFile::Open(folder_->path() + "/batches"));
  }
  ARROW_ASSIGN_OR_RAISE(const int64_t offset, output_->Tell());
  ARROW_RETURN_NOT_OK(Annotate(output_->Write(bytes), "cannot spill to " + folder_->path() + " (see TMPDIR)"));
  return Ticket{batch.schema(), offset, bytes->size()};
}

Result<RecordBatchPtr> SpillFile::Get(const Ticket& ticket) {
  ARROW_ASSIGN_OR_RAISE(auto bytes, input_->ReadAt(ticket.offset, ticket.bytes));
  arrow::io::BufferReader reader(std::move(bytes));
  return arrow::ipc::ReadRecordBatch(ticket.schema, nullptr, arrow::ipc::IpcReadOptions::Defaults(), &reader);
}

void SpillFile::Clear() {
  const std::lock_guard lock(mutex_);
  input_.reset();
  output_.reset();
  folder_.reset();
}

}  // namespace aglet
