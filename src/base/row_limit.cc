#include "base/row_limit.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

namespace aglet {

Status CheckRowSizes(const arrow::RecordBatch& rows) {
  if (std::cmp_less_equal(arrow::util::TotalBufferSize(rows), kMaxRowBytes)) return Status::OK();
  std::vector<int64_t> sizes(rows.num_columns());
  for (int64_t row = 0; row < rows.num_rows(); ++row) {
    for (int column = 0; column < rows.num_columns(); ++column) {
      ARROW_ASSIGN_OR_RAISE(sizes[column], arrow::util::ReferencedBufferSize(*rows.column(column)->Slice(row, 1)));
    }
    if (std::cmp_less_equal(std::reduce(sizes.begin(), sizes.end()), kMaxRowBytes)) continue;
    return Status::Invalid("a row is larger than the limit of ", kMaxRowBytes >> 20, " MiB; its largest column is `",
                           rows.column_name(std::ranges::max_element(sizes) - sizes.begin()), "`");
  }
  return Status::OK();
}

}  // namespace aglet
