#pragma once

#include <absl/functional/function_ref.h>

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "exec/stateful/row_codec.h"
#include "exec/stateful/state_store.h"

namespace aglet::exec {

// What an operator holds under one key, in the order of its bytes: a B-tree whose root the caller keeps in that key's
// value, and whose other pages are entries of the store. So a few items cost no lookup, and a change among millions
// rewrites one small page. An empty root is an empty map.
//
// A page is a byte that is 1 if it has children, then items: a sized key and a sized value. The value of a child is its
// key in the store, and its key is a lower bound, which in a page's first item is ignored.
class SortedMap {
 public:
  using Value = MaybeBytes;
  using Change = absl::FunctionRef<Value(size_t, Value)>;

  struct Entry {
    std::string key;
    std::string value;
  };

  // An item that Walk is at. Changing it ends the life of `key` and `value`.
  class Cursor {
   public:
    std::string_view key;
    std::string_view value;

    void Replace(std::string_view replacement);
    void Erase();

   private:
    friend class SortedMap;
    explicit Cursor(std::string& page) : page_(page) {}

    std::string& page_;
    size_t begin_ = 1;
    size_t end_ = 1;
    bool changed_ = false;
  };

  SortedMap(StateStore& store, std::string& root) : store_(store), root_(root) {}

  // Whether it has outgrown its root.
  static bool HasPages(std::string_view root);

  // Valid until the next use of the map or the store.
  Value Find(std::string_view key);
  // `change` is given the key's value, if any, and returns its new one, if any. It must not use the store.
  void Update(std::string_view key, absl::FunctionRef<Value(Value)> change);
  // The same for rising keys, whose index `change` is given too.
  void UpdateAll(std::span<const std::string_view> keys, Change change);
  void Put(std::string_view key, std::string_view value);
  // Distinct keys in any order. Without `values`, theirs are empty.
  void PutAll(const RowList& keys, const RowList* values);
  void Erase(std::string_view key);
  // For a map of counts, in which none is below 1. Gives the count before.
  int64_t Count(std::string_view key, int64_t change);

  // Visits the items at or after `from` while `visit` returns true. That may use the store and other maps.
  void Walk(std::string_view from, absl::FunctionRef<bool(Cursor&)> visit);
  // False if there is none.
  bool First(Entry& entry) { return End(/*last=*/false, entry); }
  bool Last(Entry& entry) { return End(/*last=*/true, entry); }
  void Clear();

 private:
  enum class Edit { kNone, kAtEnd, kWithin };

  std::string_view Page(std::string_view key);
  std::string AddPage(std::string_view page);
  // These take the keys from `next` on, all of which belong in the page. They may leave it too large, or without items.
  Edit UpdatePage(std::string& page, std::span<const std::string_view> keys, size_t next, Change change);
  Edit UpdateChildren(std::string& page, std::span<const std::string_view> keys, size_t next, Change change);
  // Moves the later items of a page that is too large to new pages, and gives the items that lead to those.
  std::string CutOff(std::string& page, Edit edit);
  bool End(bool last, Entry& entry);
  bool WalkPage(Cursor& cursor, std::string_view from, absl::FunctionRef<bool(Cursor&)> visit);

  StateStore& store_;
  std::string& root_;
};

// The places of the items, in the order of their bytes.
std::vector<uint32_t> SortedOrder(const RowList& items);
// A copy in that order, which is much quicker to go through than the scattered items.
RowList InOrder(const RowList& items, std::span<const uint32_t> order);

}  // namespace aglet::exec
