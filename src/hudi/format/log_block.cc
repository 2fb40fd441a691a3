#include "hudi/format/log_block.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <fmt/format.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <utility>

#include "base/parallel.h"
#include "hudi/format/byte_buffer.h"

namespace aglet::hudi {
namespace {

constexpr std::string_view kMagic = "#HUDI#";
constexpr int64_t kMagicBytes = 6;
constexpr int32_t kFormatVersion = 1;
constexpr int32_t kAvroContentVersion = 3;
constexpr int32_t kMaxHeaderEntries = 64;
constexpr int64_t kMaxHeaderValueBytes = 16 << 20;
constexpr int64_t kHeaderReadBytes = 8 << 10;
constexpr int64_t kPieceBytes = 1 << 20;

constexpr LogHeaderKey kChecksumKey = LogHeaderKey::kCommandType;
constexpr std::string_view kChecksumLabel = "xxh3 ";

std::string Checksum(std::string_view first, std::string_view second) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_64bits_reset(&state);
  XXH3_64bits_update(&state, first.data(), first.size());
  XXH3_64bits_update(&state, second.data(), second.size());
  return fmt::format("{:016x}", XXH3_64bits_digest(&state));
}

void AppendHeader(std::string& out, const LogHeader& header) {
  AppendBigEndian<int32_t>(out, header.size());
  for (const auto& [key, value] : header) {
    AppendBigEndian(out, key);
    AppendBigEndian<int32_t>(out, value.size());
    out += value;
  }
}

std::string EncodeTypeAndHeader(LogBlockType type, const LogHeader& header) {
  std::string bytes;
  AppendBigEndian(bytes, type);
  AppendHeader(bytes, header);
  return bytes;
}

// What comes before the content's checksum. `header` is without the checksums.
std::string ChecksumPrefix(LogBlockType type, const LogHeader& header) {
  return fmt::format("{}{} ", kChecksumLabel, Checksum(EncodeTypeAndHeader(type, header), ""));
}

// Reads ahead through a file. Past its end, or after an error, it gives nothing.
class Cursor {
 public:
  Cursor(arrow::io::RandomAccessFile& file, int64_t file_size, int64_t offset)
      : file_(file), file_size_(file_size), offset_(offset) {}

  const Status& status() const { return status_; }
  bool ran_out() const { return ran_out_; }
  int64_t offset() const { return offset_; }

  void Skip(int64_t size) {
    ran_out_ |= size < 0 || size > file_size_ - offset_;
    if (ran_out_) return;
    offset_ += size;
    ahead_.remove_prefix(std::min<size_t>(size, ahead_.size()));
  }

  std::string_view Read(int64_t size) {
    if (!ran_out_ && size > std::ssize(ahead_) && size <= file_size_ - offset_) {
      status_ = file_.ReadAt(offset_, std::min(std::max(size, kHeaderReadBytes), file_size_ - offset_)).Value(&piece_);
      ahead_ = status_.ok() ? std::string_view(*piece_) : "";
    }
    ran_out_ |= size > std::ssize(ahead_);
    const std::string_view bytes = ahead_.substr(0, size);
    Skip(size);
    return ran_out_ ? "" : bytes;
  }

  template <typename T>
  T ReadInteger() {
    return LoadBigEndian<T>(Read(sizeof(T)));
  }

