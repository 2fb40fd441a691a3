// The functions whose names start with ARRAY_. For those that compare items, NULL equals NULL.
#include <absl/container/flat_hash_set.h>
#include <arrow/array/data.h>

#include <algorithm>
#include <deque>

#include "base/compare.h"
#include "sql/compare_vectors.h"
#include "sql/functions/function.h"
#include "sql/functions/lists.h"

namespace aglet::sql {
namespace {

using Items = std::vector<RowRef>;
using std::string_view;

const SqlType& ElementOf(const Call& call) { return ItemType(call.TypeOf(0), 0); }

// Gives an array and an item the same type of item.
Result<SqlType> WithItem(const Binding& call) {
  const std::optional<SqlType> element = CommonType(ItemType(call.TypeOf(0), 0), call.TypeOf(1));
  if (!element) return Status::Invalid(call.TypeOf(0).ToString(), " cannot hold ", call.TypeOf(1).ToString());
  ARROW_RETURN_NOT_OK(call.Convert(0, ArrayOf(*element)) & call.Convert(1, *element));
  return call.TypeOf(0);
}

template <TypeKind kKind>
Result<SqlType> SearchType(const Binding& call) {
  ARROW_RETURN_NOT_OK(WithItem(call));
  return SqlType{.kind = kKind, .nullable = call.TypeOf(0).nullable};
}

// From 1, or 0. Asking where NULL is gives NULL, but asking whether it is there does not.
Result<Vector> Search(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const Lists array, Lists::Of(call, 0));
  Identities items(array.items, ElementOf(call));
  Identities wanted(call.arguments[1], call.TypeOf(1));
  const bool whether = call.type.kind == TypeKind::kBoolean;
  Output out(call);
  out.TakeNullsOf(Input(call.arguments[0]));
  if (!whether) out.TakeNullsOf(Input(call.arguments[1]));
  for (int64_t row = 0; row < call.rows; ++row) {
    const auto range = array.Items(row);
    const auto found = std::ranges::find(range, wanted.At(row), [&](uint32_t item) { return items.At(item); });
    out.Put(row, found == range.end() ? 0 : whether ? 1 : found - range.begin() + 1);
  }
  return out.Finish();
}

// The items of all sources, or with `kDistinct` the first of each.
template <bool kDistinct>
Result<Vector> Join(const Call& call, std::span<const Lists> sources) {
  std::deque<Identities> identities;
  for (const Lists& source : sources) identities.emplace_back(source.items, ElementOf(call));
  absl::flat_hash_set<std::optional<std::string>> seen;
  return MakeLists(call, sources, [&](int64_t row, Items& items) {
    seen.clear();
    for (uint32_t i = 0; i < sources.size(); ++i) {
      if (sources[i].IsNull(row)) return false;
      for (const uint32_t item : sources[i].Items(row)) {
        if (!kDistinct || seen.insert(std::optional<std::string>(identities[i].At(item))).second)
          items.push_back({i, item});
      }
    }
    return true;
  });
}

template <bool kDistinct>
Result<Vector> Concatenate(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<Lists> arrays, ListsOf(call, call.arguments.size()));
  return Join<kDistinct>(call, arrays);
}

template <bool kAtStart>
Result<Vector> AddItem(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(std::vector<Lists> sources, ListsOf(call, 2, 1));
  if (kAtStart) std::swap(sources[0], sources[1]);
  return Join<false>(call, sources);
}

enum class Sifting { kRemove, kExcept, kIntersect };

// kExcept takes away one item for each of the second array's. kIntersect gives each common item once.
template <Sifting kSifting>
Result<Vector> Sift(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<Lists> sources, ListsOf(call, 2, kSifting == Sifting::kRemove ? 1 : 2));
  Identities left(sources[0].items, ElementOf(call));
  Identities right(sources[1].items, ElementOf(call));
  absl::flat_hash_map<std::optional<std::string>, int64_t> counts;
  return MakeLists(call, {sources.data(), 1}, [&](int64_t row, Items& items) {
    counts.clear();
    for (const uint32_t item : sources[1].Items(row)) ++counts[std::optional<std::string>(right.At(item))];
    for (const uint32_t item : sources[0].Items(row)) {
      int64_t& count = counts[std::optional<std::string>(left.At(item))];
      if ((count > 0) == (kSifting == Sifting::kIntersect)) items.push_back({0, item});
      if (kSifting != Sifting::kRemove) count = kSifting == Sifting::kExcept ? count - 1 : 0;
    }
    return !sources[0].IsNull(row) && !sources[1].IsNull(row);
  });
}

// Lets `arrange` change the items of each row's array. A NULL argument makes the row NULL.
template <typename Arrange>
Result<Vector> Rearrange(const Call& call, Arrange arrange) {
  ARROW_ASSIGN_OR_RAISE(const Lists array, Lists::Of(call, 0));
  const std::deque<Input> inputs(call.arguments.begin(), call.arguments.end());
  std::vector<uint32_t> order;
  return MakeLists(call, {&array, 1}, [&](int64_t row, Items& items) {
    if (std::ranges::any_of(inputs, [&](const Input& input) { return input.IsNull(row); })) return false;
    order.clear();
    std::ranges::copy(array.Items(row), std::back_inserter(order));
    arrange(*array.items.array, order, [&](size_t argument) { return inputs[argument].Get<int64_t>(row); });
    for (const uint32_t item : order) items.push_back({0, item});
    return true;
  });
}

