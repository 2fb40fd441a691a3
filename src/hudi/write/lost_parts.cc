#include "hudi/write/lost_parts.h"

namespace aglet::hudi {
namespace {

bool LosesDigits(const SqlType& stored, const SqlType& declared) {
  const bool is_timestamp = stored.kind == TypeKind::kTimestamp || stored.kind == TypeKind::kTimestampLtz;
  return declared.scale < stored.scale || (is_timestamp && stored.precision > 3 && declared.precision <= 3) ||
         (stored.kind == TypeKind::kDouble && declared.kind == TypeKind::kFloat);
}

// Types of different shapes are left to whoever converts them, and refuses.
std::optional<Column> FindLostPart(const Column& stored, const SqlType& declared, bool digits_count) {
  if (digits_count && LosesDigits(stored.type, declared)) return stored;
  const bool is_row = stored.type.kind == TypeKind::kRow;
  const std::vector<Column>& parts = stored.type.children;
  if (is_row ? declared.kind != TypeKind::kRow : declared.children.size() != parts.size()) return std::nullopt;
  for (int i = 0; i < std::ssize(parts); ++i) {
    Column part{is_row ? stored.name + "." + parts[i].name : stored.name, parts[i].type};
    const std::optional<int> twin = is_row ? FindColumn(declared.children, parts[i].name) : i;
    if (!twin) return part;
    if (auto lost = FindLostPart(part, declared.children[*twin].type, digits_count)) return lost;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Column> FindUndeclaredField(const Column& stored, const SqlType& declared) {
  return FindLostPart(stored, declared, /*digits_count=*/false);
}

std::optional<Column> FindUnreadPart(const Column& stored, const SqlType& declared) {
  return FindLostPart(stored, declared, /*digits_count=*/true);
}

}  // namespace aglet::hudi
