#include "exec/stateful/arrivals.h"

#include "exec/stateful/encoding.h"
#include "exec/stateful/sorted_map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace aglet::exec {
namespace {

std::string Fingerprint(std::string_view row) {
  XXH64_canonical_t hash;
  XXH64_canonicalFromHash(&hash, XXH3_64bits(row.data(), row.size()));
  return {reinterpret_cast<const char*>(hash.digest), sizeof hash.digest};
}

}  // namespace

std::string ArrivalKey(std::string_view row, int64_t number) { return Fingerprint(row).append(Numbers(number)); }

void NoteArrival(StateStore& store, std::string& root, std::string_view row, int64_t number) {
  SortedMap(store, root).Put(ArrivalKey(row, number), "");
}

std::optional<int64_t> TakeArrival(StateStore& store, std::string& root, std::string_view row,
                                   absl::FunctionRef<bool(int64_t)> confirm) {
  const std::string fingerprint = Fingerprint(row);
  std::optional<int64_t> found;
  SortedMap(store, root).Walk(fingerprint, [&](SortedMap::Cursor& item) {
    if (!item.key.starts_with(fingerprint)) return false;
    const int64_t number = IntegerOf(item.key.substr(fingerprint.size()));
    if (!confirm(number)) return true;
    found = number;
    item.Erase();
    return false;
  });
  return found;
}

}  // namespace aglet::exec
