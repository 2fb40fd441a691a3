#include <arrow/array.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>
#include <arrow/util/decimal.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "hudi/format/avro_binary.h"
#include "hudi/format/avro_rows.h"

namespace aglet::hudi {
namespace {

// Datums are decoded a column at a time, this many at once: they stay in the cache, each loop has one type, and the
// processor overlaps their varints.
constexpr size_t kStepDatums = 64;

}  // namespace

// Decodes one field from each of several datums, or only steps over it.
class AvroRowDecoder::Field {
 public:
  Field(const AvroType& type, bool wanted) : type_(&type), wanted_(wanted) {
    for (const AvroType& child : type.children) children_.emplace_back(child, wanted);
  }

  bool wanted() const { return wanted_; }
  const std::string& name() const { return type_->name; }

  void Read(std::span<AvroInput> inputs) {
    if (wanted_) {
      ReadValues<true>(inputs);
      length_ += std::ssize(inputs);
    } else {
      ReadValues<false>(inputs);
    }
  }

  Result<std::shared_ptr<arrow::ArrayData>> Finish() {
    const int64_t length = std::exchange(length_, 0);
    const int64_t null_count = std::ssize(nulls_);
    arrow::BufferVector buffers(1);
    if (null_count > 0) {
      ARROW_ASSIGN_OR_RAISE(buffers[0], arrow::AllocateBitmap(length));
      std::memset(buffers[0]->mutable_data(), 0xff, buffers[0]->size());
      for (const int64_t row : nulls_) arrow::bit_util::ClearBit(buffers[0]->mutable_data(), row);
      nulls_.clear();
    }
    if (has_offsets()) values_.AppendRaw(next_offset());
    if (bytes_.size() > INT32_MAX) return Status::CapacityError("column `", name(), "` has values that are too large");
    if (type_->kind == AvroKind::kBoolean) {
      ARROW_ASSIGN_OR_RAISE(buffers.emplace_back(), arrow::AllocateEmptyBitmap(length));
      for (int64_t i = 0; i < length; ++i)
        arrow::bit_util::SetBitTo(buffers[1]->mutable_data(), i, values_.data()[i] != 0);
      values_.Clear();
    } else if (type_->kind != AvroKind::kRecord) {
      buffers.push_back(values_.Release());
    }
    if (has_offsets() && children_.empty()) buffers.push_back(bytes_.Release());

    arrow::ArrayDataVector children;
    for (Field& child : children_) {
      ARROW_ASSIGN_OR_RAISE(children.emplace_back(), child.Finish());
    }
    auto type = type_->sql.ToArrow();
    if (type_->kind == AvroKind::kMap) {
      children = {arrow::ArrayData::Make(type->field(0)->type(), children[0]->length, {nullptr}, children, 0)};
    }
    return arrow::ArrayData::Make(std::move(type), length, std::move(buffers), std::move(children), null_count);
  }

 private:
  bool is_decimal() const { return type_->sql.kind == TypeKind::kDecimal; }
  bool has_offsets() const {
    return type_->kind >= AvroKind::kBytes && type_->kind != AvroKind::kRecord && !is_decimal();
  }
  int32_t next_offset() const { return static_cast<int32_t>(children_.empty() ? bytes_.size() : children_[0].length_); }

  // Calls `value(input)` or `null()` for each input.
  template <bool kKeep, typename OnValue, typename OnNull>
  [[gnu::always_inline]] void ForEach(std::span<AvroInput> inputs, OnValue value, OnNull null) {
    const int value_branch = type_->value_branch * 2;
    const int null_branch = type_->null_branch * 2;
    for (AvroInput& stored : inputs) {
      AvroInput input = stored;
      const int branch = value_branch < 0 ? value_branch : input.ReadByte();
      if (branch == value_branch) [[likely]] {
        value(input);
      } else {
        if (branch != null_branch) input.Fail();
        if (kKeep) nulls_.push_back(length_ + (&stored - inputs.data()));
        null();
      }
      stored = input;
    }
  }

  template <bool kKeep, typename ReadOne>
  void ReadFixedWidth(std::span<AvroInput> inputs, ReadOne read) {
    if constexpr (kKeep) {
      using Value = decltype(read(inputs[0]));
      auto* out = reinterpret_cast<Value*>(values_.Reserve(inputs.size() * sizeof(Value)));
      ForEach<true>(inputs, [&](AvroInput& input) { *out++ = read(input); }, [&] { *out++ = {}; });
      values_.Commit(reinterpret_cast<char*>(out));
    } else {
      ForEach<false>(inputs, read, [] {});
    }
  }

  template <bool kKeep, typename ReadOne>
  void ReadText(std::span<AvroInput> inputs, ReadOne read) {
    if constexpr (kKeep) {
      const auto append = [&](std::string_view text) {
        values_.AppendRaw(static_cast<int32_t>(bytes_.size()));
        bytes_.Commit(PutBytes(bytes_.Reserve(std::ssize(text)), text));
      };
      ForEach<true>(inputs, [&](AvroInput& input) { append(read(input)); }, [&] { append({}); });
    } else {
      ForEach<false>(inputs, read, [] {});
    }
  }

  std::string_view ReadBytesOrFixed(AvroInput& input) const {
    return type_->kind == AvroKind::kFixed ? input.ReadFixed(type_->size) : input.ReadBytes();
  }

