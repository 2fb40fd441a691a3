#include "base/gather.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/builder.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include <algorithm>
#include <cstring>
#include <numeric>
#include <vector>

#include "base/parallel.h"
#include "base/team.h"

namespace aglet {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;

constexpr size_t kPrefetchDistance = 16;

// One batch's column, unwrapped once so that the loops over rows follow no shared pointers.
struct Input {
  const arrow::ArrayData* data = nullptr;
  const uint8_t* validity = nullptr;  // null if no value is
  const uint8_t* values = nullptr;    // or offsets
  const uint8_t* bytes = nullptr;
  int64_t offset = 0;

  template <typename T>
  const T* At(uint32_t row) const {
    return reinterpret_cast<const T*>(values) + offset + row;
  }
};

Result<BufferPtr> GatherValidity(const std::vector<Input>& inputs, std::span<const RowRef> rows) {
  if (std::ranges::none_of(inputs, [](const Input& input) { return input.validity != nullptr; })) return nullptr;
  ARROW_ASSIGN_OR_RAISE(BufferPtr bitmap, arrow::AllocateEmptyBitmap(rows.size()));
  uint8_t* bits = bitmap->mutable_data();
  for (size_t i = 0; i < rows.size(); ++i) {
    const Input& input = inputs[rows[i].batch];
    const bool valid = input.validity == nullptr || arrow::bit_util::GetBit(input.validity, input.offset + rows[i].row);
    bits[i / 8] |= static_cast<uint8_t>(valid) << (i % 8);
  }
  return bitmap;
}

template <size_t kWidth>
Result<arrow::BufferVector> GatherFixed(const std::vector<Input>& inputs, std::span<const RowRef> rows) {
  using Value = std::array<uint8_t, kWidth>;
  ARROW_ASSIGN_OR_RAISE(BufferPtr values, arrow::AllocateBuffer(rows.size() * kWidth));
  auto* out = values->mutable_data_as<Value>();
  for (const RowRef& ref : rows) *out++ = *inputs[ref.batch].At<Value>(ref.row);
  return arrow::BufferVector{nullptr, std::move(values)};
}

Result<arrow::BufferVector> GatherBytes(const std::vector<Input>& inputs, std::span<const RowRef> rows) {
  ARROW_ASSIGN_OR_RAISE(BufferPtr offsets, arrow::AllocateBuffer((rows.size() + 1) * sizeof(int32_t)));
  auto* ends = offsets->mutable_data_as<int32_t>();
  std::vector<const uint8_t*> starts(rows.size());
  int64_t total = ends[0] = 0;
  for (size_t i = 0; i < rows.size(); ++i) {
    const Input& input = inputs[rows[i].batch];
    const auto* bounds = input.At<int32_t>(rows[i].row);
    starts[i] = input.bytes + bounds[0];
    total += bounds[1] - bounds[0];
    ends[i + 1] = static_cast<int32_t>(total);
  }
  if (total > INT32_MAX) return Status::CapacityError(rows.size(), " values of one column exceed 2 GB");
  ARROW_ASSIGN_OR_RAISE(BufferPtr bytes, arrow::AllocateBuffer(total));
  uint8_t* out = bytes->mutable_data();
  for (size_t first = 0, end = 0; first < rows.size(); first = end) {
    if (first + kPrefetchDistance < rows.size()) __builtin_prefetch(starts[first + kPrefetchDistance]);
    // Neighbours are copied together.
    for (end = first + 1; end < rows.size() && starts[end] == starts[first] + (ends[end] - ends[first]);) ++end;
    std::copy_n(starts[first], ends[end] - ends[first], out + ends[first]);
  }
  return arrow::BufferVector{nullptr, std::move(offsets), std::move(bytes)};
}

Result<std::shared_ptr<arrow::Array>> GatherAnyType(const std::shared_ptr<arrow::DataType>& type,
                                                    const std::vector<Input>& inputs, std::span<const RowRef> rows) {
  std::vector<arrow::ArraySpan> spans(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].data != nullptr) spans[i].SetMembers(*inputs[i].data);
  }
  ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(type));
  for (size_t first = 0, end = 0; first < rows.size(); first = end) {
    for (end = first + 1;
         end < rows.size() && rows[end].batch == rows[first].batch && rows[end].row == rows[end - 1].row + 1;) {
      ++end;
    }
    ARROW_RETURN_NOT_OK(builder->AppendArraySlice(spans[rows[first].batch], rows[first].row, end - first));
  }
  return builder->Finish();
}

