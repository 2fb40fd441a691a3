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

Item ChildFor(std::string_view page, std::string_view key) {
  const Target target(page, key);
  size_t child = 1;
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

// Moves the later items of a page that is too large to `right`, of which `bound` is then a lower bound. After an
// append only the last moves, so that rising keys leave full pages.
bool Split(std::string& page, bool appended, std::string& right, std::string& bound) {
  if (page.size() <= kPageBytes) return false;
  std::vector<Item> items;
  for (size_t at = 1; at < page.size(); at = items.back().end) items.push_back(ItemAt(page, at));
  // Inner pages must branch however long their keys are.
  if (items.size() < (IsInner(page) ? 4 : 2)) return false;
  const size_t cut = appended ? items.size() - 1 : items.size() / 2;
  std::string_view first = items[cut].key;
  if (!IsInner(page)) first = first.substr(0, std::ranges::mismatch(first, items[cut - 1].key).in1 - first.begin() + 1);
  bound = first;
  right.assign(1, page[0]).append(page, items[cut].begin);
  page.resize(items[cut].begin);
  return true;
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
  UpdateLeaf({&key, 1}, 0, [&](size_t, Value old) { return change(old); });
}

void SortedMap::UpdateAll(std::span<const std::string_view> keys, absl::FunctionRef<Value(size_t, Value)> change) {
  for (size_t next = 0; next < keys.size();) next = UpdateLeaf(keys, next, change);
}

// Takes keys from `next` on while they belong in one leaf and it has room. Gives the first that it left.
size_t SortedMap::UpdateLeaf(std::span<const std::string_view> keys, size_t next,
                             absl::FunctionRef<Value(size_t, Value)> change) {
  const std::string_view first = keys[next];
  std::vector<std::string> path;  // the keys of the pages below the root
  std::string limit;              // where the next leaf begins; empty in the last
  std::string_view leaf = root_;
  if (IsInner(leaf)) path.reserve(8);
  while (IsInner(leaf)) {
    const Item child = ChildFor(leaf, first);
    if (keys.size() > 1 && child.end < leaf.size()) limit = ItemAt(leaf, child.end).key;
    leaf = Page(path.emplace_back(child.value));
  }

  std::string copy;
  std::string& page = path.empty() ? root_ : copy;
  bool changed = false;
  bool appended = false;
  size_t from = 1;
  do {
    const Item item = Seek(leaf, keys[next], from);
    from = item.begin;
    const Value old = item.begin == item.end ? Value() : item.value;
    const Value value = change(next, old);
    if (value == old) continue;
    if (!std::exchange(changed, true) && !path.empty()) copy = leaf;
    if (page.empty()) page.push_back(kLeaf);
    appended = item.begin == page.size();
    if (value) {
      Splice(page, item.begin, item.end, keys[next], *value);
    } else {
      page.erase(item.begin, item.end - item.begin);
    }
    leaf = page;
  } while (++next < keys.size() && leaf.size() <= kPageBytes && (limit.empty() || keys[next] < limit));
  if (changed) Settle(path, copy, first, appended);
  return next;
}

// Stores a changed leaf, where `key` leads, unless it is the root. A page that splits or empties changes its parent.
void SortedMap::Settle(std::vector<std::string>& path, std::string& leaf, std::string_view key, bool appended) {
  std::string* page = &leaf;
  std::string right;
  std::string bound;
  while (!path.empty()) {
    const bool emptied = page->size() == 1;
    if (emptied) {
      store_.Erase(path.back());
    } else {
      const bool split = Split(*page, appended, right, bound);
      store_.Put(path.back(), *page);
      if (!split) return;
    }
    path.pop_back();
    page = path.empty() ? &root_ : &(leaf = Page(path.back()));
    if (!store_.status().ok()) return;
    const Item child = ChildFor(*page, key);
    appended = child.end == page->size();
    if (emptied) {
      page->erase(child.begin, child.end - child.begin);
    } else {
      Splice(*page, child.end, child.end, bound, AddPage(right));
    }
  }
  if (root_.size() == 1) root_.clear();
  if (Split(root_, appended, right, bound)) {
    const std::string left = AddPage(root_);
    root_.assign(1, kInner);
    const size_t end = Splice(root_, 1, 1, "", left);
    Splice(root_, end, end, bound, AddPage(right));
  }
}

void SortedMap::Put(std::string_view key, std::string_view value) {
  Update(key, [&](Value) { return value; });
}

void SortedMap::PutAll(const RowList& keys, const RowList* values) {
  const std::vector<uint32_t> order = SortedOrder(keys);
  const RowList sorted_keys = InOrder(keys, order);
  const RowList sorted_values = values != nullptr ? InOrder(*values, order) : RowList();
  std::vector<std::string_view> rising(order.size());
  for (size_t i = 0; i < rising.size(); ++i) rising[i] = sorted_keys[i];
  UpdateAll(rising, [&](size_t i, Value) { return values != nullptr ? sorted_values[i] : ""; });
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
