#include "exec/stateful/output.h"

#include <algorithm>

namespace aglet::exec {

void Output::Flush() {
  status_ &= store_.status();
  if (status_.ok() && !kinds_.empty()) {
    if (std::ranges::count(kinds_, RowKind::kInsert) == std::ssize(kinds_)) kinds_.clear();
    auto rows = DecodeRows(schema_, rows_);
    status_ = rows.ok() ? emit_({std::move(rows).ValueUnsafe(), std::move(kinds_)}) : rows.status();
  }
  rows_.Clear();
  kinds_.clear();
}

}  // namespace aglet::exec
