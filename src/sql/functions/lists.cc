#include "sql/functions/lists.h"

#include <arrow/array/data.h>
#include <arrow/buffer_builder.h>

#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

Result<Lists> SingleItems(const Call& call, size_t argument) {
  const Vector& vector = call.arguments[argument];
  Lists lists{.mask = vector.array ? -1 : 0};
  ARROW_ASSIGN_OR_RAISE(lists.items.array, ToArrayData(vector, call.TypeOf(argument), 1));
  return lists;
}

Result<ArrayDataPtr> PickFrom(std::span<const Lists> sources, Vector Lists::* column, std::span<const RowRef> refs) {
  std::vector<ArrayDataPtr> arrays;
  for (const Lists& source : sources) arrays.push_back((source.*column).array);
  return Pick(arrays, refs);
}

}  // namespace

Result<Lists> Lists::Of(const Call& call, size_t argument) {
  ARROW_ASSIGN_OR_RAISE(Lists lists, SingleItems(call, argument));
  lists.data = lists.items.array;
  lists.offsets = lists.data->GetValues<int32_t>(1);
  const ArrayDataPtr& child = lists.data->child_data[0];
  lists.items.array = child;
  if (IsMap(call.TypeOf(argument))) {
    lists.items.array = child->child_data[0]->Slice(child->offset, child->length);
    lists.values.array = child->child_data[1]->Slice(child->offset, child->length);
  }
  return lists;
}

Result<std::vector<Lists>> ListsOf(const Call& call, size_t count, size_t first_item) {
  std::vector<Lists> all;
  for (size_t i = 0; i < count; ++i) {
    ARROW_ASSIGN_OR_RAISE(all.emplace_back(), i < first_item ? Lists::Of(call, i) : SingleItems(call, i));
  }
  return all;
}

Result<Vector> MakeLists(const Call& call, std::span<const Lists> sources, const ChooseItems& choose) {
  constexpr size_t kMaxItems = 1 << 28;
  std::vector<RowRef> refs;
  std::vector<int32_t> offsets = {0};
  arrow::TypedBufferBuilder<bool> validity;
  for (int64_t row = 0; row < call.rows; ++row) {
    ARROW_ASSIGN_OR_RAISE(const bool valid, choose(row, refs));
    if (refs.size() > kMaxItems) return Status::Invalid("the arrays of one batch of rows have too many items");
    if (!valid) refs.resize(offsets.back());
    offsets.push_back(static_cast<int32_t>(refs.size()));
    ARROW_RETURN_NOT_OK(validity.Append(valid));
  }
  const auto type = call.type.ToArrow();
  ARROW_ASSIGN_OR_RAISE(ArrayDataPtr items, PickFrom(sources, &Lists::items, refs));
  if (sources[0].values.array) {
    if (IsMap(call.type) && items->GetNullCount() > 0) return Status::Invalid("a map's key cannot be NULL");
    ARROW_ASSIGN_OR_RAISE(const ArrayDataPtr values, PickFrom(sources, &Lists::values, refs));
    items = arrow::ArrayData::Make(type->field(0)->type(), std::ssize(refs), {nullptr}, {items, values}, 0);
  }
  ARROW_ASSIGN_OR_RAISE(const auto bitmap, validity.Finish());
  return Vector{
      arrow::ArrayData::Make(type, call.rows, {bitmap, arrow::Buffer::FromVector(std::move(offsets))}, {items})};
}

Result<Vector> PickItems(const Call& call, const Vector& items, const ChooseItem& choose) {
  std::vector<RowRef> refs(call.rows);
  for (int64_t row = 0; row < call.rows; ++row) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<uint32_t> item, choose(row));
    refs[row] = {item ? 0U : 1U, item.value_or(0)};
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayDataPtr null, ToArrayData({}, call.type, 1));
  ARROW_ASSIGN_OR_RAISE(ArrayDataPtr picked, Pick(std::array{items.array, null}, refs));
  return Vector{std::move(picked)};
}

}  // namespace aglet::sql
