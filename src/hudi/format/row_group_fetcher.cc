#include "hudi/format/row_group_fetcher.h"

#include <arrow/io/caching.h>
#include <parquet/metadata.h>

#include <algorithm>
#include <utility>

namespace aglet::hudi {
namespace {

// Room for two of Aglet's row groups.
constexpr int64_t kMostFetchedBytes = 72 << 20;
// Fetching a gap this small takes less time than another request.
constexpr int64_t kGapBytes = 256 << 10;
constexpr int64_t kJoinedBytes = 8 << 20;

}  // namespace

RowGroupFetcher::RowGroupFetcher(std::shared_ptr<arrow::io::RandomAccessFile> input,
                                 std::shared_ptr<parquet::FileMetaData> metadata, parquet::ReaderProperties properties,
                                 std::vector<int> leaves)
    : input_(std::move(input)),
      metadata_(std::move(metadata)),
      properties_(std::move(properties)),
      leaves_(std::move(leaves)) {
  // For the groups that are too large to fetch whole.
  properties_.set_buffer_size(std::min<int64_t>(kMostFetchedBytes / (leaves_.size() + 1), kJoinedBytes));
}

RowGroupFetcher::~RowGroupFetcher() {
  for (const arrow::Future<>& fetch : under_way_) fetch.Wait();
}

std::unique_ptr<parquet::ParquetFileReader> RowGroupFetcher::Take(int group, std::optional<int> next) {
  std::erase_if(under_way_, [](const arrow::Future<>& fetch) { return fetch.is_finished(); });
  auto reader = std::exchange(ahead_group_, -1) == group ? std::move(ahead_) : Start(group);
  if (next && BytesOf(group) + BytesOf(*next) <= kMostFetchedBytes) {
    ahead_ = Start(*next);
    ahead_group_ = *next;
  }
  return reader;
}

int64_t RowGroupFetcher::BytesOf(int group) const {
  const auto columns = metadata_->RowGroup(group);
  int64_t bytes = 0;
  for (const int leaf : leaves_)
    bytes += std::clamp<int64_t>(columns->ColumnChunk(leaf)->total_compressed_size(), 0, INT32_MAX);
  return bytes;
}

std::unique_ptr<parquet::ParquetFileReader> RowGroupFetcher::Start(int group) {
  auto reader = parquet::ParquetFileReader::Open(input_, properties_, metadata_);
  if (BytesOf(group) > kMostFetchedBytes) return reader;
  arrow::io::CacheOptions options = arrow::io::CacheOptions::Defaults();
  options.hole_size_limit = kGapBytes;
  options.range_size_limit = kJoinedBytes;
  reader->PreBuffer({group}, leaves_, arrow::io::default_io_context(), options);
  under_way_.push_back(reader->WhenBuffered({group}, leaves_));
  return reader;
}

}  // namespace aglet::hudi
