// Messages to a table's rows: the columns of their keys, of their values, and of their metadata.
#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "connectors/formats/format.h"
#include "connectors/kafka/fetcher.h"
#include "connectors/kafka/settings.h"

namespace aglet::kafka {

constexpr std::string_view kValueMetadataPrefix = "value.";

// Where each column of a scan comes from.
struct MessageLayout {
  struct Origin {
    std::optional<int> key;    // a column of what the key's format gives
    std::optional<int> value;  // likewise. If there are both, the key stands in for a value that lacks it
    std::string metadata;      // otherwise
  };

  static Result<MessageLayout> Make(const ScanRequest& request, const Settings& settings);

  std::unique_ptr<formats::Format> key;  // null if no column needs it
  std::unique_ptr<formats::Format> value;
  bool upserts = false;
  std::vector<Column> columns;
  std::vector<Origin> origins;
  bool numbers_splits = false;  // in one more column
};

struct Decoded {
  struct Reject {
    std::string place;
    std::string content;
    Status cause;
  };

  ChangeBatch batch;
  std::vector<Reject> rejects;
  size_t covered = 0;  // how many of those fetched. Fewer than all if the next has failed
  Status failure;
};

// Used by one thread at a time.
class MessageDecoder {
 public:
  static Result<MessageDecoder> Make(const MessageLayout& layout);

  Result<Decoded> Decode(std::span<const Fetched> fetched);

 private:
  explicit MessageDecoder(const MessageLayout& layout);

  // Sets `culprit` to the format that could not read its part.
  Status Add(const Fetched& fetched, const formats::Format*& culprit);
  Status AddKey(const rd_kafka_message_t& message);
  Result<ChangeBatch> Finish();
  Result<std::shared_ptr<arrow::Array>> MakeColumn(size_t column, const ChangeBatch& keys,
                                                   const ChangeBatch& values) const;

  const MessageLayout* layout_;
  std::shared_ptr<arrow::Schema> schema_;
  std::unique_ptr<formats::Decoder> keys_;
  std::unique_ptr<formats::Decoder> values_;
  // For each row.
  std::vector<const rd_kafka_message_t*> messages_;
  std::vector<int32_t> splits_;
  std::vector<int32_t> key_rows_;    // negative for none
  std::vector<int32_t> value_rows_;  // likewise
};

}  // namespace aglet::kafka
