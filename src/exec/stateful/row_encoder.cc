#include <arrow/array/data.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/decimal.h>

#include <numeric>

#include "exec/stateful/encoding.h"
#include "exec/stateful/row_codec.h"

namespace aglet::exec {
namespace {

class ColumnEncoder;
EncodedRows Encode(std::span<const ColumnEncoder> columns, int64_t rows, std::span<const sql::SortKey> order = {});

class ColumnEncoder {
 public:
  explicit ColumnEncoder(std::shared_ptr<arrow::ArrayData> data) : data_(std::move(data)) {
    if (data_->length == 0) return;
    std::vector<ColumnEncoder> children;
    if (is_text()) {
      const std::string_view all(data_->GetValues<char>(2, bounds()[0]), bounds()[data_->length] - bounds()[0]);
      escapes_ = all.find('\0') != std::string_view::npos || all.find('\1') != std::string_view::npos;
    } else if (is_list()) {
      const int64_t elements = bounds()[data_->length] - bounds()[0];
      children.emplace_back(data_->child_data[0]->Slice(bounds()[0], elements));
      inner_ = Encode(children, elements);
    } else if (id() == arrow::Type::STRUCT) {
      for (const auto& field : data_->child_data) children.emplace_back(field->Slice(data_->offset, data_->length));
      inner_ = Encode(children, data_->length);
    }
  }

  // Adds the most that writing each value may touch.
  void AddRoom(std::span<size_t> room) const {
    if (is_text()) {
      const int32_t* ends = bounds();
      for (size_t row = 0; row < room.size(); ++row)
        room[row] += 2 + (size_t{1} + escapes_) * (ends[row + 1] - ends[row]);
    } else if (is_list()) {
      for (size_t row = 0; row < room.size(); ++row) {
        room[row] += 2;
        for (const std::string_view element : Elements(row)) room[row] += 1 + element.size();
      }
    } else if (id() == arrow::Type::STRUCT) {
      for (size_t row = 0; row < room.size(); ++row) room[row] += 1 + inner_[row].size();
    } else {
      const size_t most = id() == arrow::Type::DECIMAL128 ? 17 : 9;
      for (size_t& bytes : room) bytes += most;
    }
  }

  // Writes each value at its row's cursor, and moves that on.
  void Write(std::span<char*> cursors) const {
    switch (id()) {
      case arrow::Type::NA: return ForEach(cursors, [](char* out, size_t) { return &(*out = kNullByte) + 1; });
      case arrow::Type::BOOL:
        return ForEach(cursors, [&](char* out, size_t row) {
          return WriteInteger(out, arrow::bit_util::GetBit(data_->buffers[1]->data(), data_->offset + row));
        });
      case arrow::Type::INT8: return WriteIntegers<int8_t>(cursors);
      case arrow::Type::INT16: return WriteIntegers<int16_t>(cursors);
      case arrow::Type::INT32:
      case arrow::Type::DATE32:
      case arrow::Type::TIME32: return WriteIntegers<int32_t>(cursors);
      case arrow::Type::FLOAT: return WriteFloats<float>(cursors);
      case arrow::Type::DOUBLE: return WriteFloats<double>(cursors);
      case arrow::Type::DECIMAL128:
        return ForEach(cursors, [values = data_->GetValues<arrow::Decimal128>(1)](char* out, size_t row) {
          return WriteWideInteger(out, Int128{values[row].high_bits()} << 64 | values[row].low_bits());
        });
      case arrow::Type::STRING:
      case arrow::Type::BINARY: return WriteTexts(cursors);
      case arrow::Type::LIST:
      case arrow::Type::MAP:
        return ForEach(cursors, [&](char* out, size_t row) {
          *out++ = kValueByte;
          for (const std::string_view element : Elements(row)) out = WriteMarked(out, element);
          *out++ = kNullByte;
          return out;
        });
      case arrow::Type::STRUCT:
        return ForEach(cursors, [&](char* out, size_t row) { return WriteMarked(out, inner_[row]); });
      default: return WriteIntegers<int64_t>(cursors);
    }
  }

 private:
  arrow::Type::type id() const { return data_->type->id(); }
  bool is_text() const { return id() == arrow::Type::STRING || id() == arrow::Type::BINARY; }
  bool is_list() const { return id() == arrow::Type::LIST || id() == arrow::Type::MAP; }
  const int32_t* bounds() const { return data_->GetValues<int32_t>(1); }