 private:
  arrow::io::RandomAccessFile& file_;
  int64_t file_size_;
  int64_t offset_;
  std::shared_ptr<arrow::Buffer> piece_;
  std::string_view ahead_;
  Status status_;
  bool ran_out_ = false;
};

bool ReadHeader(Cursor& cursor, LogHeader& header) {
  const auto count = cursor.ReadInteger<int32_t>();
  if (count < 0 || count > kMaxHeaderEntries) return false;
  for (int32_t i = 0; i < count && !cursor.ran_out(); ++i) {
    const auto key = static_cast<LogHeaderKey>(cursor.ReadInteger<int32_t>());
    const auto size = cursor.ReadInteger<int32_t>();
    if (key == LogHeaderKey::kRecordPositions) {  // large, and of no use to a merge by key
      cursor.Skip(size);
    } else if (size < 0 || size > kMaxHeaderValueBytes) {
      return false;
    } else if (const std::string_view value = cursor.Read(size); !cursor.ran_out()) {
      header[key] = value;
    }
  }
  return !cursor.ran_out();
}

// The block, taking `limit` for the file's end. A damaged one is left without its `end`, and is torn if it runs out.
Result<LogFrame> ParseFrame(arrow::io::RandomAccessFile& file, int64_t limit, int64_t offset) {
  LogFrame frame{.offset = offset};
  Cursor cursor(file, limit, offset);
  const auto parse = [&] {
    if (cursor.Read(kMagicBytes) != kMagic) return false;
    const auto length = cursor.ReadInteger<int64_t>();
    const int64_t start = cursor.offset();
    if (cursor.ReadInteger<int32_t>() != kFormatVersion) return false;
    const auto type = static_cast<LogBlockType>(cursor.ReadInteger<int32_t>());
    if (!ReadHeader(cursor, frame.header)) return false;
    frame.content_size = cursor.ReadInteger<int64_t>();
    frame.content_offset = cursor.offset();
    if (frame.content_size > length) return false;
    cursor.Skip(frame.content_size);
    LogHeader footer;
    if (!ReadHeader(cursor, footer)) return false;
    const auto trailer = cursor.ReadInteger<int64_t>();
    if (cursor.ran_out() || cursor.offset() - start != length || trailer != length + kMagicBytes) return false;
    if (frame.Get(kChecksumKey).starts_with(kChecksumLabel)) {
      const std::string sums = std::move(frame.header.extract(kChecksumKey).mapped());
      const std::string expected = ChecksumPrefix(type, frame.header);
      if (!sums.starts_with(expected)) {
        frame.header.clear();
        return false;
      }
      frame.content_checksum = sums.substr(expected.size());
    }
    frame.type = type;
    return true;
  };
  if (parse()) frame.end = cursor.offset();
  ARROW_RETURN_NOT_OK(cursor.status());
  frame.is_torn = cursor.ran_out();
  return frame;
}

// The next magic that begins a block and is not just part of a value, or else the end of the file.
Result<int64_t> FindNextFrame(arrow::io::RandomAccessFile& file, int64_t file_size, int64_t offset) {
  std::string version;
  AppendBigEndian(version, kFormatVersion);
  constexpr int64_t kVersionOffset = kMagicBytes + 8;
  for (; offset < file_size; offset += kPieceBytes) {
    ARROW_ASSIGN_OR_RAISE(const auto piece,
                          file.ReadAt(offset, std::min(kPieceBytes + kVersionOffset + 3, file_size - offset)));
    const std::string_view bytes(*piece);
    for (size_t at = bytes.find(kMagic); at != std::string_view::npos; at = bytes.find(kMagic, at + 1)) {
      if (bytes.substr(std::min(at + kVersionOffset, bytes.size())).starts_with(version)) return offset + at;
    }
  }
  return file_size;
}

}  // namespace

std::string_view LogFrame::Get(LogHeaderKey key) const {
  const auto found = header.find(key);
  return found == header.end() ? std::string_view() : found->second;
}

Result<LogFrame> ReadLogFrame(arrow::io::RandomAccessFile& file, int64_t file_size, int64_t offset) {
  ARROW_ASSIGN_OR_RAISE(LogFrame frame, ParseFrame(file, file_size, offset));
  if (frame.end != 0) return frame;

  // Again, so that nothing of the next block passes for this one's header.
  ARROW_ASSIGN_OR_RAISE(const int64_t end, FindNextFrame(file, file_size, offset + 1));
  ARROW_ASSIGN_OR_RAISE(frame, ParseFrame(file, end, offset));
  frame.end = end;
  // One that has its trailer was written whole, whatever its lengths say now.
  Cursor trailer(file, end, std::max(offset, end - 8));
  if (end - offset > 8 + kMagicBytes + 8 && trailer.ReadInteger<int64_t>() == end - offset - 8) frame.is_torn = false;
  ARROW_RETURN_NOT_OK(trailer.status());
  return frame;
}

LogEnvelope MakeLogEnvelope(LogBlockType type, LogHeader header, std::string_view prefix, std::string_view rest) {
  const int64_t content_size = std::ssize(prefix) + std::ssize(rest);
  if (type != LogBlockType::kCommand)
    header.emplace(kChecksumKey, ChecksumPrefix(type, header) + Checksum(prefix, rest));
  const std::string type_and_header = EncodeTypeAndHeader(type, header);
  LogEnvelope envelope{.front = std::string(kMagic)};
  AppendHeader(envelope.back, {});

  const int64_t length = 4 + std::ssize(type_and_header) + 8 + content_size + std::ssize(envelope.back) + 8;
  AppendBigEndian(envelope.front, length);
  AppendBigEndian(envelope.front, kFormatVersion);
  envelope.front += type_and_header;
  AppendBigEndian(envelope.front, content_size);
  AppendBigEndian(envelope.back, length + kMagicBytes);
  return envelope;
}

