// The meta columns outweigh a narrow table's data, and are too regular to be worth Parquet's general encoders. These
// write their pages directly. A version 1 page of a nullable column without nulls is:
//   u32 n, then n bytes of definition levels: one run, varint(count << 1) and the byte 1
//   plain values, each a u32 length and the bytes, or else the u8 width in bits of dictionary indices and their runs
// They throw what the Parquet library throws.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <parquet/column_writer.h>
#include <parquet/metadata.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "hudi/format/byte_buffer.h"
#include "hudi/format/sequence_numbers.h"
#include "hudi/format/stored_rows.h"

namespace aglet::hudi {

constexpr int64_t kParquetPageBytes = 256 << 10;

// Where a column's pages go for one row group.
struct ChunkSink {
  parquet::ColumnChunkMetaDataBuilder* metadata = nullptr;
  std::unique_ptr<parquet::PageWriter> pages;
};

// The least and greatest of some text.
struct TextBounds {
  std::string min;
  std::string max;
  bool empty = true;

  void Add(std::string_view text);
  void Add(const TextBounds& other);
};

// A column of distinct values, in plain pages.
class PlainTextChunk {
 public:
  explicit PlainTextChunk(ChunkSink sink);

  // Keeps their bounds, for bounds() and the statistics.
  void AppendKeys(const arrow::StringArray& keys);
  // Where `kept` or an entry of it is null, the next number.
  void AppendSequenceNumbers(const arrow::StringArray* kept, int64_t count, SequenceNumbers& numbers);
  void Close();

  const TextBounds& bounds() const { return bounds_; }  // once it is closed
  int64_t bytes() const;

 private:
  void Commit(char* end, int64_t count);
  void EndPage();

  ChunkSink sink_;
  ByteBuffer page_;
  int64_t page_values_ = 0;
  int64_t earlier_values_ = 0;
  TextBounds page_bounds_;
  std::shared_ptr<arrow::ResizableBuffer> compressed_;
  TextBounds bounds_;
};

// A column of a few values in long runs, as a dictionary and one page. A run costs the same whatever its length.
class RunTextChunk {
 public:
  explicit RunTextChunk(ChunkSink sink) : sink_(std::move(sink)) {}

  void Append(std::string_view value, int64_t count) {
    if (run_length_ == 0 || value != run_value_) StartRun(value);
    run_length_ += count;
  }
  void Close();

  int64_t bytes() const { return dictionary_.size() + runs_.size() * 2; }

 private:
  struct Run {
    int32_t index;
    int32_t length;
  };

  void StartRun(std::string_view value);
  void EndRun();

  ChunkSink sink_;
  absl::flat_hash_map<std::string, int32_t> indices_;
  ByteBuffer dictionary_;
  TextBounds bounds_;
  std::vector<Run> runs_;
  std::string run_value_;
  int32_t run_index_ = 0;
  int64_t run_length_ = 0;
};

}  // namespace aglet::hudi
