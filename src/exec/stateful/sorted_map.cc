#include "exec/stateful/sorted_map.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/rank_sort.h"
#include "exec/stateful/encoding.h"

namespace aglet::exec {
namespace {

constexpr size_t kPageBytes = 512;
constexpr char kLeaf = 0;
constexpr char kInner = 1;

struct Item {
  std::string_view key;
  std::string_view value;
  size_t begin = 1;
  size_t end = 1;  // equal to begin where there is none
};

bool IsInner(std::string_view page) { return !page.empty() && page[0] == kInner; }

[[gnu::always_inline]] inline Item ItemAt(std::string_view page, size_t begin) {
  const char* in = page.data() + begin;
  const std::string_view key = ReadSized(in);
  const std::string_view value = ReadSized(in);
  return {key, value, begin, static_cast<size_t>(in - page.data())};
}

// Compares the keys of a page with one key. Most differ in their first 8 bytes, which are compared as a number.
class Target {
 public:
  Target(std::string_view page, std::string_view key)
      : page_end_(page.data() + page.size()), key_(key), prefix_(PrefixOf(key)) {}

  [[gnu::always_inline]] int OrderOf(std::string_view other) const {
    uint64_t prefix = 0;
    if (page_end_ - other.data() < 8) return other.compare(key_);
    std::memcpy(&prefix, other.data(), sizeof prefix);
    prefix = arrow::bit_util::FromBigEndian(prefix);
    if (other.size() < sizeof prefix) prefix &= ~(UINT64_MAX >> 8 * other.size());
    if (prefix == prefix_) return other.compare(key_);
    return prefix < prefix_ ? -1 : 1;
  }