int64_t DataBytes(const arrow::ArrayData& data) {
  // With the objects around its buffers, which outweigh the rows of a trickle.
  int64_t bytes = 4 * sizeof data;
  for (const auto& buffer : data.buffers) bytes += buffer ? buffer->size() : 0;
  for (const auto& child : data.child_data) bytes += DataBytes(*child);
  return bytes;
}

}  // namespace

Result<std::shared_ptr<arrow::Array>> GatherColumn(const arrow::Schema& schema, int column,
                                                   std::span<const RecordBatchPtr> batches,
                                                   std::span<const RowRef> rows) {
  std::vector<Input> inputs(batches.size());
  for (size_t i = 0; i < batches.size(); ++i) {
    if (!batches[i]) continue;
    const arrow::ArrayData& data = *batches[i]->column_data()[column];
    const auto buffer = [&](size_t index) {
      return index < data.buffers.size() && data.buffers[index] ? data.buffers[index]->data() : nullptr;
    };
    inputs[i] = {&data, data.MayHaveNulls() ? buffer(0) : nullptr, buffer(1), buffer(2), data.offset};
  }

  const auto& type = schema.field(column)->type();
  arrow::BufferVector buffers;
  if (arrow::is_binary_like(type->id())) {
    ARROW_ASSIGN_OR_RAISE(buffers, GatherBytes(inputs, rows));
  } else if (type->byte_width() == 4) {
    ARROW_ASSIGN_OR_RAISE(buffers, GatherFixed<4>(inputs, rows));
  } else if (type->byte_width() == 8) {
    ARROW_ASSIGN_OR_RAISE(buffers, GatherFixed<8>(inputs, rows));
  } else if (type->byte_width() == 16) {
    ARROW_ASSIGN_OR_RAISE(buffers, GatherFixed<16>(inputs, rows));
  } else if (type->byte_width() == 2) {
    ARROW_ASSIGN_OR_RAISE(buffers, GatherFixed<2>(inputs, rows));
  } else if (type->byte_width() == 1) {
    ARROW_ASSIGN_OR_RAISE(buffers, GatherFixed<1>(inputs, rows));
  } else {
    return GatherAnyType(type, inputs, rows);
  }
  ARROW_ASSIGN_OR_RAISE(buffers[0], GatherValidity(inputs, rows));
  return arrow::MakeArray(arrow::ArrayData::Make(type, rows.size(), std::move(buffers)));
}

Result<RecordBatchPtr> GatherRows(const std::shared_ptr<arrow::Schema>& schema, std::span<const RecordBatchPtr> batches,
                                  std::span<const RowRef> rows) {
  arrow::ArrayVector columns(schema->num_fields());
  // The slowest first, so that threads end together.
  std::vector<int> order(columns.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::partition(order, [&](int column) { return schema->field(column)->type()->byte_width() < 0; });
  ARROW_RETURN_NOT_OK(ComputeInParallel(
      Team::ThreadsFor(rows.size_bytes() * order.size()), order.size(),
      [&](size_t i) { return GatherColumn(*schema, order[i], batches, rows).Value(&columns[order[i]]); }));
  return arrow::RecordBatch::Make(schema, rows.size(), std::move(columns));
}

int64_t BatchBytes(const arrow::RecordBatch& batch) {
  int64_t bytes = 0;
  for (const auto& column : batch.column_data()) bytes += DataBytes(*column);
  return bytes;
}

Status ForEachChunk(std::span<const RowRef> rows, size_t size,
                    const std::function<Status(std::span<const RowRef>)>& visit) {
  for (size_t begin = 0; begin < rows.size(); begin += size) {
    ARROW_RETURN_NOT_OK(visit(rows.subspan(begin, std::min(size, rows.size() - begin))));
  }
  return Status::OK();
}

size_t RowsPerBatch(int64_t rows, int64_t bytes) {
  return std::clamp<int64_t>(kBatchBytes * rows / std::max<int64_t>(bytes, 1), 1, kBatchRows);
}

}  // namespace aglet
