#include "sql/row_set.h"

#include <arrow/array/data.h>
#include <arrow/buffer.h>
#include <arrow/util/bitmap_ops.h>

namespace aglet::sql {

RowSet::RowSet(int64_t rows, bool all) : rows_(rows), words_((rows + 63) / 64, all ? UINT64_MAX : 0) {
  if (rows % 64 != 0) words_.back() >>= 64 - rows % 64;
}

RowSet::RowSet(const arrow::ArrayData& data, int buffer) : RowSet(data.length, false) {
  arrow::internal::CopyBitmap(data.buffers[buffer]->data(), data.offset, rows_,
                              reinterpret_cast<uint8_t*>(words_.data()), 0);
}

RowSet RowSet::Valid(const Vector& vector, int64_t rows) {
  if (!vector.array || vector.array->type->id() == arrow::Type::NA) return {rows, !vector.constant.is_null()};
  return vector.array->MayHaveNulls() ? RowSet(*vector.array, 0) : RowSet(rows, true);
}

RowSet RowSet::Where(const Vector& vector, bool truth, int64_t rows) {
  if (!vector.array) return {rows, !vector.constant.is_null() && (vector.constant.integer() != 0) == truth};
  RowSet found = Valid(vector, rows);
  const RowSet set(*vector.array, 1);
  truth ? found &= set : found -= set;
  return found;
}

Result<Vector> RowSet::ToTruths(const RowSet& trues, const RowSet& falses) {
  std::vector<uint64_t> known = trues.words_;
  for (size_t i = 0; i < known.size(); ++i) known[i] |= falses.words_[i];
  const int64_t nulls = trues.rows_ - trues.Count() - falses.Count();
  const auto validity = nulls == 0 ? nullptr : arrow::Buffer::FromVector(std::move(known));
  return Vector{arrow::ArrayData::Make(arrow::boolean(), trues.rows_,
                                       {validity, arrow::Buffer::FromVector(trues.words_)}, nulls)};
}

RowSet& RowSet::operator&=(const RowSet& other) {
  for (size_t i = 0; i < words_.size(); ++i) words_[i] &= other.words_[i];
  return *this;
}

RowSet& RowSet::operator-=(const RowSet& other) {
  for (size_t i = 0; i < words_.size(); ++i) words_[i] &= ~other.words_[i];
  return *this;
}

RowSet RowSet::Choose(const RowSet& ranks) const {
  RowSet chosen(rows_, false);
  size_t rank = 0;
  ForEach([&](uint32_t row) {
    chosen.words_[row / 64] |= (ranks.words_[rank / 64] >> (rank % 64) & 1) << (row % 64);
    ++rank;
  });
  return chosen;
}

int64_t RowSet::Count() const {
  return arrow::internal::CountSetBits(reinterpret_cast<const uint8_t*>(words_.data()), 0, rows_);
}

}  // namespace aglet::sql