Result<Vector> Reverse(const Call& call) {
  return Rearrange(call, [](const arrow::ArrayData& /*items*/, std::vector<uint32_t>& order, auto /*argument*/) {
    std::ranges::reverse(order);
  });
}

// Both ends are included, and count from the end if negative.
Result<Vector> Slice(const Call& call) {
  return Rearrange(call, [](const arrow::ArrayData& /*items*/, std::vector<uint32_t>& order, auto argument) {
    const auto place = [&](int64_t given) {
      return std::max<int64_t>(given < 0 ? given + std::ssize(order) + 1 : given, 1);
    };
    const int64_t first = place(argument(1));
    order.resize(std::min(place(argument(2)), std::ssize(order)));
    order.erase(order.begin(), order.begin() + std::min(first - 1, std::ssize(order)));
  });
}

Result<SqlType> OrderedType(const Binding& call) {
  const SqlType& element = ItemType(call.TypeOf(0), 0);
  if (IsNested(element) || element.kind == TypeKind::kNull)
    return Status::Invalid("values of ", element.ToString(), " have no order");
  return call.TypeOf(0);
}

Result<SqlType> OrderedElementType(const Binding& call) {
  ARROW_RETURN_NOT_OK(OrderedType(call));
  return ItemType(call.TypeOf(0), 0);
}

// NULLs come first in ascending order and last in descending, unless a third argument says.
Result<Vector> Sort(const Call& call) {
  const ValueComparator compare = ComparatorFor(*ElementOf(call).ToArrow());
  return Rearrange(call, [&](const arrow::ArrayData& items, std::vector<uint32_t>& order, auto argument) {
    const bool ascending = argument(1) != 0;
    const bool nulls_first = argument(call.arguments.size() - 1) != 0;
    std::ranges::stable_sort(order, [&](uint32_t left, uint32_t right) {
      if (items.IsNull(left) || items.IsNull(right))
        return items.IsNull(left) != items.IsNull(right) && items.IsNull(left) == nulls_first;
      return std::is_lt(ascending ? compare(items, left, items, right) : compare(items, right, items, left));
    });
  });
}

template <bool kGreatest>
Result<Vector> Extreme(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const Lists array, Lists::Of(call, 0));
  const arrow::ArrayData& items = *array.items.array;
  const ValueComparator compare = ComparatorFor(*items.type);
  return PickItems(call, array.items, [&](int64_t row) {
    std::optional<uint32_t> best;
    for (const uint32_t item : array.Items(row)) {
      if (!items.IsNull(item) && (!best || std::is_gt(compare(items, item, items, *best)) == kGreatest)) best = item;
    }
    return array.IsNull(row) ? std::nullopt : best;
  });
}

Result<SqlType> JoinedType(const Binding& call) {
  if (!IsText(ItemType(call.TypeOf(0), 0)))
    return Status::Invalid("ARRAY_JOIN takes an array of text, but is given ", call.TypeOf(0).ToString());
  return kString;
}

// NULL items are left out, unless a third argument stands for them.
Result<Vector> JoinText(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const Lists array, Lists::Of(call, 0));
  const std::deque<Input> inputs(call.arguments.begin(), call.arguments.end());
  const Input items(array.items);
  Output out(call);
  for (const Input& input : inputs) out.TakeNullsOf(input);
  for (int64_t row = 0; row < call.rows; ++row) {
    if (out.IsNull(row)) continue;
    string_view separator;
    for (const uint32_t item : array.Items(row)) {
      if ((items.IsNull(item) && inputs.size() == 2) || out.text().size() > Output::kMaxTextBytes) continue;
      out.text() += std::exchange(separator, inputs[1].Get<string_view>(row));
      out.text() += items.IsNull(item) ? inputs[2].Get<string_view>(row) : items.Get<string_view>(item);
    }
    if (!out.EndText(row)) break;
  }
  return out.Finish();
}

constexpr Function kFunctions[] = {
    {"ARRAY_CONTAINS(array, any) NOT NULL", SearchType<TypeKind::kBoolean>, Search},
    {"ARRAY_POSITION(array, any)", SearchType<TypeKind::kInt>, Search},
    {"ARRAY_APPEND(array, any) NOT NULL", WithItem, AddItem<false>},
    {"ARRAY_PREPEND(array, any) NOT NULL", WithItem, AddItem<true>},
    {"ARRAY_REMOVE(array, any) NOT NULL", WithItem, Sift<Sifting::kRemove>},
    {"ARRAY_DISTINCT(array)", Concatenate<true>},
    {"ARRAY_CONCAT(array...)", Common, Concatenate<false>},
    {"ARRAY_UNION(array, array)", Common, Concatenate<true>},
    {"ARRAY_EXCEPT(array, array)", Common, Sift<Sifting::kExcept>},
    {"ARRAY_INTERSECT(array, array)", Common, Sift<Sifting::kIntersect>},
    {"ARRAY_REVERSE(array)", Reverse},
    {"ARRAY_SLICE(array, integer, integer = 2147483647)", Slice},
    {"ARRAY_SORT(array, boolean = TRUE)", OrderedType, Sort},
    {"ARRAY_SORT(array, boolean, boolean)", OrderedType, Sort},
    {"ARRAY_MAX(array) NULL", OrderedElementType, Extreme<true>},
    {"ARRAY_MIN(array) NULL", OrderedElementType, Extreme<false>},
    {"ARRAY_JOIN(array, text)", JoinedType, JoinText},
    {"ARRAY_JOIN(array, text, text)", JoinedType, JoinText},
};

}  // namespace

std::span<const Function> ArrayFunctions() { return kFunctions; }

}  // namespace aglet::sql
