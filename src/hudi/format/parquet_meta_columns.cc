#include "hudi/format/parquet_meta_columns.h"

#include <arrow/array.h>
#include <parquet/column_page.h>
#include <parquet/platform.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "hudi/format/avro_binary.h"

namespace aglet::hudi {
namespace {

// A page's buffer begins with this much room for the levels, whose size is known only when it ends.
constexpr int64_t kLevelsRoom = 16;
constexpr int64_t kValuesPerStep = 1024;
constexpr size_t kMaxStatisticBytes = 4096;

void StartPage(ByteBuffer& page) {
  page.Clear();
  page.Commit(page.Reserve(kLevelsRoom) + kLevelsRoom);
}

// Avro's zigzag of a count is the count shifted left by one, which is the header of a run.
char* PutRunHeader(char* out, int64_t count) { return PutAvroLong(out, count); }

char* PutPlain(char* out, std::string_view value) {
  const auto size = static_cast<uint32_t>(value.size());
  std::memcpy(out, &size, 4);
  return PutBytes(out + 4, value);
}

std::shared_ptr<arrow::Buffer> Compress(parquet::PageWriter& pages, std::string_view bytes,
                                        const std::shared_ptr<arrow::ResizableBuffer>& scratch) {
  auto plain = std::make_shared<arrow::Buffer>(bytes);
  if (!pages.has_compressor()) return plain;
  pages.Compress(*plain, scratch.get());
  return scratch;
}

parquet::EncodedStatistics StatisticsOf(const TextBounds& bounds) {
  parquet::EncodedStatistics statistics;
  statistics.set_null_count(0);
  if (!bounds.empty) statistics.set_min(bounds.min).set_max(bounds.max).ApplyStatSizeLimits(kMaxStatisticBytes);
  return statistics;
}

void WriteDataPage(parquet::PageWriter& pages, ByteBuffer& page, int64_t first_row, int64_t count,
                   const TextBounds& bounds, parquet::Encoding::type encoding,
                   const std::shared_ptr<arrow::ResizableBuffer>& scratch) {
  char run[kMaxAvroLongBytes + 1];
  char* end = PutRunHeader(run, count);
  *end++ = 1;
  const int64_t start = kLevelsRoom - 4 - (end - run);
  PutPlain(page.data() + start, {run, end});
  const std::string_view bytes = page.view().substr(start);
  pages.WriteDataPage(parquet::DataPageV1(Compress(pages, bytes, scratch), static_cast<int32_t>(count), encoding,
                                          parquet::Encoding::RLE, parquet::Encoding::RLE, std::ssize(bytes),
                                          StatisticsOf(bounds), first_row));
}

void CloseChunk(ChunkSink& sink, const TextBounds& bounds, bool has_dictionary) {
  sink.metadata->SetStatistics(StatisticsOf(bounds));
  sink.pages->Close(has_dictionary, /*fallback=*/false);
}

// A key with its first eight bytes as a number, which settles most comparisons.
struct OrderedKey {
  uint64_t prefix;
  std::string_view text;

  // `readable_end` is where the memory that holds `key` ends.
  OrderedKey(std::string_view key, const char* readable_end) : prefix(0), text(key) {
    if (readable_end - key.data() >= 8) {
      std::memcpy(&prefix, key.data(), 8);
      if (key.size() < 8) prefix &= (uint64_t{1} << 8 * key.size()) - 1;
    } else {
      PutBytes(reinterpret_cast<char*>(&prefix), key);
    }
    prefix = SwapBytes(prefix);
  }

