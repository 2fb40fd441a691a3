#pragma once

#include <arrow/util/future.h>
#include <parquet/file_reader.h>

#include <memory>
#include <optional>
#include <vector>

namespace aglet::hudi {

// Fetches the wanted columns of a remote Parquet file's row groups in parallel, a group ahead of its reader as far as
// memory allows. It throws as Parquet does.
class RowGroupFetcher {
 public:
  RowGroupFetcher(std::shared_ptr<arrow::io::RandomAccessFile> input, std::shared_ptr<parquet::FileMetaData> metadata,
                  parquet::ReaderProperties properties, std::vector<int> leaves);
  // Waits for the requests that are under way.
  ~RowGroupFetcher();
  RowGroupFetcher(const RowGroupFetcher&) = delete;
  RowGroupFetcher& operator=(const RowGroupFetcher&) = delete;

  // A reader for this group alone.
  std::unique_ptr<parquet::ParquetFileReader> Take(int group, std::optional<int> next);

 private:
  int64_t BytesOf(int group) const;
  std::unique_ptr<parquet::ParquetFileReader> Start(int group);

  std::shared_ptr<arrow::io::RandomAccessFile> input_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  parquet::ReaderProperties properties_;
  std::vector<int> leaves_;
  int ahead_group_ = -1;
  std::unique_ptr<parquet::ParquetFileReader> ahead_;
  std::vector<arrow::Future<>> under_way_;
};

}  // namespace aglet::hudi
