// Flink's formats: the bytes of a message or a line to rows.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/change_batch.h"
#include "base/options.h"
#include "base/result.h"
#include "base/row_limit.h"
#include "base/runtime.h"
#include "base/types.h"

namespace aglet::formats {

// Of a message, or of a record in a file.
constexpr int64_t kMaxMessageBytes = kMaxRowBytes;

struct FormatRequest {
  std::string name;  // "debezium-json"
  // "value.debezium-json.". A key that the format does not know is refused under it, and under "aglet." and it.
  std::string option_prefix;
  Options options;              // the table's
  std::vector<Column> columns;  // all that a message holds, in order
  // In output order. Indices into `columns`, and past their end into `metadata`.
  std::vector<int> wanted;
  std::vector<Column> metadata;  // among those of FormatMetadata
  Runtime runtime;
};

// Gathers the rows of many messages into one batch. Used by one thread at a time.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Adds the message's rows, which may be none or several. If it is unreadable, adds nothing and returns Invalid with
  // the column and the cause; the decoder can go on with the next.
  virtual Status Add(std::string_view message) = 0;

  // Since the last Finish.
  virtual int64_t rows() const = 0;
  virtual Result<ChangeBatch> Finish() = 0;
};

// A format whose options have been checked. Safe from any thread.
class Format {
 public:
  virtual ~Format() = default;

  virtual bool retracts() const = 0;
  // ignore-parse-errors: the source keeps an unreadable message in its Rejects and goes on.
  virtual bool tolerant() const = 0;
  virtual Result<std::unique_ptr<Decoder>> MakeDecoder() const = 0;
};

Result<std::unique_ptr<Format>> OpenFormat(const FormatRequest& request);

// The metadata that a format offers, each named by its key. Empty for an unknown format.
std::vector<Column> FormatMetadata(std::string_view name);

}  // namespace aglet::formats
