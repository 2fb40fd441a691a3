// One file, as a series of pieces. Cutting them is quick and done in order; they are decoded side by side.
#pragma once

#include <arrow/io/type_fwd.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/files/ledger.h"
#include "connectors/files/listing.h"
#include "connectors/formats/csv_decoder.h"

namespace aglet::files {

struct FileTask {
  ListedFile file;
  std::optional<FileMark> earlier;  // where to go on, if the file still starts as it did
  // Of the files that have gone, those of the same size and time. This may be one of them, renamed.
  std::shared_ptr<const std::vector<FileMark>> gone;
  bool settled = true;
  // Of a Parquet file, only the row groups that begin in this part of its rows.
  double begin = 0;
  double end = 1;
};

class FileReader;

struct Piece {
  struct Reject {
    formats::Record record;
    Status cause;
  };

  // From the file's reader: records or, of Parquet, rows.
  std::shared_ptr<arrow::Buffer> text;
  std::vector<formats::Record> records;
  std::shared_ptr<const formats::CsvLayout> layout;
  ChangeBatch batch;
  std::optional<FileMark> mark;  // after this piece; none if nothing was learnt
  bool last = false;
  // A reader may leave the rest of its file to another, which can work beside it. It then ends with `hands_over`.
  std::shared_ptr<FileReader> rest;
  bool hands_over = false;
  bool waits = false;   // for the file to be completed
  double fraction = 0;  // of the task, read so far
  std::string notice;
  std::string warning;

  // From decoding.
  std::vector<Reject> rejects;
  int64_t empty_rows = 0;
};

class FileReader {
 public:
  // `decoder` is null for Parquet, and is only consulted during this call. The others must outlive the reader.
  static Result<std::unique_ptr<FileReader>> Open(const Settings& settings, Storage& storage, const FileTask& task,
                                                  const formats::Decoder* decoder);
  virtual ~FileReader() = default;

  // Until one is the last, or hands over.
  virtual Result<Piece> Next() = 0;
};

// Turns the piece's records into its batch, and adds the columns that the file's place gives.
Status DecodePiece(const Settings& settings, const Storage& storage, const ListedFile& file, formats::Decoder* decoder,
                   Piece& piece);

// "/data/a.csv, line 7"
std::string PlaceOf(const Storage& storage, const ListedFile& file, int64_t line);

}  // namespace aglet::files