  std::span<const std::string_view> Elements(size_t row) const {
    return std::span(inner_.rows).subspan(bounds()[row] - bounds()[0], bounds()[row + 1] - bounds()[row]);
  }

  static char* WriteMarked(char* out, std::string_view bytes) {
    *out++ = kValueByte;
    return std::copy(bytes.begin(), bytes.end(), out);
  }

  template <typename WriteValue>
  void ForEach(std::span<char*> cursors, WriteValue write) const {
    const uint8_t* validity = data_->MayHaveNulls() ? data_->buffers[0]->data() : nullptr;
    const int64_t offset = data_->offset;
    for (size_t row = 0; row < cursors.size(); ++row) {
      if (validity == nullptr || arrow::bit_util::GetBit(validity, offset + row)) {
        cursors[row] = write(cursors[row], row);
      } else {
        *cursors[row]++ = kNullByte;
      }
    }
  }

  template <typename T>
  void WriteIntegers(std::span<char*> cursors) const {
    ForEach(cursors,
            [values = data_->GetValues<T>(1)](char* out, size_t row) { return WriteInteger(out, values[row]); });
  }

  template <typename T>
  void WriteFloats(std::span<char*> cursors) const {
    ForEach(cursors,
            [values = data_->GetValues<T>(1)](char* out, size_t row) { return WriteDouble(out, values[row]); });
  }

  void WriteTexts(std::span<char*> cursors) const {
    ForEach(cursors,
            [escapes = escapes_, ends = bounds(), bytes = data_->GetValues<char>(2, 0)](char* out, size_t row) {
              const std::string_view text(bytes + ends[row], ends[row + 1] - ends[row]);
              if (escapes) return WriteText(out, text);
              out = WriteMarked(out, text);
              *out++ = kNullByte;
              return out;
            });
  }

  std::shared_ptr<arrow::ArrayData> data_;
  bool escapes_ = false;
  EncodedRows inner_;  // the elements of all lists, or each struct's fields
};

EncodedRows Encode(std::span<const ColumnEncoder> columns, int64_t rows, std::span<const sql::SortKey> order) {
  if (rows == 0) return {};
  // Each row is given the most room that it could need, which saves measuring its numbers.
  std::vector<size_t> room(rows);
  for (const ColumnEncoder& column : columns) column.AddRoom(room);
  EncodedRows result{std::make_unique_for_overwrite<char[]>(std::reduce(room.begin(), room.end()))};
  std::vector<char*> cursors(rows, result.bytes.get());
  for (int64_t row = 1; row < rows; ++row) cursors[row] = cursors[row - 1] + room[row - 1];

  for (size_t i = 0; i < columns.size(); ++i) {
    const std::vector<char*> starts = order.empty() ? std::vector<char*>() : cursors;
    columns[i].Write(cursors);
    for (size_t row = 0; row < starts.size(); ++row) {
      if (*starts[row] == kNullByte ? !order[i].nulls_first : order[i].descending) Invert(starts[row], cursors[row]);
    }
  }

  result.rows.reserve(rows);
  const char* start = result.bytes.get();
  for (int64_t row = 0; row < rows; start += room[row++]) result.rows.emplace_back(start, cursors[row]);
  return result;
}

EncodedRows EncodeChosen(const arrow::RecordBatch& batch, std::span<const int> columns,
                         std::span<const sql::SortKey> order = {}) {
  std::vector<ColumnEncoder> encoders;
  for (const int column : columns) encoders.emplace_back(batch.column_data(column));
  return Encode(encoders, batch.num_rows(), order);
}

}  // namespace

EncodedRows EncodeRows(const arrow::RecordBatch& batch) {
  std::vector<int> all(batch.num_columns());
  std::iota(all.begin(), all.end(), 0);
  return EncodeColumns(batch, all);
}

EncodedRows EncodeColumns(const arrow::RecordBatch& batch, std::span<const int> columns) {
  return EncodeChosen(batch, columns);
}

EncodedRows EncodeOrder(const arrow::RecordBatch& batch, std::span<const sql::SortKey> order) {
  std::vector<int> columns;
  for (const sql::SortKey& key : order) columns.push_back(key.column);
  return EncodeChosen(batch, columns, order);
}

}  // namespace aglet::exec
