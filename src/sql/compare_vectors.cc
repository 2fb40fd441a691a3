#include "sql/compare_vectors.h"

#include <absl/container/flat_hash_set.h>
#include <arrow/array.h>

#include <algorithm>

#include "sql/type_rules.h"

namespace aglet::sql {
namespace {

using Kind = Expression::Kind;

template <typename Number>
void AppendNumber(Number number, std::string& out) {
  if (number == 0) number = 0;  // not -0.0
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void AppendIdentity(const Value& value, const SqlType& type, std::string& out) {
  out += value.is_null() ? '0' : '1';
  if (value.is_null()) return;
  if (!IsNested(type)) {
    const Vector vector{.constant = value};
    Identities scalar(vector, type);
    const std::string_view bytes = *scalar.At(0);
    AppendNumber(bytes.size(), out);
    out += bytes;
    return;
  }
  const size_t width = IsMap(type) ? 2 : 1;
  std::vector<std::string> parts(value.items().size() / width);
  for (size_t i = 0; i < value.items().size(); ++i)
    AppendIdentity(value.items()[i], ItemType(type, i), parts[i / width]);
  if (IsMap(type)) std::ranges::sort(parts);
  AppendNumber(parts.size(), out);
  for (const std::string& part : parts) out += part;
}

Result<Vector> CompareNested(const Call& call, bool equal) {
  Identities left(call.arguments[0], call.TypeOf(0));
  Identities right(call.arguments[1], call.TypeOf(1));
  Output out(call);
  for (const Vector& argument : call.arguments) out.TakeNullsOf(Input(argument));
  for (int64_t row = 0; row < call.rows; ++row) out.Put(row, (left.At(row) == right.At(row)) == equal);
  return out.Finish();
}

}  // namespace

Result<Vector> CompareVectors(const Call& call, Kind comparison) {
  const bool equal =
      comparison == Kind::kEqual || comparison == Kind::kLessOrEqual || comparison == Kind::kGreaterOrEqual;
  if (IsNested(call.TypeOf(0))) return CompareNested(call, equal);
  const bool less = comparison == Kind::kLess || comparison == Kind::kLessOrEqual;
  return VisitForm(call.TypeOf(0), [&]<typename T>(T /*form*/) {
    if (comparison == Kind::kEqual || comparison == Kind::kNotEqual) {
      return Map(call, [=](T left, T right) { return (left == right) == equal; });
    }
    return Map(call, [=](T left, T right) {
      const auto order = less ? left <=> right : right <=> left;
      return equal ? std::is_lteq(order) : std::is_lt(order);
    });
  });
}

Result<Vector> TestMembership(const Call& call) {
  return VisitForm(call.TypeOf(0), [&]<typename T>(T /*form*/) {
    absl::flat_hash_set<T> members(call.operands.size());
    for (const Expression& member : call.operands.subspan(1)) members.insert(Input(member.value).Get<T>(0));
    return Map(call, [&](T value) { return members.contains(value); });
  });
}

Identities::Identities(const Vector& vector, const SqlType& type) : vector_(vector), type_(type), input_(vector) {
  if (vector.array && IsNested(type)) array_ = arrow::MakeArray(vector.array);
}

std::optional<std::string_view> Identities::At(int64_t row) {
  if (input_.IsNull(row)) return std::nullopt;
  bytes_.clear();
  if (IsNested(type_)) {
    AppendIdentity(array_ ? ReadValue(*array_, row, type_) : vector_.constant, type_, bytes_);
    return bytes_;
  }
  return VisitForm(type_, [&]<typename T>(T /*form*/) -> std::string_view {
    if constexpr (std::is_same_v<T, std::string_view>) {
      return input_.Get<T>(row);
    } else {
      AppendNumber(input_.Get<T>(row), bytes_);
      return bytes_;
    }
  });
}

}  // namespace aglet::sql
