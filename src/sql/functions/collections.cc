// Making rows, arrays and maps, and taking them apart.
#include <arrow/array.h>
#include <fmt/format.h>

#include <algorithm>
#include <deque>

#include "sql/compare_vectors.h"
#include "sql/functions/function.h"
#include "sql/functions/lists.h"

namespace aglet::sql {
namespace {

using MaybeItem = std::optional<uint32_t>;

Vector ConstantItems(const Call& call) {
  std::vector<Value> items;
  for (const Vector& argument : call.arguments) items.push_back(argument.constant);
  return {.constant = {std::move(items)}};
}

Result<SqlType> RowType(const Binding& call) {
  SqlType type{.kind = TypeKind::kRow, .nullable = false};
  for (const Expression& field : call.operands)
    type.children.push_back({fmt::format("EXPR${}", type.children.size()), field.type});
  return type;
}

Result<Vector> MakeRows(const Call& call) {
  if (call.once) return ConstantItems(call);
  arrow::ArrayDataVector fields;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(fields.emplace_back(), ToArrayData(call.arguments[i], call.TypeOf(i), call.rows));
  }
  return Vector{arrow::ArrayData::Make(call.type.ToArrow(), call.rows, {nullptr}, std::move(fields), 0)};
}

Result<SqlType> FieldType(const Binding& call) {
  const SqlType& row = call.TypeOf(0);
  const std::string& name = call.ConstantAt(1)->bytes();
  if (const auto index = FindColumn(row.children, name))
    return Nullable(ItemType(row, *index), row.nullable || ItemType(row, *index).nullable);
  std::vector<std::string_view> names;
  names.reserve(row.children.size());
  for (const Column& field : row.children) names.push_back(field.name);
  return Status::Invalid("there is no field `", name, "`", Suggestion(name, names));
}

Result<Vector> FieldOf(const ArrayDataPtr& rows, int index) {
  ARROW_ASSIGN_OR_RAISE(const auto field, arrow::StructArray(rows).GetFlattenedField(index));
  return Vector{field->data()};
}

Result<Vector> Field(const Call& call) {
  const int index = *FindColumn(call.TypeOf(0).children, call.Keyword(1));
  const Vector& row = call.arguments[0];
  if (row.array) return FieldOf(row.array, index);
  return row.constant.is_null() ? Vector{} : Vector{.constant = row.constant.items()[index]};
}

Result<SqlType> ArrayType(const Binding& call) {
  ARROW_ASSIGN_OR_RAISE(SqlType element, call.Unify());
  return Nullable(ArrayOf(std::move(element)), false);
}

Result<Vector> MakeArrays(const Call& call) {
  if (call.once) return ConstantItems(call);
  ARROW_ASSIGN_OR_RAISE(const std::vector<Lists> sources, ListsOf(call, call.arguments.size(), 0));
  return MakeLists(call, sources, [&](int64_t row, std::vector<RowRef>& items) {
    for (uint32_t i = 0; i < sources.size(); ++i) items.push_back({i, sources[i].Begin(row)});
    return true;
  });
}

Result<SqlType> MapType(const Binding& call) {
  if (call.operands.size() % 2 != 0) return Status::Invalid("MAP takes a value after each key");
  ARROW_ASSIGN_OR_RAISE(SqlType key, call.Unify(0, 2));
  ARROW_ASSIGN_OR_RAISE(SqlType value, call.Unify(1, 2));
  for (size_t i = 0; i < call.operands.size(); i += 2) {
    if (call.operands[i].kind == Expression::Kind::kConstant && call.operands[i].value.is_null())
      return Status::Invalid("a map's key cannot be NULL");
  }
  return Nullable(MapOf(std::move(key), std::move(value)), false);
}

// The entries of all the sources. As in Java's maps, the last value of a repeated key wins.
Result<Vector> MergeEntries(const Call& call, std::span<const Lists> sources) {
  std::deque<Identities> keys;
  for (const Lists& source : sources) keys.emplace_back(source.items, ItemType(call.type, 0));
  absl::flat_hash_map<std::string, size_t> places;
  return MakeLists(call, sources, [&](int64_t row, std::vector<RowRef>& entries) -> Result<bool> {
    places.clear();
    for (uint32_t i = 0; i < sources.size(); ++i) {
      if (sources[i].IsNull(row)) return false;
      for (const uint32_t item : sources[i].Items(row)) {
        const std::optional<std::string_view> key = keys[i].At(item);
        if (!key) return Status::Invalid("a map's key cannot be NULL");
        const auto [place, added] = places.try_emplace(*key, entries.size());
        (added ? entries.emplace_back() : entries[place->second]) = {i, item};
      }
    }
    return true;
  });
}

Result<Vector> MakeConstantMap(const Call& call) {
  std::vector<Value> items;
  absl::flat_hash_map<std::string, size_t> places;
  for (size_t i = 0; i < call.arguments.size(); i += 2) {
    Identities keys(call.arguments[i], call.TypeOf(i));
    const std::optional<std::string_view> key = keys.At(0);
    if (!key) return Status::Invalid("a map's key cannot be NULL");
    const auto [place, added] = places.try_emplace(*key, items.size());
    if (added) items.resize(items.size() + 2, call.arguments[i].constant);
    items[place->second + 1] = call.arguments[i + 1].constant;
  }
  return Vector{.constant = {std::move(items)}};
}

Result<Vector> MakeMaps(const Call& call) {
  if (call.once) return MakeConstantMap(call);
  std::vector<Lists> entries(call.arguments.size() / 2, {.mask = -1});
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    Vector& column = i % 2 == 0 ? entries[i / 2].items : entries[i / 2].values;
    ARROW_ASSIGN_OR_RAISE(column.array, ToArrayData(call.arguments[i], call.TypeOf(i), call.rows));
  }
  return MergeEntries(call, entries);
}