  bool operator<(const OrderedKey& other) const {
    return prefix != other.prefix ? prefix < other.prefix : text < other.text;
  }
};

}  // namespace

void TextBounds::Add(std::string_view text) {
  if (empty || text < min) min = text;
  if (empty || text > max) max = text;
  empty = false;
}

void TextBounds::Add(const TextBounds& other) {
  if (other.empty) return;
  Add(other.min);
  Add(other.max);
}

PlainTextChunk::PlainTextChunk(ChunkSink sink) : sink_(std::move(sink)), compressed_(parquet::AllocateBuffer()) {
  StartPage(page_);
}

void PlainTextChunk::Commit(char* end, int64_t count) {
  page_.Commit(end);
  page_values_ += count;
  if (page_.size() >= kParquetPageBytes) EndPage();
}

void PlainTextChunk::EndPage() {
  WriteDataPage(*sink_.pages, page_, earlier_values_, page_values_, page_bounds_, parquet::Encoding::PLAIN,
                compressed_);
  earlier_values_ += std::exchange(page_values_, 0);
  bounds_.Add(std::exchange(page_bounds_, {}));
  StartPage(page_);
}

void PlainTextChunk::AppendKeys(const arrow::StringArray& keys) {
  const int32_t* offsets = keys.raw_value_offsets();
  const char* text = reinterpret_cast<const char*>(keys.raw_data());
  const char* text_end = text + offsets[keys.length()];
  for (int64_t first = 0; first < keys.length(); first += kValuesPerStep) {
    OrderedKey min(keys.GetView(first), text_end);
    OrderedKey max = min;
    const int64_t last = std::min(first + kValuesPerStep, keys.length());
    char* out = page_.Reserve(offsets[last] - offsets[first] + 4 * (last - first));
    for (int64_t row = first; row < last; ++row) {
      const OrderedKey key({text + offsets[row], text + offsets[row + 1]}, text_end);
      if (max < key) max = key;
      if (key < min) min = key;
      out = PutPlain(out, key.text);
    }
    page_bounds_.Add(min.text);
    page_bounds_.Add(max.text);
    Commit(out, last - first);
  }
}

void PlainTextChunk::AppendSequenceNumbers(const arrow::StringArray* kept, int64_t count, SequenceNumbers& numbers) {
  for (int64_t first = 0; first < count; first += kValuesPerStep) {
    const int64_t last = std::min(first + kValuesPerStep, count);
    const int64_t kept_bytes = kept ? kept->value_offset(last) - kept->value_offset(first) : 0;
    char* out = page_.Reserve(kept_bytes + (last - first) * (4 + numbers.max_size()));
    for (int64_t row = first; row < last; ++row) {
      if (kept && kept->IsValid(row)) {
        out = PutPlain(out, kept->GetView(row));
      } else {
        const auto size = static_cast<uint32_t>(numbers.next_size());
        std::memcpy(out, &size, 4);
        out = numbers.PutNext(out + 4);
      }
    }
    Commit(out, last - first);
  }
}

void PlainTextChunk::Close() {
  if (page_values_ > 0) EndPage();
  CloseChunk(sink_, bounds_, /*has_dictionary=*/false);
}

int64_t PlainTextChunk::bytes() const { return sink_.pages->total_compressed_bytes_written() + page_.size() / 2; }

void RunTextChunk::EndRun() {
  if (run_length_ > 0) runs_.push_back({run_index_, static_cast<int32_t>(std::exchange(run_length_, 0))});
}

void RunTextChunk::StartRun(std::string_view value) {
  EndRun();
  const auto [entry, added] = indices_.try_emplace(value, indices_.size());
  if (added) {
    dictionary_.Commit(PutPlain(dictionary_.Reserve(4 + std::ssize(value)), value));
    bounds_.Add(value);
  }
  run_value_ = value;
  run_index_ = entry->second;
}

void RunTextChunk::Close() {
  EndRun();
  constexpr auto kEncoding = parquet::Encoding::PLAIN_DICTIONARY;
  sink_.pages->WriteDictionaryPage(
      {std::make_shared<arrow::Buffer>(dictionary_.view()), static_cast<int32_t>(indices_.size()), kEncoding});

  const int width = std::max<int>(1, std::bit_width(indices_.size() - 1));
  ByteBuffer page;
  StartPage(page);
  page.AppendRaw<uint8_t>(width);
  int64_t count = 0;
  for (const Run& run : runs_) {
    char* out = PutRunHeader(page.Reserve(kMaxAvroLongBytes + 4), run.length);
    std::memcpy(out, &run.index, 4);
    page.Commit(out + (width + 7) / 8);
    count += run.length;
  }
  WriteDataPage(*sink_.pages, page, 0, count, bounds_, kEncoding, parquet::AllocateBuffer());
  CloseChunk(sink_, bounds_, /*has_dictionary=*/true);
}

}  // namespace aglet::hudi
