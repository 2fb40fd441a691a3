#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "sql/vector.h"

namespace aglet::sql {

// Some of the rows of a batch, a bit for each.
class RowSet {
 public:
  RowSet(int64_t rows, bool all);
  // The rows that are not NULL.
  static RowSet Valid(const Vector& vector, int64_t rows);
  // The rows in which a BOOLEAN is `truth`.
  static RowSet Where(const Vector& vector, bool truth, int64_t rows);
  // The BOOLEAN that is NULL in the rows of neither.
  static Result<Vector> ToTruths(const RowSet& trues, const RowSet& falses);

  RowSet& operator&=(const RowSet& other);
  RowSet& operator-=(const RowSet& other);
  // Keeps its n-th row if `ranks` has the row n.
  RowSet Choose(const RowSet& ranks) const;
  int64_t Count() const;

  template <typename Visit>
  void ForEach(Visit visit) const {
    for (size_t i = 0; i < words_.size(); ++i) {
      for (uint64_t word = words_[i]; word != 0; word &= word - 1)
        visit(static_cast<uint32_t>(i * 64 + std::countr_zero(word)));
    }
  }

 private:
  RowSet(const arrow::ArrayData& data, int buffer);

  int64_t rows_;
  std::vector<uint64_t> words_;  // the bits after the last row are clear
};

}  // namespace aglet::sql
