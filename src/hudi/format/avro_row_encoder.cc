#include <arrow/array.h>
#include <arrow/util/bit_util.h>

#include <algorithm>
#include <cstring>

#include "hudi/format/avro_binary.h"
#include "hudi/format/avro_rows.h"

namespace aglet::hudi {
namespace {

// The most that a value takes besides its text, bytes or children: a union's branch, a length and a decimal.
constexpr int64_t kMaxValueOverhead = 1 + kMaxAvroLongBytes + 16;
// Meta columns are ["null", "string"].
constexpr char kMetaValueBranch = 2;

char* PutAvroBytes(char* out, std::string_view bytes) { return PutBytes(PutAvroLong(out, std::ssize(bytes)), bytes); }

char* PutMeta(char* out, std::string_view text) {
  *out = kMetaValueBranch;
  return PutAvroBytes(out + 1, text);
}

// A column with its pointers at hand. Indices do not count the array's own offset.
class Source {
 public:
  Source(const AvroType& type, const arrow::Array& array)
      : kind_(type.kind),
        is_special_(type.sql.kind == TypeKind::kDecimal || type.is_time_micros()),
        value_branch_(static_cast<int8_t>(type.value_branch * 2)),
        null_branch_(static_cast<int8_t>(type.null_branch * 2)),
        validity_(array.null_count() > 0 ? array.null_bitmap_data() : nullptr),
        offset_(array.offset()),
        type_(&type) {
    const auto& buffers = array.data()->buffers;
    if (buffers.size() > 1 && buffers[1]) values_ = buffers[1]->data();
    if (buffers.size() > 2 && buffers[2]) bytes_ = buffers[2]->data_as<char>();
    if (kind_ == AvroKind::kArray) {
      children_.emplace_back(type.children[0], *static_cast<const arrow::ListArray&>(array).values());
    } else if (kind_ == AvroKind::kMap || kind_ == AvroKind::kRecord) {
      const auto& fields = static_cast<const arrow::StructArray&>(
          kind_ == AvroKind::kMap ? *static_cast<const arrow::MapArray&>(array).values() : array);
      for (int i = 0; i < fields.num_fields(); ++i) children_.emplace_back(type.children[i], *fields.field(i));
    }
  }

  // The most that the values from `first` up to `last` can take.
  int64_t Bound(int64_t first, int64_t last) const {
    if (first == last) return 0;
    int64_t bytes = (last - first) * kMaxValueOverhead;
    if (!is_special_ && kind_ >= AvroKind::kBytes && kind_ != AvroKind::kRecord) {
      first = Get<int32_t>(first);
      last = Get<int32_t>(last);
      if (children_.empty()) bytes += last - first;
    }
    for (const Source& child : children_) bytes += child.Bound(first, last);
    return bytes;
  }

  [[gnu::always_inline]] char* Put(char* out, int64_t index) const {
    if (validity_ && !arrow::bit_util::GetBit(validity_, offset_ + index)) {
      *out = null_branch_;
      return out + 1;
    }
    *out = value_branch_;
    out += value_branch_ >= 0;
    if (is_special_) return PutSpecial(out, index);
    switch (kind_) {
      case AvroKind::kInt: return PutAvroLong(out, Get<int32_t>(index));
      case AvroKind::kLong: return PutAvroLong(out, Get<int64_t>(index));
      case AvroKind::kBytes:
      case AvroKind::kString: return PutAvroBytes(out, Text(index));
      default: return PutOther(out, index);
    }
  }

 private:
  template <typename T>
  const T& Get(int64_t index) const {
    return reinterpret_cast<const T*>(values_)[offset_ + index];
  }
  std::string_view Text(int64_t index) const {
    return {bytes_ + Get<int32_t>(index), bytes_ + Get<int32_t>(index + 1)};
  }

  char* PutSpecial(char* out, int64_t index) const {
    if (kind_ == AvroKind::kLong) return PutAvroLong(out, Get<int32_t>(index) * int64_t{1000});
    const uint8_t* decimal = values_ + (offset_ + index) * 16;
    if (kind_ == AvroKind::kFixed) return PutDecimalBytes(out, decimal, type_->size);
    int size = 16;
    while (size > 1 && decimal[size - 1] == (decimal[size - 2] < 0x80 ? 0 : 0xff)) --size;
    return PutDecimalBytes(PutAvroLong(out, size), decimal, size);
  }