  arrow::Decimal128 ReadDecimal(AvroInput& input) const {
    const std::string_view bytes = ReadBytesOrFixed(input);
    if (bytes.empty() || bytes.size() > 16) {
      input.Fail();
      return {};
    }
    uint8_t little_endian[16];
    std::memset(little_endian, static_cast<int8_t>(bytes[0]) < 0 ? 0xff : 0, 16);
    std::ranges::reverse_copy(bytes, little_endian);
    return arrow::Decimal128(little_endian);
  }

  std::string_view ReadSymbol(AvroInput& input) const {
    const auto index = static_cast<uint64_t>(input.ReadLong());
    if (index < type_->symbols.size()) return type_->symbols[index];
    input.Fail();
    return {};
  }

  void ReadNested(AvroInput& input) {
    if (wanted_ && has_offsets()) values_.AppendRaw(next_offset());
    const auto read_children = [&] {
      for (Field& child : children_) child.Read({&input, 1});
    };
    if (type_->kind == AvroKind::kRecord) return read_children();
    while (int64_t count = input.ReadItemCount()) {
      for (; count > 0 && input.ok(); --count) read_children();
    }
  }

  // A null row still takes a slot in each of its fields.
  void AppendFiller() {
    if (type_->kind == AvroKind::kRecord) {
      for (Field& child : children_) {
        child.AppendFiller();
        child.nulls_.push_back(child.length_++);
      }
    } else if (has_offsets()) {
      values_.AppendRaw(next_offset());
    } else {
      const int width = std::max(1, type_->sql.ToArrow()->byte_width());
      values_.Commit(std::fill_n(values_.Reserve(width), width, 0));
    }
  }

  template <bool kKeep>
  void ReadValues(std::span<AvroInput> inputs) {
    if (is_decimal()) return ReadFixedWidth<kKeep>(inputs, [&](AvroInput& input) { return ReadDecimal(input); });
    switch (type_->kind) {
      case AvroKind::kBoolean: return ReadFixedWidth<kKeep>(inputs, [](AvroInput& input) { return input.ReadByte(); });
      case AvroKind::kFloat: return ReadFixedWidth<kKeep>(inputs, [](AvroInput& input) { return input.ReadFloat(); });
      case AvroKind::kDouble: return ReadFixedWidth<kKeep>(inputs, [](AvroInput& input) { return input.ReadDouble(); });
      case AvroKind::kLong:
        if (!type_->is_time_micros())
          return ReadFixedWidth<kKeep>(inputs, [](AvroInput& input) { return input.ReadLong(); });
        [[fallthrough]];
      case AvroKind::kInt:
        return ReadFixedWidth<kKeep>(inputs, [micros = type_->is_time_micros()](AvroInput& input) {
          const int64_t value = micros ? input.ReadLong() / 1000 : input.ReadLong();
          if (!std::in_range<int32_t>(value)) input.Fail();
          return static_cast<int32_t>(value);
        });
      case AvroKind::kBytes:
      case AvroKind::kString:
      case AvroKind::kFixed: return ReadText<kKeep>(inputs, [&](AvroInput& input) { return ReadBytesOrFixed(input); });
      case AvroKind::kEnum: return ReadText<kKeep>(inputs, [&](AvroInput& input) { return ReadSymbol(input); });
      default:
        return ForEach<kKeep>(
            inputs, [&](AvroInput& input) { ReadNested(input); },
            [&] {
              if (kKeep) AppendFiller();
            });
    }
  }

  const AvroType* type_;
  bool wanted_;
  int64_t length_ = 0;
  std::vector<int64_t> nulls_;
  ByteBuffer values_;  // or offsets; a byte for each boolean
  ByteBuffer bytes_;
  std::vector<Field> children_;
};

AvroRowDecoder::AvroRowDecoder(const AvroType& record, const arrow::Schema& wanted) : record_(record) {
  for (const AvroType& field : record_.children)
    fields_.emplace_back(field, !wanted.GetAllFieldIndices(field.name).empty());
  while (!fields_.empty() && !fields_.back().wanted()) fields_.pop_back();
}

AvroRowDecoder::~AvroRowDecoder() = default;

Status AvroRowDecoder::Add(std::span<const std::string_view> datums) {
  const bool reads_to_end = fields_.size() == record_.children.size();
  std::vector<AvroInput> inputs;
  for (size_t first = 0; first < datums.size(); first += kStepDatums) {
    inputs.clear();
    for (const std::string_view datum : datums.subspan(first, std::min(kStepDatums, datums.size() - first)))
      inputs.emplace_back(datum);
    for (Field& field : fields_) field.Read(inputs);
    for (const AvroInput& input : inputs) {
      if (!input.ok() || (reads_to_end && input.remaining() > 0))
        return Status::IOError("a record does not fit its schema");
    }
  }
  rows_ += std::ssize(datums);
  return Status::OK();
}

Result<RecordBatchPtr> AvroRowDecoder::Finish() {
  arrow::FieldVector fields;
  arrow::ArrayDataVector columns;
  for (Field& field : fields_) {
    if (!field.wanted()) continue;
    ARROW_ASSIGN_OR_RAISE(columns.emplace_back(), field.Finish());
    fields.push_back(arrow::field(field.name(), columns.back()->type));
  }
  return arrow::RecordBatch::Make(arrow::schema(std::move(fields)), std::exchange(rows_, 0), std::move(columns));
}

}  // namespace aglet::hudi
