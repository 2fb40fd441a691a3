#pragma once

#include <absl/container/flat_hash_map.h>

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "exec/stateful/encoding.h"
#include "exec/stateful/hash_index.h"
#include "exec/stateful/overflow_file.h"

namespace aglet::exec {

// Keys with their values, appended to segments that lie in memory or on disk. A record that has been saved is never
// changed again, so what follows a segment's `saved` mark is what the next commit must save.
class RecordLog {
 public:
  using Address = HashIndex::Address;

  // In a segment: its size in words, its flags, the sizes of its key and value, then these.
  struct Record {
    std::string_view key;
    std::string_view value;
    bool removed = false;     // it only says that a saved key is gone
    bool supersedes = false;  // its key has been saved before
    size_t bytes = 0;         // with room to grow
  };

  struct Segment {
    Block bytes;  // null if it is on disk or free
    int64_t file_offset = -1;
    size_t capacity = 0;  // 0 if it is free
    size_t used = 0;
    size_t saved = 0;
    size_t live = 0;
    size_t records = 0;
    bool hides_dead = false;  // whether List may give records that were released
    int64_t serial = 0;
  };

  RecordLog(int64_t memory_bytes, OverflowFile& file);

  // Valid until the next call. After a failure of the file it is empty.
  void Read(Address address, Record& record) {
    const Segment& segment = segments_[SegmentOf(address)];
    Parse(segment.bytes ? segment.bytes.get() + OffsetOf(address) : ReadFromDisk(address), record);
  }

  // Readies records for Read. Those on disk are read together where they lie close.
  void Prefetch(std::span<const Address> addresses);

  // With `record.bytes` of room, if it needs less.
  Address Append(const Record& record, bool saved);
  // Only if the old one is in memory, has not been saved, and has the room.
  bool Overwrite(Address address, const Record& record);
  void Release(Address address, size_t bytes);
  bool IsSaved(Address address) const { return OffsetOf(address) < segments_[SegmentOf(address)].saved; }

  // A segment's records from an offset on, but for those that were released while in memory.
  // They are valid until the next List, or Free.
  void List(size_t segment, size_t offset, std::vector<std::pair<Address, Record>>& records);
  void MarkSaved(size_t segment) { segments_[segment].saved = segments_[segment].used; }
  void Spill(size_t segment);
  void Free(size_t segment);

  // Whether records are still appended to it.
  bool IsOpen(size_t segment) const { return segment == open_[0] || segment == open_[1]; }
  const std::vector<Segment>& segments() const { return segments_; }
  size_t segment_bytes() const { return kWordBytes << offset_bits_; }
  int64_t segments_made() const { return segments_made_; }
  int64_t memory_bytes() const { return memory_bytes_; }

 private:
  static constexpr size_t kWordBytes = 4;
  static constexpr char kReleasedByte = kZeroByte + 4;  // in place of the flags

  static size_t BytesOf(const char* start) { return ReadInteger(start) * kWordBytes; }

  static void Parse(const char* start, Record& record) {
    record.bytes = ReadInteger(start) * kWordBytes;
    const int64_t flags = ReadInteger(start);
    record.removed = (flags & 1) != 0;
    record.supersedes = (flags & 2) != 0;
    const size_t key_bytes = ReadInteger(start);
    const size_t value_bytes = ReadInteger(start);
    record.key = {start, key_bytes};
    record.value = {start + key_bytes, value_bytes};
  }

  size_t SegmentOf(Address address) const { return address >> offset_bits_; }
  size_t OffsetOf(Address address) const { return (address & ((1 << offset_bits_) - 1)) * kWordBytes; }
  Address AddressOf(size_t segment, size_t offset) const { return segment << offset_bits_ | offset / kWordBytes; }

  size_t AddSegment(size_t capacity);
  const char* ReadFromDisk(Address address);
  void Fetch(std::span<const Address> neighbours);
  void ForgetFetched();

  OverflowFile& file_;
  int offset_bits_;
  std::vector<Segment> segments_;  // the first is never used
  std::vector<size_t> free_;
  std::array<size_t, 2> open_{};  // for records that are not saved, and that are
  int64_t segments_made_ = 0;
  int64_t memory_bytes_ = 0;

  absl::flat_hash_map<Address, size_t> fetched_;  // records read from disk, by their place in fetched_bytes_
  std::string fetched_bytes_;
  std::vector<char> read_buffer_;
  std::vector<char> list_buffer_;
};

}  // namespace aglet::exec