 private:
  const char* page_end_;
  std::string_view key_;
  uint64_t prefix_;
};

// The key's item in a leaf, or the empty place where it belongs.
Item Seek(std::string_view leaf, std::string_view key, size_t at = 1) {
  if (leaf.empty()) return {};
  const Target target(leaf, key);
  while (at < leaf.size()) {
    const Item item = ItemAt(leaf, at);
    const int order = target.OrderOf(item.key);
    if (order == 0) return item;
    if (order > 0) break;
    at = item.end;
  }
  return {.begin = at, .end = at};
}

Item ChildFor(std::string_view page, std::string_view key, size_t child = 1) {
  const Target target(page, key);
  for (size_t at = ItemAt(page, child).end; at < page.size();) {
    const Item next = ItemAt(page, at);
    if (target.OrderOf(next.key) > 0) break;
    child = std::exchange(at, next.end);
  }
  return ItemAt(page, child);
}

// Puts an item in place of the bytes from `begin` to `end`, and gives its end.
size_t Splice(std::string& page, size_t begin, size_t end, std::string_view key, std::string_view value) {
  const Numbers key_size(key.size());
  const Numbers value_size(value.size());
  const std::array<std::string_view, 4> parts = {key_size, key, value_size, value};
  const size_t bytes = parts[0].size() + key.size() + parts[2].size() + value.size();
  if (bytes != end - begin) page.replace(begin, end - begin, bytes, '\0');
  char* out = page.data() + begin;
  for (const std::string_view part : parts) out = std::ranges::copy(part, out).out;
  return begin + bytes;
}

// Sorts items that agree in their first `offset` bytes, or would if they were padded with zeros.
void SortFrom(size_t offset, const RowList& items, std::span<RankedRow> some) {
  constexpr size_t kFewItems = 4;
  constexpr size_t kMostRankedBytes = 64;
  const auto item = [&](const RankedRow& ranked) { return items[ranked.row.row]; };
  if (some.size() <= kFewItems || offset == kMostRankedBytes) {
    std::ranges::sort(some, {}, item);
    return;
  }
  for (RankedRow& ranked : some) ranked.rank = PrefixOf(item(ranked).substr(std::min(offset, item(ranked).size())));
  SortByRank(some, [&](std::span<RankedRow> tied) { SortFrom(offset + sizeof(uint64_t), items, tied); });
}

}  // namespace

void SortedMap::Cursor::Replace(std::string_view replacement) {
  const size_t begin = key.data() + key.size() - page_.data();
  const Numbers size(replacement.size());
  const std::string_view prefix = size;
  page_.replace(begin, end_ - begin, replacement).insert(begin, prefix);
  end_ = begin + prefix.size() + replacement.size();
  changed_ = true;
}

void SortedMap::Cursor::Erase() {
  page_.erase(begin_, end_ - begin_);
  end_ = begin_;
  changed_ = true;
}

// A page that a failed store has lost is an empty leaf.
std::string_view SortedMap::Page(std::string_view key) { return *store_.Get(std::string(key)); }

std::string SortedMap::AddPage(std::string_view page) {
  std::string key(1, StateStore::kPageKey);
  AppendInteger(key, store_.NextNumber());
  store_.Put(key, page);
  return key;
}

bool SortedMap::HasPages(std::string_view root) { return IsInner(root); }

SortedMap::Value SortedMap::Find(std::string_view key) {
  std::string_view page = root_;
  while (IsInner(page)) page = Page(ChildFor(page, key).value);
  const Item item = Seek(page, key);
  return item.begin == item.end ? Value() : item.value;
}

void SortedMap::Update(std::string_view key, absl::FunctionRef<Value(Value)> change) {
  UpdateAll({&key, 1}, [&](size_t, Value old) { return change(old); });
}

void SortedMap::UpdateAll(std::span<const std::string_view> keys, Change change) {
  // A page takes all its keys before it is cut.
  constexpr size_t kKeysAtOnce = 4096;
  for (size_t first = 0; first < keys.size(); first += kKeysAtOnce) {
    const Edit edit = UpdatePage(root_, keys.first(std::min(keys.size(), first + kKeysAtOnce)), first, change);
    if (root_.size() == 1) root_.clear();
    while (edit != Edit::kNone && root_.size() > kPageBytes) {
      const std::string later = CutOff(root_, edit);
      if (later.empty()) break;
      const std::string earliest = AddPage(root_);
      root_.assign(1, kInner);
      Splice(root_, 1, 1, "", earliest);
      root_.append(later);
    }
  }
}

SortedMap::Edit SortedMap::UpdatePage(std::string& page, std::span<const std::string_view> keys, size_t next,
                                      Change change) {
  if (IsInner(page)) return UpdateChildren(page, keys, next, change);
  Edit edit = Edit::kNone;
  for (size_t from = 1; next < keys.size(); ++next) {
    const Item item = Seek(page, keys[next], from);
    from = item.begin;
    const Value old = item.begin == item.end ? Value() : item.value;
    const Value value = change(next, old);
    if (value == old) continue;
    if (page.empty()) page.push_back(kLeaf);
    edit = std::max(edit, item.begin == page.size() ? Edit::kAtEnd : Edit::kWithin);
    if (value) {
      from = Splice(page, item.begin, item.end, keys[next], *value);
    } else {
      page.erase(item.begin, item.end - item.begin);
    }
  }
  return edit;
}

SortedMap::Edit SortedMap::UpdateChildren(std::string& page, std::span<const std::string_view> keys, size_t next,
                                          Change change) {
  Edit edit = Edit::kNone;
  std::string below;
  for (size_t from = 1; next < keys.size();) {
    const Item child = ChildFor(page, keys[next], from);
    from = child.end;
    const size_t first = std::exchange(next, child.end == page.size() ? keys.size() : next + 1);
    while (next < keys.size() && keys[next] < ItemAt(page, child.end).key) ++next;
    const Edit child_edit = UpdatePage(below = Page(child.value), keys.first(next), first, change);
    if (child_edit == Edit::kNone) continue;
    if (below.size() == 1) {
      store_.Erase(child.value);
      page.erase(child.begin, child.end - child.begin);
      from = child.begin;
      edit = Edit::kWithin;
      continue;
    }
    const std::string later = CutOff(below, child_edit);
    store_.Put(child.value, below);
    if (later.empty()) continue;
    edit = std::max(edit, child.end == page.size() ? Edit::kAtEnd : Edit::kWithin);
    page.insert(child.end, later);
    from += later.size();
  }
  return edit;
}

// Pages come out equal, but after an edit at the end they come out full, since rising keys will add no more to them.
std::string SortedMap::CutOff(std::string& page, Edit edit) {
  if (page.size() <= kPageBytes) return {};
  std::vector<Item> items;
  items.reserve(kPageBytes / 8);
  for (size_t at = 1; at < page.size(); at = items.back().end) items.push_back(ItemAt(page, at));
  // Inner pages must branch however long their keys are.
  const size_t least_items = IsInner(page) ? 2 : 1;
  const size_t enough_bytes = edit == Edit::kAtEnd ? kPageBytes : page.size() / (page.size() / kPageBytes + 1);
  const auto end_of_page = [&](size_t first) {
    for (size_t end = first + least_items; end + least_items <= items.size(); ++end) {
      if (items[end].begin - items[first].begin >= enough_bytes || items[end].end - items[first].begin >= kPageBytes)
        return end;
    }
    return items.size();
  };

  std::string later;
  std::string piece;
  const size_t kept = end_of_page(0);
  for (size_t first = kept, end = 0; first < items.size(); first = end) {
    end = end_of_page(first);
    std::string_view bound = items[first].key;
    if (!IsInner(page))
      bound = bound.substr(0, std::ranges::mismatch(bound, items[first - 1].key).in1 - bound.begin() + 1);
    piece.assign(1, page[0]).append(page, items[first].begin, items[end - 1].end - items[first].begin);
    Splice(later, later.size(), later.size(), bound, AddPage(piece));
  }
  page.resize(items[kept - 1].end);
  return later;
}

void SortedMap::Put(std::string_view key, std::string_view value) {
  Update(key, [&](Value) { return value; });
}

void SortedMap::PutAll(const RowList& keys, const RowList* values) {
  const std::vector<uint32_t> order = SortedOrder(keys);
  const RowList sorted_keys = InOrder(keys, order);
  const RowList sorted_values = values != nullptr ? InOrder(*values, order) : RowList();
  UpdateAll(sorted_keys.Views(), [&](size_t i, Value) { return values != nullptr ? sorted_values[i] : ""; });
}

void SortedMap::Erase(std::string_view key) {
  Update(key, [](Value) { return Value(); });
}

int64_t SortedMap::Count(std::string_view key, int64_t change) {
  int64_t before = 0;
  Numbers after;
  Update(key, [&](Value value) {
    if (value) before = IntegerOf(*value);
    return before + change > 0 ? Value(after = Numbers(before + change)) : Value();
  });
  return before;
}

void SortedMap::Walk(std::string_view from, absl::FunctionRef<bool(Cursor&)> visit) {
  Cursor cursor(root_);
  WalkPage(cursor, from, visit);
  if (root_.size() == 1) root_.clear();
}

bool SortedMap::WalkPage(Cursor& cursor, std::string_view from, absl::FunctionRef<bool(Cursor&)> visit) {
  const std::string& page = cursor.page_;
  const bool inner = IsInner(page);
  if (!from.empty()) cursor.end_ = (inner ? ChildFor(page, from) : Seek(page, from)).begin;
  std::string child;
  bool more = true;
  while (more && cursor.end_ < page.size()) {
    const Item item = ItemAt(page, cursor.end_);
    cursor.key = item.key;
    cursor.value = item.value;
    cursor.begin_ = item.begin;
    cursor.end_ = item.end;
    if (!inner) {
      more = visit(cursor);
      continue;
    }
    child = Page(item.value);
    Cursor below(child);
    more = WalkPage(below, std::exchange(from, {}), visit);
    if (child.size() <= 1) {
      store_.Erase(item.value);
      cursor.Erase();
    } else if (below.changed_) {
      store_.Put(item.value, child);
    }
  }
  return more;
}

bool SortedMap::End(bool last, Entry& entry) {
  for (std::string_view page = root_; page.size() > 1;) {
    Item item = ItemAt(page, 1);
    while (last && item.end < page.size()) item = ItemAt(page, item.end);
    if (!IsInner(page)) {
      entry.key = item.key;
      entry.value = item.value;
      return true;
    }
    page = Page(item.value);
  }
  return false;
}

void SortedMap::Clear() {
  if (IsInner(root_)) {
    for (size_t at = 1; at < root_.size();) {
      const Item item = ItemAt(root_, at);
      std::string child(Page(item.value));
      SortedMap(store_, child).Clear();
      store_.Erase(item.value);
      at = item.end;
    }
  }
  root_.clear();
}

std::vector<uint32_t> SortedOrder(const RowList& items) {
  std::vector<RankedRow> sorted(items.size());
  for (uint32_t i = 0; i < sorted.size(); ++i) sorted[i].row.row = i;
  SortFrom(0, items, sorted);
  std::vector<uint32_t> order(sorted.size());
  std::ranges::transform(sorted, order.begin(), [](const RankedRow& item) { return item.row.row; });
  return order;
}

RowList InOrder(const RowList& items, std::span<const uint32_t> order) {
  constexpr size_t kAtOnce = 64;
  RowList copy;
  std::array<std::string_view, kAtOnce> next;
  for (size_t first = 0; first < order.size(); first += kAtOnce) {
    const size_t count = std::min(kAtOnce, order.size() - first);
    for (size_t i = 0; i < count; ++i) next[i] = items[order[first + i]];
    for (size_t i = 0; i < count; ++i) __builtin_prefetch(next[i].data());
    for (size_t i = 0; i < count; ++i) copy.Add(next[i]);
  }
  return copy;
}

}  // namespace aglet::exec
