#include "exec/stateful/record_log.h"

#include <algorithm>
#include <bit>

namespace aglet::exec {
namespace {

constexpr std::string_view kEmptyRecord = "    ";  // four zeros
// Copying this much more costs about as much as one more system call.
constexpr size_t kMostGapBytes = 4096;
constexpr size_t kMostFetchedBytes = 2 << 20;

Numbers Header(const RecordLog::Record& record, size_t words) {
  return Numbers(words, record.removed + 2 * record.supersedes, record.key.size(), record.value.size());
}

size_t FlagsOffset(const char* start) {
  const char* in = start;
  ReadInteger(in);
  return in - start;
}

size_t WrittenBytes(std::string_view header, const RecordLog::Record& record) {
  return header.size() + record.key.size() + record.value.size();
}

void Write(char* out, std::string_view header, const RecordLog::Record& record) {
  for (const char byte : header) *out++ = byte;
  std::ranges::copy(record.value, std::ranges::copy(record.key, out).out);
}

}  // namespace

RecordLog::RecordLog(int64_t memory_bytes, OverflowFile& file)
    : file_(file), offset_bits_(std::bit_width(BlockBytes(memory_bytes) / kWordBytes) - 1), segments_(1) {}

RecordLog::Address RecordLog::Append(const Record& record, bool saved) {
  size_t words = (std::max(record.bytes, 4 + record.key.size() + record.value.size()) + kWordBytes - 1) / kWordBytes;
  Numbers header = Header(record, words);
  while (WrittenBytes(header, record) > words * kWordBytes) header = Header(record, ++words);
  const size_t bytes = words * kWordBytes;

  size_t id = open_[saved];
  if (bytes > segment_bytes() / 4) {
    id = AddSegment(bytes);
  } else if (segments_[id].used + bytes > segments_[id].capacity) {
    id = open_[saved] = AddSegment(segment_bytes());
  }
  Segment& segment = segments_[id];
  const size_t offset = std::exchange(segment.used, segment.used + bytes);
  Write(segment.bytes.get() + offset, header, record);
  segment.live += bytes;
  ++segment.records;
  if (saved) segment.saved = segment.used;
  return AddressOf(id, offset);
}

bool RecordLog::Overwrite(Address address, const Record& record) {
  const Segment& segment = segments_[SegmentOf(address)];
  if (!segment.bytes || IsSaved(address)) return false;
  char* start = segment.bytes.get() + OffsetOf(address);
  const size_t words = BytesOf(start) / kWordBytes;
  const Numbers header = Header(record, words);
  const size_t bytes = WrittenBytes(header, record);
  // One that has shrunk much moves, to give its room back.
  if (bytes > words * kWordBytes || 2 * bytes + 64 < words * kWordBytes) return false;
  Write(start, header, record);
  return true;
}

void RecordLog::Release(Address address, size_t bytes) {
  Segment& segment = segments_[SegmentOf(address)];
  segment.live -= bytes;
  if (segment.bytes) {
    segment.bytes[OffsetOf(address) + FlagsOffset(segment.bytes.get() + OffsetOf(address))] = kReleasedByte;
  } else {
    segment.hides_dead = true;
  }
}

void RecordLog::List(size_t id, size_t offset, std::vector<std::pair<Address, Record>>& records) {
  const Segment& segment = segments_[id];
  const char* bytes = segment.bytes.get();
  if (bytes == nullptr) {
    list_buffer_.resize(segment.used);
    file_.Read(segment.file_offset + offset, std::span(list_buffer_).subspan(offset));
    bytes = list_buffer_.data();
  }
  records.clear();
  while (offset < segment.used && file_.status().ok()) {
    const char* start = bytes + offset;
    if (start[FlagsOffset(start)] != kReleasedByte) {
      auto& [address, record] = records.emplace_back();
      address = AddressOf(id, offset);
      Parse(start, record);
    }
    offset += BytesOf(start);
  }
}

void RecordLog::Spill(size_t id) {
  Segment& segment = segments_[id];
  segment.file_offset = file_.Allocate(std::max<size_t>(segment.capacity, kLeastBlockBytes));
  file_.Write(segment.file_offset, {segment.bytes.get(), segment.used});
  segment.bytes.reset();
  memory_bytes_ -= segment.capacity;
}

void RecordLog::Free(size_t id) {
  const Segment segment = std::exchange(segments_[id], {});
  if (segment.bytes) {
    memory_bytes_ -= segment.capacity;
  } else {
    file_.Free(segment.file_offset, std::max<size_t>(segment.capacity, kLeastBlockBytes));
    ForgetFetched();
  }
  free_.push_back(id);
}

size_t RecordLog::AddSegment(size_t capacity) {
  if (free_.empty()) {
    if (AddressOf(segments_.size(), 0) >> HashIndex::kAddressBits != 0) {
      file_.Fail(Status::CapacityError("one step of the query holds over 128 GB of state; set table.exec.state.ttl"));
    }
    free_.push_back(segments_.size());
    segments_.emplace_back();
  }
  const size_t id = free_.back();
  free_.pop_back();
  segments_[id] = {.bytes = NewBlock(capacity), .capacity = capacity, .serial = ++segments_made_};
  memory_bytes_ += capacity;
  return id;
}

void RecordLog::Prefetch(std::span<const Address> addresses) {
  std::vector<Address> on_disk;
  for (const Address address : addresses) {
    if (const char* bytes = segments_[SegmentOf(address)].bytes.get()) {
      __builtin_prefetch(bytes + OffsetOf(address));
      __builtin_prefetch(bytes + OffsetOf(address) + 64);
    } else {
      on_disk.push_back(address);
    }
  }
  if (on_disk.empty()) return;
  ForgetFetched();
  fetched_.reserve(on_disk.size());
  std::ranges::sort(on_disk);
  for (size_t first = 0, end = 0; first < on_disk.size() && fetched_bytes_.size() < kMostFetchedBytes; first = end) {
    for (end = first + 1; end < on_disk.size() && SegmentOf(on_disk[end]) == SegmentOf(on_disk[first]) &&
                          (on_disk[end] - on_disk[end - 1]) * kWordBytes <= kMostGapBytes;) {
      ++end;
    }
    Fetch(std::span(on_disk).subspan(first, end - first));
  }
}

const char* RecordLog::ReadFromDisk(Address address) {
  auto found = fetched_.find(address);
  if (found == fetched_.end()) {
    if (fetched_bytes_.size() > 2 * kMostFetchedBytes) ForgetFetched();
    Fetch({&address, 1});
    found = fetched_.find(address);
  }
  return file_.status().ok() ? fetched_bytes_.data() + found->second : kEmptyRecord.data();
}

void RecordLog::Fetch(std::span<const Address> neighbours) {
  const Segment& segment = segments_[SegmentOf(neighbours[0])];
  const size_t begin = OffsetOf(neighbours[0]);
  const auto read = [&](size_t from, size_t to) {
    if (read_buffer_.size() < to - begin) read_buffer_.resize(to - begin);
    file_.Read(segment.file_offset + from, {read_buffer_.data() + (from - begin), to - from});
    return file_.status().ok();
  };
  // The last one's size is guessed.
  const size_t last = OffsetOf(neighbours.back());
  const size_t end = std::min(segment.used, last + 64 + 2 * segment.used / segment.records);
  if (!read(begin, end)) return;
  const size_t true_end = last + BytesOf(read_buffer_.data() + (last - begin));
  if (true_end > end && !read(end, true_end)) return;
  for (const Address address : neighbours) {
    const char* start = read_buffer_.data() + (OffsetOf(address) - begin);
    if (fetched_.emplace(address, fetched_bytes_.size()).second) fetched_bytes_.append(start, BytesOf(start));
  }
}

void RecordLog::ForgetFetched() {
  fetched_.clear();
  fetched_bytes_.clear();
}

}  // namespace aglet::exec
