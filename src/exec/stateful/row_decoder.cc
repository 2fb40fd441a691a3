#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/type.h>
#include <arrow/type_traits.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/decimal.h>

#include "exec/stateful/encoding.h"
#include "exec/stateful/row_codec.h"

namespace aglet::exec {
namespace {

using DataPtr = std::shared_ptr<arrow::ArrayData>;

void Skip(const arrow::DataType& type, const char*& in) {
  if (*in == kNullByte) {
    ++in;
  } else if (*in != kValueByte) {
    ReadInteger(in);
  } else if (arrow::is_floating(type.id())) {
    in += kDoubleBytes;
  } else if (arrow::is_binary_like(type.id())) {
    in += std::strlen(in) + 1;
  } else if (type.id() == arrow::Type::STRUCT) {
    ++in;
    for (const auto& field : type.fields()) Skip(*field->type(), in);
  } else {
    for (++in; *in++ != kNullByte;) Skip(*type.field(0)->type(), in);
  }
}

// Reads a value at each cursor, and moves that on.
class ColumnDecoder {
 public:
  ColumnDecoder(const std::shared_ptr<arrow::DataType>& type, std::span<const char*> cursors)
      : data_(arrow::ArrayData::Make(type, cursors.size(), {nullptr})), cursors_(cursors) {}

  Result<DataPtr> Decode() {
    ARROW_ASSIGN_OR_RAISE(data_->buffers[0], arrow::AllocateBitmap(cursors_.size()));
    std::fill_n(data_->buffers[0]->mutable_data(), data_->buffers[0]->size(), 0xFF);
    ARROW_RETURN_NOT_OK(ReadValues());
    data_->null_count = nulls_;
    if (nulls_ == 0 || data_->type->id() == arrow::Type::NA) data_->buffers[0] = nullptr;
    return data_;
  }

 private:
  Status ReadValues() {
    switch (data_->type->id()) {
      case arrow::Type::BOOL: return ReadFlags();
      case arrow::Type::INT8: return ReadFixed<int8_t, ReadInteger<>>();
      case arrow::Type::INT16: return ReadFixed<int16_t, ReadInteger<>>();
      case arrow::Type::INT32:
      case arrow::Type::DATE32:
      case arrow::Type::TIME32: return ReadFixed<int32_t, ReadInteger<>>();
      case arrow::Type::FLOAT: return ReadFixed<float, ReadDouble>();
      case arrow::Type::DOUBLE: return ReadFixed<double, ReadDouble>();
      case arrow::Type::DECIMAL128: return ReadFixed<arrow::Decimal128, ReadDecimal>();
      case arrow::Type::STRING:
      case arrow::Type::BINARY: return ReadTexts();
      case arrow::Type::LIST:
      case arrow::Type::MAP: return ReadLists();
      case arrow::Type::NA:
      case arrow::Type::STRUCT: return ReadStructs();
      default: return ReadFixed<int64_t, ReadInteger<>>();
    }
  }

  static arrow::Decimal128 ReadDecimal(const char*& in) {
    const auto value = ReadInteger<Int128>(in);
    return {static_cast<int64_t>(value >> 64), static_cast<uint64_t>(value)};
  }

  bool TakeNull(size_t row) {
    if (*cursors_[row] != kNullByte) return false;
    ++cursors_[row];
    arrow::bit_util::ClearBit(data_->buffers[0]->mutable_data(), row);
    ++nulls_;
    return true;
  }

  template <typename T>
  Result<T*> AddBuffer(int64_t items) {
    ARROW_ASSIGN_OR_RAISE(data_->buffers.emplace_back(), arrow::AllocateBuffer(items * sizeof(T)));
    return data_->buffers.back()->mutable_data_as<T>();
  }

  template <typename T, auto kRead>
  Status ReadFixed() {
    ARROW_ASSIGN_OR_RAISE(T * values, AddBuffer<T>(cursors_.size()));
    for (size_t row = 0; row < cursors_.size(); ++row) {
      if (TakeNull(row)) {
        values[row] = T();
        continue;
      }
      const char* in = cursors_[row];
      values[row] = static_cast<T>(kRead(in));
      cursors_[row] = in;
    }
    return Status::OK();
  }

