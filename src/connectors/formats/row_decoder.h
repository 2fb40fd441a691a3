// What the decoders of all formats share.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/formats/field.h"
#include "connectors/formats/format.h"
#include "connectors/formats/text_values.h"

namespace aglet::formats {

// A format's options, by their names without its prefix.
class FormatOptions {
 public:
  explicit FormatOptions(const FormatRequest& request) : request_(request) {}

  // The full name of one of Flink's options, or of ours.
  std::string Key(std::string_view name) const { return request_.option_prefix + std::string(name); }
  std::string OwnKey(std::string_view name) const { return own_prefix() + std::string(name); }
  std::string own_prefix() const { return "aglet." + request_.option_prefix; }

  const Options* operator->() const { return &request_.options; }
  Status RejectUnknown() const;

 private:
  const FormatRequest& request_;
};

class RowDecoder : public Decoder {
 public:
  explicit RowDecoder(const FormatRequest& request);

  // Reads the options, once. A format adds its own, and refuses the types that it cannot hold.
  virtual Status Configure(FormatOptions& options);
  bool tolerant() const { return tolerant_; }

  Status Add(std::string_view message) final;
  int64_t rows() const final { return rows_.size(); }
  Result<ChangeBatch> Finish() final;

 protected:
  // Adds to `rows_`, and as much to `kinds_` if the format retracts and to each of `metadata_` that is not skipped.
  // After a failure they may hold anything past what they held.
  virtual Status Decode(std::string_view message) = 0;
  void Truncate(int64_t size);
  // For the formats whose values are text: 'epoch-unit'.
  Status ConfigureEpochUnits(FormatOptions& options);

  Field rows_;  // a ROW of all the columns
  std::vector<Field> metadata_;
  std::vector<RowKind> kinds_;

 private:
  Field& Wanted(int index);

  std::vector<int> wanted_;
  std::shared_ptr<arrow::Schema> schema_;
  bool tolerant_ = false;
};

// Calls `visit` with the field and all that are nested in it.
void ForEachField(Field& field, const std::function<void(Field&)>& visit);

}  // namespace aglet::formats