Result<std::shared_ptr<arrow::Buffer>> ReadLogContent(arrow::io::RandomAccessFile& file, const LogFrame& frame) {
  ARROW_ASSIGN_OR_RAISE(auto content, file.ReadAt(frame.content_offset, frame.content_size));
  if (!frame.content_checksum.empty() && frame.content_checksum != Checksum(std::string_view(*content), "")) {
    return Status::IOError("the block at byte ", frame.offset, " fails its checksum");
  }
  return content;
}

std::string AvroContentPrefix(int64_t record_count) {
  std::string prefix;
  AppendBigEndian(prefix, kAvroContentVersion);
  AppendBigEndian<int32_t>(prefix, record_count);
  return prefix;
}

std::string MakeAvroBlock(const LogHeader& header, std::span<const std::string> datums) {
  std::string content = AvroContentPrefix(std::ssize(datums));
  for (const std::string& datum : datums) {
    AppendBigEndian<int32_t>(content, datum.size());
    content += datum;
  }
  const LogEnvelope envelope = MakeLogEnvelope(LogBlockType::kAvro, header, "", content);
  return envelope.front + content + envelope.back;
}

Result<AvroBlockRecords> AvroBlockRecords::Open(std::shared_ptr<arrow::io::RandomAccessFile> file,
                                                const LogFrame& frame, int threads) {
  AvroBlockRecords records;
  records.threads_ = threads;
  records.file_ = std::move(file);
  records.offset_ = frame.content_offset;
  records.end_ = frame.content_offset + frame.content_size;
  // Only Aglet's blocks have checksums, and those are small.
  if (!frame.content_checksum.empty()) {
    ARROW_ASSIGN_OR_RAISE(records.piece_, ReadLogContent(*records.file_, frame));
    records.unread_ = std::string_view(*records.piece_);
  }
  ARROW_RETURN_NOT_OK(records.Load(8));
  records.remaining_ = LoadBigEndian<int32_t>(records.unread_.substr(4));
  records.unread_.remove_prefix(8);
  records.offset_ += 8;
  if (records.remaining_ < 0 || (records.remaining_ == 0) != (records.offset_ == records.end_)) {
    return Status::IOError("a block's count of records is wrong");
  }
  return records;
}

Status AvroBlockRecords::Load(int64_t at_least) {
  if (at_least <= std::ssize(unread_)) return Status::OK();
  if (at_least > end_ - offset_) return Status::IOError("a record runs past the end of its block");
  const int64_t size = std::min(std::max(at_least, threads_ * kPieceBytes), end_ - offset_);
  if (threads_ == 1) {
    ARROW_ASSIGN_OR_RAISE(piece_, file_->ReadAt(offset_, size));
    if (piece_->size() < size) return Status::IOError("it ends inside a block");
  } else {
    ARROW_ASSIGN_OR_RAISE(piece_, arrow::AllocateBuffer(size));
    ARROW_RETURN_NOT_OK(ComputeInParallel(threads_, threads_, [&](int64_t part) {
      const int64_t begin = size * part / threads_;
      const int64_t end = size * (part + 1) / threads_;
      return file_->ReadAt(offset_ + begin, end - begin, /*allow_short_read=*/false, piece_->mutable_data() + begin)
          .status();
    }));
  }
  unread_ = std::string_view(*piece_);
  return Status::OK();
}

Status AvroBlockRecords::Next(int64_t limit, std::vector<std::string_view>& datums) {
  datums.clear();
  if (remaining_ == 0) return Status::OK();
  const auto next_size = [&] { return int64_t{4} + LoadBigEndian<uint32_t>(unread_); };
  ARROW_RETURN_NOT_OK(Load(4));
  ARROW_RETURN_NOT_OK(Load(next_size()));
  limit = std::min(limit, remaining_);
  for (int64_t size = 0, end = offset_ + kPieceBytes;
       std::ssize(datums) < limit && offset_ < end && (size = next_size()) <= std::ssize(unread_);) {
    datums.emplace_back(unread_.data() + 4, size - 4);
    unread_.remove_prefix(size);
    offset_ += size;
  }
  remaining_ -= std::ssize(datums);
  if (remaining_ == 0 && offset_ != end_) return Status::IOError("a block has more records than it says");
  return Status::OK();
}

}  // namespace aglet::hudi
