// The framing of log files and of the old archive: blocks back to back, integers big-endian.
//   "#HUDI#"
//   i64 L      the bytes after this field
//   i32 1      format version
//   i32 type
//   header     i32 count, then for each: i32 key, i32 length, UTF-8
//   i64 n, then n bytes of content
//   footer     like the header, but Hudi 1.x fails on any entry
//   i64 L + 6
// Java also fails on a header key that it does not know, and reads the command type only of commands. So in other
// blocks Aglet keeps under that key "xxh3 <16 hex digits> <16 hex digits>": checksums of the type with the rest of the
// header, and of the content.
// The content of an Avro block is i32 version, i32 count, then for each record i32 length and an Avro datum.
// Errors here do not name the file; the caller does.
#pragma once

#include <arrow/io/type_fwd.h>
#include <arrow/type_fwd.h>

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace aglet::hudi {

enum class LogBlockType : int32_t { kCommand, kDelete, kCorrupt, kAvro, kHFile, kParquet, kChangeData };

enum class LogHeaderKey : int32_t {
  kInstantTime,
  kTargetInstantTime,
  kSchema,
  kCommandType,
  kCompactedBlockTimes,
  kRecordPositions,
  kBlockIdentifier,
  kIsPartial,
};
using LogHeader = std::map<LogHeaderKey, std::string>;

struct LogFrame {
  LogBlockType type = LogBlockType::kCorrupt;  // kCorrupt: torn or damaged, with as much of its header as is legible
  LogHeader header;
  bool is_torn = false;  // kCorrupt, and it stops short as a dead writer would leave it
  int64_t offset = 0;    // of its magic
  int64_t content_offset = 0;
  int64_t content_size = 0;
  std::string content_checksum;  // empty if it has none
  int64_t end = 0;               // where the next block begins, or the file ends

  // Empty if absent.
  std::string_view Get(LogHeaderKey key) const;
};

// The block that begins at `offset`, before the end of the file. Its content is not read. Only I/O fails.
Result<LogFrame> ReadLogFrame(arrow::io::RandomAccessFile& file, int64_t file_size, int64_t offset);

// What goes before and after a block's content.
struct LogEnvelope {
  std::string front;
  std::string back;
};
// The content is given in two parts.
LogEnvelope MakeLogEnvelope(LogBlockType type, LogHeader header, std::string_view prefix, std::string_view rest);

// The whole content, held to its checksum.
Result<std::shared_ptr<arrow::Buffer>> ReadLogContent(arrow::io::RandomAccessFile& file, const LogFrame& frame);

// What the content of an Avro block begins with.
std::string AvroContentPrefix(int64_t record_count);
// A whole Avro block.
std::string MakeAvroBlock(const LogHeader& header, std::span<const std::string> datums);

// Reads the records of an Avro block, a piece of the file at a time.
class AvroBlockRecords {
 public:
  // Several `threads` each read a part of a larger piece.
  static Result<AvroBlockRecords> Open(std::shared_ptr<arrow::io::RandomAccessFile> file, const LogFrame& frame,
                                       int threads = 1);

  int64_t remaining() const { return remaining_; }
  // Replaces `datums` with the next records: at least one unless none remain, and at most `limit` or about
  // a megabyte. They lie in piece(), which the next call may replace.
  Status Next(int64_t limit, std::vector<std::string_view>& datums);
  const std::shared_ptr<arrow::Buffer>& piece() const { return piece_; }

 private:
  AvroBlockRecords() = default;
  Status Load(int64_t at_least);

  std::shared_ptr<arrow::io::RandomAccessFile> file_;
  std::shared_ptr<arrow::Buffer> piece_;
  std::string_view unread_;  // the tail of piece_
  int64_t offset_ = 0;       // of unread_ in the file
  int64_t end_ = 0;
  int64_t remaining_ = 0;
  int threads_ = 1;
};

}  // namespace aglet::hudi