Result<Vector> UniteMaps(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<Lists> maps, ListsOf(call, call.arguments.size()));
  return MergeEntries(call, maps);
}

// The rows of a source, with the same items.
Result<Vector> CopyLists(const Call& call, const Lists& source) {
  return MakeLists(call, {&source, 1}, [&](int64_t row, std::vector<RowRef>& items) {
    for (const uint32_t item : source.Items(row)) items.push_back({0, item});
    return !source.IsNull(row);
  });
}

Result<Vector> MapFromArrays(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const std::vector<Lists> arrays, ListsOf(call, 2));
  // First each side without the rows that the other lacks, so that keys and values have the same places.
  Lists entries{.mask = -1};
  for (const size_t side : {0, 1}) {
    const Call half{.type = call.TypeOf(side), .rows = call.rows};
    ARROW_ASSIGN_OR_RAISE(
        const Vector lists,
        MakeLists(half, {&arrays[side], 1}, [&](int64_t row, std::vector<RowRef>& items) -> Result<bool> {
          if (arrays[0].IsNull(row) || arrays[1].IsNull(row)) return false;
          if (arrays[0].Items(row).size() != arrays[1].Items(row).size())
            return Status::Invalid("the two arrays differ in length");
          for (const uint32_t item : arrays[side].Items(row)) items.push_back({0, item});
          return true;
        }));
    entries.data = lists.array;
    (side == 0 ? entries.items : entries.values).array = lists.array->child_data[0];
  }
  entries.offsets = entries.data->GetValues<int32_t>(1);
  return MergeEntries(call, {&entries, 1});
}

template <size_t kSide>
Result<SqlType> SideType(const Binding& call) {
  return ArrayOf(ItemType(call.TypeOf(0), kSide));
}

template <Vector Lists::* kSide>
Result<Vector> MapSide(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(Lists map, Lists::Of(call, 0));
  map.items = Vector(map.*kSide);
  map.values = {};
  return CopyLists(call, map);
}

Result<SqlType> EntriesType(const Binding& call) {
  return ArrayOf({.kind = TypeKind::kRow, .children = call.TypeOf(0).children});
}

Result<Vector> MapEntries(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const Lists map, Lists::Of(call, 0));
  return CopyLists(call, map);
}

Result<SqlType> ElementType(const Binding& call) { return ItemType(call.TypeOf(0), 0); }

Result<SqlType> IndexedType(const Binding& call) {
  if (const Value* index = call.ConstantAt(1); index != nullptr && index->integer() < 1)
    return Status::Invalid("an array's items are numbered from 1");
  return ElementType(call);
}

Result<Vector> ItemAt(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const Lists array, Lists::Of(call, 0));
  const Input indices(call.arguments[1]);
  return PickItems(call, array.items, [&](int64_t row) -> MaybeItem {
    const int64_t index = indices.Get<std::optional<int64_t>>(row).value_or(0);
    if (array.IsNull(row) || index < 1 || index > array.End(row) - array.Begin(row)) return std::nullopt;
    return array.Begin(row) + index - 1;
  });
}

Result<Vector> OnlyItem(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const Lists array, Lists::Of(call, 0));
  return PickItems(call, array.items, [&](int64_t row) -> Result<MaybeItem> {
    if (array.IsNull(row) || array.Items(row).empty()) return std::nullopt;
    if (array.Items(row).size() > 1) return Status::Invalid("the array has more than one item");
    return array.Begin(row);
  });
}

