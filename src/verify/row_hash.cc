#include "verify/row_hash.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace aglet::verify {
namespace {

uint64_t Mix(uint64_t hash, uint64_t value) { return XXH3_64bits_withSeed(&value, sizeof value, hash); }

// Folds each value into its row's hash.
void Fold(const arrow::Array& values, std::span<uint64_t> hashes) {
  const auto each = [&](const auto& fold) {
    const bool has_nulls = values.null_count() > 0;
    for (int64_t row = 0; row < values.length(); ++row) {
      hashes[row] = has_nulls && values.IsNull(row) ? ~hashes[row] * 3 : fold(row, hashes[row]);
    }
  };
  const auto hashes_of = [](std::span<const std::shared_ptr<arrow::Array>> children) {
    std::vector<uint64_t> folded(children.empty() ? 0 : children[0]->length());
    for (const auto& child : children) Fold(*child, folded);
    return folded;
  };
  if (const auto* bytes = dynamic_cast<const arrow::BinaryArray*>(&values)) {
    each([&](int64_t row, uint64_t hash) {
      const std::string_view value = bytes->GetView(row);
      return XXH3_64bits_withSeed(value.data(), value.size(), hash);
    });
  } else if (const auto* flags = dynamic_cast<const arrow::BooleanArray*>(&values)) {
    each([&](int64_t row, uint64_t hash) { return Mix(hash, flags->Value(row) ? 1 : 0); });
  } else if (const auto* record = dynamic_cast<const arrow::StructArray*>(&values)) {
    const std::vector<uint64_t> fields = hashes_of(record->fields());
    each([&](int64_t row, uint64_t hash) { return Mix(hash, fields.empty() ? 0 : fields[row]); });
  } else if (const auto* list = dynamic_cast<const arrow::ListArray*>(&values)) {
    const std::vector<uint64_t> items = hashes_of({&list->values(), 1});
    const bool ordered = values.type_id() != arrow::Type::MAP;
    each([&](int64_t row, uint64_t hash) {
      uint64_t sum = 0;
      for (const uint64_t item : std::span(items).subspan(list->value_offset(row), list->value_length(row))) {
        sum = ordered ? Mix(sum, item) : sum + item;
      }
      return Mix(hash, sum);
    });
  } else {
    const int64_t width = values.type()->byte_width();
    const auto* data = values.data()->GetValues<uint8_t>(1, values.offset() * width);
    each([&](int64_t row, uint64_t hash) { return XXH3_64bits_withSeed(data + row * width, width, hash); });
  }
}

}  // namespace

std::vector<uint64_t> HashRows(const arrow::RecordBatch& rows, std::span<const int> columns) {
  std::vector<uint64_t> hashes(rows.num_rows(), 1);
  for (const int column : columns) Fold(*rows.column(column), hashes);
  for (uint64_t& hash : hashes) hash |= 1;
  return hashes;
}

}  // namespace aglet::verify