  Status ReadFlags() {
    ARROW_ASSIGN_OR_RAISE(data_->buffers.emplace_back(), arrow::AllocateEmptyBitmap(cursors_.size()));
    uint8_t* bits = data_->buffers[1]->mutable_data();
    for (size_t row = 0; row < cursors_.size(); ++row) {
      if (!TakeNull(row) && ReadInteger(cursors_[row]) != 0) arrow::bit_util::SetBit(bits, row);
    }
    return Status::OK();
  }

  Status ReadTexts() {
    ARROW_ASSIGN_OR_RAISE(int32_t* ends, AddBuffer<int32_t>(cursors_.size() + 1));
    int64_t total = ends[0] = 0;
    for (size_t row = 0; row < cursors_.size(); ++row) {
      if (!TakeNull(row)) {
        const size_t size = std::strlen(cursors_[row]);
        cursors_[row] += size + 1;
        total += size - 1;
      }
      ends[row + 1] = static_cast<int32_t>(total);
    }
    if (total > INT32_MAX) return Status::CapacityError("a value of text exceeds 2 GB");
    ARROW_ASSIGN_OR_RAISE(char* bytes, AddBuffer<char>(total));
    for (size_t row = 0; row < cursors_.size(); ++row) {
      const int32_t size = ends[row + 1] - ends[row];
      std::memcpy(bytes + ends[row], cursors_[row] - 1 - size, size);
    }
    if (std::string_view(bytes, total).find('\1') == std::string_view::npos) return Status::OK();
    int32_t out = 0;
    for (int32_t row = 0, in = 0; row < data_->length; ends[++row] = out) {
      for (; in < ends[row + 1]; ++in) bytes[out++] = bytes[in] == 1 ? static_cast<char>(bytes[++in] - 1) : bytes[in];
    }
    return Status::OK();
  }

  Status ReadLists() {
    const auto& element = data_->type->field(0)->type();
    ARROW_ASSIGN_OR_RAISE(int32_t* ends, AddBuffer<int32_t>(cursors_.size() + 1));
    ends[0] = 0;
    std::vector<const char*> elements;
    for (size_t row = 0; row < cursors_.size(); ++row) {
      if (!TakeNull(row)) {
        const char*& in = cursors_[row];
        for (++in; *in++ != kNullByte; Skip(*element, in)) elements.push_back(in);
      }
      ends[row + 1] = static_cast<int32_t>(elements.size());
    }
    return ColumnDecoder(element, elements).Decode().Value(&data_->child_data.emplace_back());
  }

  Status ReadStructs() {
    const std::string null_fields(data_->type->num_fields(), kNullByte);
    std::vector<const char*> fields(cursors_.size());
    for (size_t row = 0; row < fields.size(); ++row)
      fields[row] = TakeNull(row) ? null_fields.data() : cursors_[row] + 1;
    for (const auto& field : data_->type->fields()) {
      ARROW_ASSIGN_OR_RAISE(data_->child_data.emplace_back(), ColumnDecoder(field->type(), fields).Decode());
    }
    for (size_t row = 0; row < fields.size(); ++row) {
      if (arrow::bit_util::GetBit(data_->buffers[0]->data(), row)) cursors_[row] = fields[row];
    }
    return Status::OK();
  }

  DataPtr data_;
  std::span<const char*> cursors_;
  int64_t nulls_ = 0;
};

}  // namespace

Result<RecordBatchPtr> DecodeRows(const std::shared_ptr<arrow::Schema>& schema, const RowList& rows) {
  std::vector<const char*> cursors(rows.size());
  for (size_t row = 0; row < cursors.size(); ++row) cursors[row] = rows[row].data();
  return DecodeRows(schema, cursors);
}

Result<RecordBatchPtr> DecodeRows(const std::shared_ptr<arrow::Schema>& schema, std::span<const char*> cursors) {
  arrow::ArrayDataVector columns;
  for (const auto& field : schema->fields()) {
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), ColumnDecoder(field->type(), cursors).Decode());
  }
  return arrow::RecordBatch::Make(schema, cursors.size(), std::move(columns));
}

}  // namespace aglet::exec