Result<SqlType> LookupType(const Binding& call) {
  SqlType map = call.TypeOf(0);
  SqlType& key = map.children[0].type;
  if (!IsText(key) || !IsText(call.TypeOf(1))) {
    const std::optional<SqlType> common = CommonType(key, call.TypeOf(1));
    if (!common)
      return Status::Invalid("the map's keys are ", key.ToString(), ", but this is ", call.TypeOf(1).ToString());
    key = Nullable(*common, key.nullable);
    ARROW_RETURN_NOT_OK(call.Convert(0, map) & call.Convert(1, key));
  }
  return ItemType(map, 1);
}

Result<Vector> Lookup(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const Lists map, Lists::Of(call, 0));
  Identities keys(map.items, ItemType(call.TypeOf(0), 0));
  Identities wanted(call.arguments[1], call.TypeOf(1));
  return PickItems(call, map.values, [&](int64_t row) -> MaybeItem {
    const std::optional<std::string_view> key = wanted.At(row);
    if (map.IsNull(row) || !key) return std::nullopt;
    for (const uint32_t item : map.Items(row)) {
      if (keys.At(item) == key) return item;
    }
    return std::nullopt;
  });
}

Result<Vector> Cardinality(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const Lists lists, Lists::Of(call, 0));
  Output out(call);
  out.TakeNullsOf(Input(call.arguments[0]));
  for (int64_t row = 0; row < call.rows; ++row) out.Put(row, lists.End(row) - lists.Begin(row));
  return out.Finish();
}

// An array of the first fields of an array of rows.
Result<Vector> FirstFields(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(Lists rows, Lists::Of(call, 0));
  ARROW_ASSIGN_OR_RAISE(rows.items, FieldOf(rows.items.array, 0));
  return CopyLists(call, rows);
}

// How often each item that is not NULL is in an array. A NULL array has none.
Result<Vector> CountItems(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(Lists array, Lists::Of(call, 0));
  Identities identities(array.items, ItemType(call.type, 0));
  std::vector<int32_t> counts(array.items.array->length);
  array.values.array =
      arrow::ArrayData::Make(arrow::int32(), std::ssize(counts), {nullptr, arrow::Buffer::Wrap(counts)}, 0);
  absl::flat_hash_map<std::string, uint32_t> firsts;
  return MakeLists(call, {&array, 1}, [&](int64_t row, std::vector<RowRef>& entries) {
    firsts.clear();
    for (const uint32_t item : array.Items(row)) {
      const std::optional<std::string_view> identity = identities.At(item);
      if (!identity || array.IsNull(row)) continue;
      if (++counts[firsts.try_emplace(*identity, item).first->second] == 1) entries.push_back({0, item});
    }
    return true;
  });
}

constexpr Function kFunctions[] = {
    {"ROW(any...) NOT NULL", RowType, MakeRows},
    {"ARRAY(any...) NOT NULL", ArrayType, MakeArrays},
    {"MAP(any...) NOT NULL", MapType, MakeMaps},
    {".(row, keyword) NOT NULL", FieldType, Field},
    {"[](array, integer) NULL", IndexedType, ItemAt},
    {"[](map, any) NULL", LookupType, Lookup},
    {"ELEMENT(array) NULL", ElementType, OnlyItem},
    {"CARDINALITY(array) INT", Cardinality},
    {"CARDINALITY(map) INT", Cardinality},
    {"MAP_KEYS(map)", SideType<0>, MapSide<&Lists::items>},
    {"MAP_VALUES(map)", SideType<1>, MapSide<&Lists::values>},
    {"MAP_ENTRIES(map)", EntriesType, MapEntries},
    {"MAP_UNION(map...)", Common, UniteMaps},
    {"MAP_FROM_ARRAYS(array, array)",
     [](const Binding& call) -> Result<SqlType> {
       return MapOf(ItemType(call.TypeOf(0), 0), ItemType(call.TypeOf(1), 0));
     },
     MapFromArrays},
    {"$FIELDS_OF(array)",
     [](const Binding& call) -> Result<SqlType> { return ArrayOf(ItemType(ItemType(call.TypeOf(0), 0), 0)); },
     FirstFields},
    {"$MULTISET_OF(array) NOT NULL",
     [](const Binding& call) -> Result<SqlType> { return Nullable(MultisetOf(ItemType(call.TypeOf(0), 0)), false); },
     CountItems},
};

}  // namespace

std::span<const Function> CollectionFunctions() { return kFunctions; }

}  // namespace aglet::sql
