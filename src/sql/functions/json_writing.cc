// JSON made from SQL values. The keys of every object are sorted.
#include <absl/strings/escaping.h>
#include <arrow/array.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/json_string.h"
#include "base/value_text.h"
#include "sql/functions/function.h"
#include "sql/functions/lists.h"

namespace aglet::sql {
namespace {

using std::string;
using std::string_view;
using ArrayPtr = std::shared_ptr<arrow::Array>;

// A value in a column.
struct Cell {
  const arrow::Array* array;
  int64_t row;
  const SqlType* type;
  bool is_json = false;  // text that is to be written as it is

  bool IsNull() const { return array->IsNull(row); }
  string_view Text() const { return static_cast<const arrow::BinaryArray*>(array)->GetView(row); }
  Cell Field(int index) const {
    return {static_cast<const arrow::StructArray*>(array)->field(index).get(), row, &ItemType(*type, index)};
  }
};

using Members = std::vector<std::pair<string_view, Cell>>;

void AppendJson(const Cell& cell, string& out);

// The last of the members with one key wins.
void AppendObject(Members& members, string& out) {
  std::ranges::stable_sort(members, {}, &Members::value_type::first);
  const size_t start = (out += '{').size();
  for (size_t i = 0; i < members.size(); ++i) {
    if (i + 1 < members.size() && members[i + 1].first == members[i].first) continue;
    if (out.size() > start) out += ',';
    AppendJsonString(out, members[i].first);
    AppendJson(members[i].second, out += ':');
  }
  out += '}';
}

void AppendArray(std::span<const Cell> items, string& out) {
  out += '[';
  for (const Cell& item : items) AppendJson(item, out += &item == items.data() ? "" : ",");
  out += ']';
}

void AppendNested(const Cell& cell, string& out) {
  const SqlType& type = *cell.type;
  Members members;
  if (type.kind == TypeKind::kRow) {
    for (int i = 0; i < std::ssize(type.children); ++i) members.emplace_back(type.children[i].name, cell.Field(i));
    return AppendObject(members, out);
  }
  const auto& list = static_cast<const arrow::ListArray&>(*cell.array);
  std::vector<Cell> items;
  for (int64_t item = list.value_offset(cell.row); item < list.value_offset(cell.row + 1); ++item) {
    if (IsMap(type)) {
      const Cell entry{list.values().get(), item, &type};
      members.emplace_back(entry.Field(0).Text(), entry.Field(1));
    } else {
      items.push_back({list.values().get(), item, &ItemType(type, 0)});
    }
  }
  IsMap(type) ? AppendObject(members, out) : AppendArray(items, out);
}

// BigDecimal's text once its trailing zeros are gone: 12.5, 1E+2, 1E-7.
void AppendDecimal(string_view plain, string& out) {
  if (plain[0] == '-') out += '-';
  plain.remove_prefix(plain[0] == '-' ? 1 : 0);
  const size_t first = plain.find_first_not_of("0.");
  if (first == string_view::npos) return out.push_back('0');
  const size_t last = plain.find_last_not_of("0.");
  const auto point = static_cast<int64_t>(std::min(plain.find('.'), plain.size()));
  const int64_t exponent = point - static_cast<int64_t>(first) - (std::cmp_less(first, point) ? 1 : 0);
  if (std::cmp_greater_equal(last + 1, point) && exponent >= -6) {
    out += plain.substr(0, last + 1);
    return;
  }
  string digits(plain.substr(first, last + 1 - first));
  std::erase(digits, '.');
  out += fmt::format("{}{}{}E{:+}", digits[0], digits.size() > 1 ? "." : "", digits.substr(1), exponent);
}

void AppendJson(const Cell& cell, string& out) {
  const SqlType& type = *cell.type;
  if (cell.IsNull() || cell.is_json) {
    out += cell.IsNull() ? "null" : cell.Text();
    return;
  }
  if (IsNested(type)) return AppendNested(cell, out);
  if (IsText(type)) return AppendJsonString(out, cell.Text());
  if (IsBytes(type)) return AppendJsonString(out, absl::Base64Escape(cell.Text()));
  string text;
  AppendValueText(*cell.array, cell.row, type,
                  {IsTemporal(type) ? TextStyle::kCast : TextStyle::kPrint, absl::UTCTimeZone()}, text);
  if (type.kind == TypeKind::kDecimal) return AppendDecimal(text, out);
  if (IsTimestamp(type)) {
    text[text.find(' ')] = 'T';
    if (type.precision > 0) text.erase(text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.pop_back();
    if (type.kind == TypeKind::kTimestampLtz) text += 'Z';
  }
  const bool bare = type.kind == TypeKind::kBoolean || (IsNumber(type) && text.find_first_of("NI") == string::npos);
  if (!bare) return AppendJsonString(out, text);
  out += text;
}

Status CheckKeys(const SqlType& type) {
  if (IsMap(type) && !IsText(ItemType(type, 0)))
    return Status::Invalid(type.ToString(), " cannot become JSON, whose keys are text");
  for (const Column& child : type.children) ARROW_RETURN_NOT_OK(CheckKeys(child.type));
  return Status::OK();
}

Result<SqlType> JsonType(const Binding& call) {
  for (const Expression& operand : call.operands) ARROW_RETURN_NOT_OK(CheckKeys(operand.type));
  return Nullable(kString, false);
}

Status CheckKey(const SqlType& key) {
  return IsText(key) ? Status::OK()
                     : Status::Invalid("a JSON object's keys must be text, but this is ", key.ToString());
}

Result<SqlType> ObjectType(const Binding& call) {
  for (size_t i = 1; i < call.operands.size(); i += 2) ARROW_RETURN_NOT_OK(CheckKey(call.TypeOf(i)));
  return JsonType(call);
}

Result<SqlType> AggregatedObjectType(const Binding& call) {
  ARROW_RETURN_NOT_OK(CheckKey(ItemType(ItemType(call.TypeOf(1), 0), 0)));
  return JsonType(call);
}

// Of values, or of keys and values by turns.
Status AppendCells(std::vector<Cell>& cells, bool object, bool keep_nulls, string& out) {
  if (!object) {
    std::erase_if(cells, [&](const Cell& cell) { return !keep_nulls && cell.IsNull(); });
    AppendArray(cells, out);
    return Status::OK();
  }
  Members members;
  for (size_t i = 0; i < cells.size(); i += 2) {
    if (cells[i].IsNull()) return Status::Invalid("a JSON object's key cannot be NULL");
    if (keep_nulls || !cells[i + 1].IsNull()) members.emplace_back(cells[i].Text(), cells[i + 1]);
  }
  AppendObject(members, out);
  return Status::OK();
}

bool MakesJson(const Expression& operand) {
  return operand.kind == Expression::Kind::kCall &&
         (CalledName(operand) == "JSON_OBJECT" || CalledName(operand) == "JSON_ARRAY");
}

Result<ArrayPtr> ArgumentArray(const Call& call, size_t index) {
  ARROW_ASSIGN_OR_RAISE(const ArrayDataPtr data, ToArrayData(call.arguments[index], call.TypeOf(index), 1));
  return arrow::MakeArray(data);
}

template <bool kObject>
Result<Vector> Construct(const Call& call) {
  std::vector<ArrayPtr> arrays(call.arguments.size());
  for (size_t i = 1; i < arrays.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(arrays[i], ArgumentArray(call, i));
  }
  Output out(call);
  std::vector<Cell> cells;
  for (int64_t row = 0; row < call.rows; ++row) {
    cells.clear();
    for (size_t i = 1; i < arrays.size(); ++i) {
      cells.push_back(
          {arrays[i].get(), call.arguments[i].array ? row : 0, &call.TypeOf(i), MakesJson(call.operands[i])});
    }
    if (!out.EndText(row, AppendCells(cells, kObject, call.Keyword(0) == "NULL", out.text()))) break;
  }
  return out.Finish();
}

// From the fields of an array of rows, which an aggregate function has collected.
template <bool kObject>
Result<Vector> ConstructFromRows(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const Lists lists, Lists::Of(call, 1));
  const ArrayPtr rows = arrow::MakeArray(lists.items.array);
  Output out(call);
  std::vector<Cell> cells;
  for (int64_t row = 0; row < call.rows; ++row) {
    cells.clear();
    for (uint32_t item = lists.Begin(row); item < lists.End(row) && !lists.IsNull(row); ++item) {
      for (int field = 0; field < (kObject ? 2 : 1); ++field)
        cells.push_back(Cell{rows.get(), item, &ItemType(call.TypeOf(1), 0)}.Field(field));
    }
    if (!out.EndText(row, AppendCells(cells, kObject, call.Keyword(0) == "NULL", out.text()))) break;
  }
  return out.Finish();
}

Result<Vector> Serialize(const Call& call) {
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr array, ArgumentArray(call, 0));
  Output out(call);
  out.TakeNullsOf(Input(call.arguments[0]));
  for (int64_t row = 0; row < call.rows; ++row) {
    if (!out.IsNull(row)) AppendJson({array.get(), row, &call.TypeOf(0), MakesJson(call.operands[0])}, out.text());
    if (!out.EndText(row)) break;
  }
  return out.Finish();
}

constexpr Function kFunctions[] = {
    {"JSON_OBJECT(keyword, any...) NOT NULL", ObjectType, Construct<true>, Timing::kUnfolded},
    {"JSON_OBJECT(keyword) STRING", Construct<true>, Timing::kUnfolded},
    {"JSON_ARRAY(keyword, any...) NOT NULL", JsonType, Construct<false>, Timing::kUnfolded},
    {"JSON_ARRAY(keyword) STRING", Construct<false>, Timing::kUnfolded},
    {"$JSON_OBJECT_OF(keyword, array) NOT NULL", AggregatedObjectType, ConstructFromRows<true>},
    {"$JSON_ARRAY_OF(keyword, array) NOT NULL", JsonType, ConstructFromRows<false>},
    {"JSON_STRING(any)", JsonType, Serialize},
    {"JSON_QUOTE(text) STRING", EachRow<AppendJsonString>},
};

}  // namespace

std::span<const Function> JsonWritingFunctions() { return kFunctions; }

}  // namespace aglet::sql
