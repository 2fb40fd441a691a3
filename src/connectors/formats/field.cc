#include "connectors/formats/field.h"

#include <absl/strings/ascii.h>
#include <arrow/array.h>
#include <arrow/type.h>
#include <arrow/util/bit_util.h>

#include <cstring>
#include <utility>

namespace aglet::formats {
namespace {

constexpr size_t kMaxRememberedKeys = 4096;

void Fold(std::string_view name, std::string& out) {
  out = absl::StripAsciiWhitespace(name);
  absl::AsciiStrToLower(&out);
}

// The next batch is likely to be as large as this one.
Result<std::shared_ptr<arrow::Buffer>> Take(arrow::BufferBuilder& builder) {
  const int64_t size = builder.length();
  ARROW_ASSIGN_OR_RAISE(auto buffer, builder.Finish(/*shrink_to_fit=*/builder.capacity() > size + size / 4));
  ARROW_RETURN_NOT_OK(builder.Reserve(size + size / 8));
  return buffer;
}

}  // namespace

FieldNames::FieldNames(const std::vector<Column>& fields) {
  for (int i = 0; std::cmp_less(i, fields.size()); ++i) {
    exact_.emplace(fields[i].name, i);
    Fold(fields[i].name, scratch_);
    if (const auto [entry, added] = folded_.emplace(scratch_, i); !added) entry->second = -1;
  }
}

FieldNames::Match FieldNames::Search(std::string_view key, size_t position) {
  Match match;
  if (const auto found = exact_.find(key); found != exact_.end()) {
    match.field = found->second;
  } else {
    Fold(key, scratch_);
    if (const auto folded = folded_.find(scratch_); folded != folded_.end()) match = {folded->second, false};
  }
  if (position == last_.size() && position < kMaxRememberedKeys) last_.emplace_back();
  if (position < last_.size()) {
    last_[position].key = key;
    last_[position].match = match;
  }
  return match;
}

Field::Field(std::string path, SqlType type)
    : path_(std::move(path)), type_(std::move(type)), arrow_type_(type_.ToArrow()) {
  const bool is_row = type_.kind == TypeKind::kRow;
  for (const Column& child : type_.children)
    children.emplace_back(!is_row ? path_ : path_.empty() ? child.name : path_ + "." + child.name, child.type);
  if (is_row) names = std::make_unique<FieldNames>(type_.children);
  has_offsets_ = arrow::is_base_binary_like(arrow_type_->id()) || (!is_row && !children.empty());
  width_ = has_offsets_ ? 4 : type_.kind == TypeKind::kBoolean ? 1 : std::max(0, arrow_type_->byte_width());
  // If this fails, so does the first value.
  if (has_offsets_) std::ignore = values_.Append(width_, 0);
}

Status Field::AddNull() {
  if (!type_.nullable) return Status::Invalid("column `", path_, "` is NOT NULL, but has no value");
  return Pad();
}

Status Field::Pad() {
  nulls_.push_back(size_);
  if (has_offsets_) return EndRun(StartOf(size_));
  for (Field& child : children) {
    if (!child.skipped) ARROW_RETURN_NOT_OK(child.Pad());
  }
  ++size_;
  return width_ > 0 ? values_.Append(width_, 0) : Status::OK();
}

int32_t Field::StartOf(int64_t index) const {
  int32_t start = 0;
  std::memcpy(&start, values_.data() + index * width_, sizeof(start));
  return start;
}

std::string_view Field::BytesAt(int64_t index) const {
  return {reinterpret_cast<const char*>(bytes_.data()) + StartOf(index),
          static_cast<size_t>(StartOf(index + 1) - StartOf(index))};
}

void Field::Truncate(int64_t size) {
  if (skipped) return;
  size_ = size;
  while (!nulls_.empty() && nulls_.back() >= size) nulls_.pop_back();
  values_.Rewind((size + (has_offsets_ ? 1 : 0)) * width_);
  if (has_offsets_ && children.empty()) bytes_.Rewind(StartOf(size));
  for (Field& child : children) child.Truncate(has_offsets_ ? StartOf(size) : size);
}

Result<std::shared_ptr<arrow::Buffer>> Field::TakeValidity() {
  if (nulls_.empty() || type_.kind == TypeKind::kNull) return nullptr;
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> bits, arrow::AllocateEmptyBitmap(size_));
  arrow::bit_util::SetBitsTo(bits->mutable_data(), 0, size_, true);
  for (const int64_t index : nulls_) arrow::bit_util::ClearBit(bits->mutable_data(), index);
  return bits;
}

Result<std::shared_ptr<arrow::Buffer>> Field::TakeValues() {
  if (type_.kind != TypeKind::kBoolean) return Take(values_);
  ARROW_ASSIGN_OR_RAISE(std::shared_ptr<arrow::Buffer> bits, arrow::AllocateEmptyBitmap(size_));
  uint8_t* out = bits->mutable_data();
  for (int64_t i = 0; i < size_; ++i) out[i / 8] |= values_.data()[i] << (i % 8);
  values_.Rewind(0);
  return bits;
}

Result<std::shared_ptr<arrow::ArrayData>> Field::Finish() {
  arrow::BufferVector buffers;
  ARROW_ASSIGN_OR_RAISE(buffers.emplace_back(), TakeValidity());
  if (width_ > 0) {
    ARROW_ASSIGN_OR_RAISE(buffers.emplace_back(), TakeValues());
  }
  if (has_offsets_) ARROW_RETURN_NOT_OK(values_.Append(width_, 0));
  if (has_offsets_ && children.empty()) {
    ARROW_ASSIGN_OR_RAISE(buffers.emplace_back(), Take(bytes_));
  }
  arrow::ArrayDataVector parts;
  for (Field& child : children) {
    ARROW_ASSIGN_OR_RAISE(parts.emplace_back(), child.Finish());
  }
  if (arrow_type_->id() == arrow::Type::MAP)
    parts = {arrow::ArrayData::Make(arrow_type_->field(0)->type(), parts[0]->length, {nullptr}, parts, 0)};
  const auto null_count = static_cast<int64_t>(nulls_.size());
  nulls_.clear();
  return arrow::ArrayData::Make(arrow_type_, std::exchange(size_, 0), std::move(buffers), std::move(parts), null_count);
}

}  // namespace aglet::formats