  [[gnu::noinline]] char* PutOther(char* out, int64_t index) const {
    switch (kind_) {
      case AvroKind::kBoolean:
        *out = static_cast<char>(arrow::bit_util::GetBit(values_, offset_ + index));
        return out + 1;
      case AvroKind::kFloat: std::memcpy(out, &Get<float>(index), 4); return out + 4;
      case AvroKind::kDouble: std::memcpy(out, &Get<double>(index), 8); return out + 8;
      case AvroKind::kFixed: return PutBytes(out, Text(index));
      case AvroKind::kEnum:
        return PutAvroLong(out, std::ranges::find(type_->symbols, Text(index)) - type_->symbols.begin());
      case AvroKind::kRecord:
        for (const Source& child : children_) out = child.Put(out, index);
        return out;
      default: break;
    }
    const int32_t first = Get<int32_t>(index);
    const int32_t last = Get<int32_t>(index + 1);
    if (last > first) out = PutAvroLong(out, last - first);
    for (int32_t item = first; item < last; ++item) {
      for (const Source& child : children_) out = child.Put(out, item);
    }
    *out = 0;
    return out + 1;
  }

  AvroKind kind_;
  bool is_special_;      // stored otherwise than Arrow holds it
  int8_t value_branch_;  // encoded; negative outside a union
  int8_t null_branch_;
  const uint8_t* validity_;
  const uint8_t* values_ = nullptr;  // or offsets
  const char* bytes_ = nullptr;
  int64_t offset_;
  const AvroType* type_;
  std::vector<Source> children_;
};

std::string EncodeMeta(std::string_view text) {
  std::string encoded(1, kMetaValueBranch);
  AppendAvroBytes(encoded, text);
  return encoded;
}

}  // namespace

void EncodeAvroRows(const StoredRows& rows, int64_t first, int64_t last, const DataFileSpec& spec,
                    SequenceNumbers& numbers, ByteBuffer& buffer) {
  const int64_t count = last - first;
  const std::string instant = EncodeMeta(spec.instant);
  const std::string place = EncodeMeta(spec.partition_path) + EncodeMeta(spec.file_id);
  const bool has_operation = spec.schema->has_operation();
  const arrow::StringArray* times = rows.commit_times.get();
  const arrow::StringArray* kept = rows.sequence_numbers.get();

  int64_t bound = count * (std::ssize(instant) + std::ssize(place) + numbers.max_size() + 3 * kMaxValueOverhead);
  for (const auto& text : {rows.keys, rows.commit_times, rows.sequence_numbers}) {
    if (text) bound += text->value_offset(last) - text->value_offset(first);
  }
  std::vector<Source> columns;
  for (int i = 0; i < rows.data->num_columns(); ++i) {
    bound += columns.emplace_back(spec.schema->avro_type().children[i], *rows.data->column(i)).Bound(first, last);
  }

  char* out = buffer.Reserve(bound);
  for (int64_t row = first; row < last; ++row) {
    char* const datum = out + 4;
    out = times && times->IsValid(row) ? PutMeta(datum, times->GetView(row)) : PutBytes(datum, instant);
    if (kept && kept->IsValid(row)) {
      out = PutMeta(out, kept->GetView(row));
    } else {
      *out = kMetaValueBranch;
      out = numbers.PutNext(PutAvroLong(out + 1, numbers.next_size()));
    }
    out = PutBytes(PutMeta(out, rows.keys->GetView(row)), place);
    if (has_operation) out = PutMeta(out, OperationName(rows.kinds.empty() ? RowKind::kInsert : rows.kinds[row]));
    for (const Source& column : columns) out = column.Put(out, row);
    const int32_t size = SwapBytes(static_cast<int32_t>(out - datum));
    std::memcpy(datum - 4, &size, 4);
  }
  buffer.Commit(out);
}

}  // namespace aglet::hudi
