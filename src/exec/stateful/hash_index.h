#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "exec/stateful/block.h"
#include "exec/stateful/overflow_file.h"

namespace aglet::exec {

// Addresses by the hashes of their keys, at 8 bytes a slot. The table is made of pages that split one at a time
// (extendible hashing), so no insert pays for rehashing it all, and pages past its memory live on disk.
class HashIndex {
 public:
  using Address = uint64_t;  // never 0
  static constexpr int kAddressBits = 36;

  // Takes up to seven eighths of a store's memory, since a page on disk costs more than a record there.
  HashIndex(int64_t memory_bytes, OverflowFile& file);

  // The first address with this hash that `accept` takes, or 0.
  template <typename Accept>
  Address Find(uint32_t hash, Accept accept) {
    const Slots& slots = Open(PageOf(hash));
    for (size_t at = hash % kSlots; slots[at] != 0; at = (at + 1) % kSlots) {
      if (const Address address = slots[at] ^ Tag(hash); address <= kAddressMask && accept(address)) return address;
    }
    return 0;
  }

  void Insert(uint32_t hash, Address address);
  void Replace(uint32_t hash, Address address, Address replacement);
  void Erase(uint32_t hash, Address address);

  void Prefetch(uint32_t hash) {
    if (const Page& page = PageOf(hash); page.slots) __builtin_prefetch(&(*page.slots)[hash % kSlots]);
  }

  bool IsResident(uint32_t hash) { return PageOf(hash).slots != nullptr; }

  // Adds the addresses in the page of `hash`, and gives the first hash after that page.
  uint64_t ListPage(uint32_t hash, std::vector<Address>& addresses);

  int64_t size() const { return size_; }
  int64_t memory_bytes() const { return blocks_.size() * block_bytes_ + pages_.size() * 2 * sizeof(Page); }

 private:
  static constexpr size_t kSlots = 512;
  static constexpr Address kAddressMask = (Address{1} << kAddressBits) - 1;
  // A slot has no room for a hash's first bits, so these pick a page from the start.
  static constexpr int kFirstDepth = kAddressBits - 32;
  using Slots = std::array<uint64_t, kSlots>;  // probed linearly; 0 is empty

  struct Page {
    Slots* slots = nullptr;  // null if it is on disk
    uint32_t block = 0;      // where on disk
    uint16_t used = 0;
    uint16_t depth = kFirstDepth;  // how many first bits its hashes share
  };

  static uint64_t Tag(uint32_t hash) { return uint64_t{hash} << kAddressBits; }
  static size_t Home(uint64_t slot) { return (slot >> kAddressBits) % kSlots; }
  static void Place(Slots& slots, uint64_t slot);
  static size_t Locate(const Slots& slots, uint64_t slot);

  Page& PageOf(uint32_t hash) { return pages_[directory_[hash >> (32 - depth_)]]; }
  Slots& Open(const Page& page) { return page.slots ? *page.slots : Load(page); }
  Slots& Load(const Page& page);
  void Store(const Page& page, const Slots& slots);
  void AddPage(int depth, const Slots& slots, int used);
  void Split(uint32_t hash);

  int64_t most_resident_pages_;
  size_t block_bytes_;
  OverflowFile& file_;
  std::vector<Block> blocks_;
  std::vector<Page> pages_;
  std::vector<uint32_t> directory_;  // pages by the first depth_ bits of a hash
  int depth_ = kFirstDepth;
  int64_t resident_pages_ = 0;
  int64_t size_ = 0;
  Slots loaded_{};  // a copy of the page that was last read from disk
  int64_t loaded_block_ = -1;
};

}  // namespace aglet::exec
