#include "exec/stateful/hash_index.h"

#include <algorithm>

namespace aglet::exec {

HashIndex::HashIndex(int64_t memory_bytes, OverflowFile& file)
    : most_resident_pages_(std::max<int64_t>(memory_bytes * 7 / 8 / sizeof(Slots), 1 << kFirstDepth)),
      block_bytes_(BlockBytes(memory_bytes)),
      file_(file) {
  for (int page = 0; page < 1 << kFirstDepth; ++page) {
    AddPage(kFirstDepth, {}, 0);
    directory_.push_back(page);
  }
}

void HashIndex::Insert(uint32_t hash, Address address) {
  while (PageOf(hash).used >= kSlots * 3 / 4 && file_.status().ok()) Split(hash);
  if (!file_.status().ok()) return;
  Page& page = PageOf(hash);
  Slots& slots = Open(page);
  Place(slots, Tag(hash) | address);
  Store(page, slots);
  ++page.used;
  ++size_;
}

void HashIndex::Replace(uint32_t hash, Address address, Address replacement) {
  const Page& page = PageOf(hash);
  Slots& slots = Open(page);
  if (!file_.status().ok()) return;
  slots[Locate(slots, Tag(hash) | address)] = Tag(hash) | replacement;
  Store(page, slots);
}

void HashIndex::Erase(uint32_t hash, Address address) {
  Page& page = PageOf(hash);
  Slots& slots = Open(page);
  if (!file_.status().ok()) return;
  // Later slots of the run move back, if that leaves them at or after their home.
  size_t hole = Locate(slots, Tag(hash) | address);
  for (size_t at = (hole + 1) % kSlots; slots[at] != 0; at = (at + 1) % kSlots) {
    if ((at - Home(slots[at])) % kSlots >= (at - hole) % kSlots) slots[std::exchange(hole, at)] = slots[at];
  }
  slots[hole] = 0;
  Store(page, slots);
  --page.used;
  --size_;
}

uint64_t HashIndex::ListPage(uint32_t hash, std::vector<Address>& addresses) {
  const Page& page = PageOf(hash);
  for (const uint64_t slot : Open(page)) {
    if (slot != 0) addresses.push_back(slot & kAddressMask);
  }
  return uint64_t{hash | UINT32_MAX >> page.depth} + 1;
}

void HashIndex::Place(Slots& slots, uint64_t slot) {
  size_t at = Home(slot);
  while (slots[at] != 0) at = (at + 1) % kSlots;
  slots[at] = slot;
}

size_t HashIndex::Locate(const Slots& slots, uint64_t slot) {
  size_t at = Home(slot);
  while (slots[at] != slot) at = (at + 1) % kSlots;
  return at;
}

HashIndex::Slots& HashIndex::Load(const Page& page) {
  if (std::exchange(loaded_block_, page.block) != page.block) {
    file_.Read(page.block * sizeof(Slots), {reinterpret_cast<char*>(loaded_.data()), sizeof(Slots)});
  }
  return loaded_;
}

void HashIndex::Store(const Page& page, const Slots& slots) {
  if (!page.slots)
    file_.Write(page.block * sizeof(Slots), {reinterpret_cast<const char*>(slots.data()), sizeof(Slots)});
}

void HashIndex::AddPage(int depth, const Slots& slots, int used) {
  Page& page = pages_.emplace_back(Page{.used = static_cast<uint16_t>(used), .depth = static_cast<uint16_t>(depth)});
  if (resident_pages_ < most_resident_pages_) {
    const size_t offset = resident_pages_++ * sizeof(Slots) % block_bytes_;
    if (offset == 0) blocks_.push_back(NewBlock(block_bytes_));
    page.slots = new (blocks_.back().get() + offset) Slots(slots);
  } else {
    page.block = file_.Allocate(sizeof(Slots)) / sizeof(Slots);
    Store(page, slots);
  }
}

void HashIndex::Split(uint32_t hash) {
  if (PageOf(hash).depth == depth_) {
    std::vector<uint32_t> doubled(directory_.size() * 2);
    for (size_t i = 0; i < doubled.size(); ++i) doubled[i] = directory_[i / 2];
    directory_ = std::move(doubled);
    ++depth_;
  }
  Page& page = PageOf(hash);
  const int depth = ++page.depth;
  Slots& slots = Open(page);
  std::array<Slots, 2> halves{};
  std::array<int, 2> used{};
  for (const uint64_t slot : slots) {
    if (slot == 0) continue;
    const size_t half = slot >> (kAddressBits + 32 - depth) & 1;
    Place(halves[half], slot);
    ++used[half];
  }
  slots = halves[0];
  page.used = used[0];
  Store(page, slots);
  const size_t entries = size_t{1} << (depth_ - depth);
  std::fill_n(directory_.begin() + (hash >> (32 - depth) | 1) * entries, entries, pages_.size());
  AddPage(depth, halves[1], used[1]);
}

}  // namespace aglet::exec
