#include "connectors/kafka/message_decoder.h"

#include <arrow/array.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/compute/exec.h>
#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "connectors/kafka/metadata.h"

namespace aglet::kafka {
namespace {

using ArrayPtr = std::shared_ptr<arrow::Array>;

constexpr int32_t kNoRow = -1;

formats::FormatRequest RequestFor(const ScanRequest& scan, const PartSettings& part) {
  formats::FormatRequest request{
      .name = part.format, .option_prefix = part.option_prefix, .options = scan.table.options, .runtime = scan.runtime};
  for (const int column : part.columns) {
    request.columns.push_back(scan.table.columns[column]);
    request.columns.back().name.erase(0, part.name_prefix.size());
  }
  return request;
}

// Asks the format for the table's column, if the part holds it.
std::optional<int> Want(const PartSettings& part, int column, formats::FormatRequest& request) {
  const auto found = std::ranges::find(part.columns, column);
  if (found == part.columns.end()) return std::nullopt;
  request.wanted.push_back(static_cast<int>(found - part.columns.begin()));
  return request.wanted.size() - 1;
}

std::string_view ViewOf(const void* bytes, size_t size) { return {static_cast<const char*>(bytes), size}; }

Result<ArrayPtr> NumbersOf(std::span<const int32_t> numbers) {
  arrow::Int32Builder builder;
  ARROW_RETURN_NOT_OK(builder.Reserve(std::ssize(numbers)));
  for (const int32_t number : numbers) number == kNoRow ? builder.UnsafeAppendNull() : builder.UnsafeAppend(number);
  return builder.Finish();
}

Result<ArrayPtr> Pick(const ArrayPtr& values, std::span<const int32_t> rows) {
  int32_t expected = 0;
  const bool all = std::ranges::all_of(rows, [&](int32_t row) { return row == expected++; });
  if (all && expected == values->length()) return values;
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr indices, NumbersOf(rows));
  ARROW_ASSIGN_OR_RAISE(const arrow::Datum picked, arrow::compute::CallFunction("take", {values, indices}));
  return picked.make_array();
}

}  // namespace

Result<MessageLayout> MessageLayout::Make(const ScanRequest& request, const Settings& settings) {
  const TableDefinition& table = request.table;
  MessageLayout layout{.upserts = settings.upserts};
  formats::FormatRequest value = RequestFor(request, settings.value);
  formats::FormatRequest key = RequestFor(request, settings.key.value_or(PartSettings()));
  for (const int column : request.columns) {
    Origin& origin = layout.origins.emplace_back();
    if (column < std::ssize(table.columns)) {
      layout.columns.push_back(table.columns[column]);
      origin.value = Want(settings.value, column, value);
      if (settings.key && (!origin.value || settings.upserts)) origin.key = Want(*settings.key, column, key);
      continue;
    }
    const MetadataColumn& metadata = table.metadata[column - table.columns.size()];
    layout.columns.push_back(metadata.column);
    if (metadata.key.starts_with(kValueMetadataPrefix)) {
      origin.value = value.wanted.size();
      value.wanted.push_back(static_cast<int>(value.columns.size() + value.metadata.size()));
      value.metadata.push_back({metadata.key.substr(kValueMetadataPrefix.size()), metadata.column.type});
    } else {
      origin.metadata = metadata.key;
    }
  }
  if (settings.upserts) {
    // The key has them.
    for (const std::string& name : table.primary_key) {
      if (const auto column = FindColumn(value.columns, name)) value.columns[*column].type.nullable = true;
    }
  }

  ARROW_ASSIGN_OR_RAISE(layout.value, formats::OpenFormat(value));
  if (settings.upserts && layout.value->retracts()) {
    return Status::Invalid("the values of upsert-kafka are rows, not changes; for ", value.name, ", use 'kafka'");
  }
  if (!settings.upserts && !layout.value->retracts() && !table.primary_key.empty()) {
    return Status::Invalid("a kafka table in the format ", value.name, " cannot have a PRIMARY KEY, since a key may ",
                           "come twice; to keep each key's last row, use 'upsert-kafka'");
  }
  if (!settings.key) return layout;
  ARROW_ASSIGN_OR_RAISE(layout.key, formats::OpenFormat(key));
  if (layout.key->retracts()) return Status::Invalid("'key.format' cannot be ", key.name, ", which holds changes");
  if (key.wanted.empty()) layout.key.reset();
  return layout;
}

MessageDecoder::MessageDecoder(const MessageLayout& layout) : layout_(&layout) {
  std::vector<Column> columns = layout.columns;
  if (layout.numbers_splits) columns.push_back({"split", {TypeKind::kInt}});
  schema_ = ToArrowSchema(columns);
}

Result<MessageDecoder> MessageDecoder::Make(const MessageLayout& layout) {
  MessageDecoder decoder(layout);
  ARROW_ASSIGN_OR_RAISE(decoder.values_, layout.value->MakeDecoder());
  if (layout.key) {
    ARROW_ASSIGN_OR_RAISE(decoder.keys_, layout.key->MakeDecoder());
  }
  return decoder;
}

Status MessageDecoder::AddKey(const rd_kafka_message_t& message) {
  if (message.key == nullptr) return Status::Invalid("it is missing");
  const int64_t before = keys_->rows();
  ARROW_RETURN_NOT_OK(keys_->Add(ViewOf(message.key, message.key_len)));
  return keys_->rows() == before + 1 ? Status::OK() : Status::Invalid("it must be one row");
}

Status MessageDecoder::Add(const Fetched& fetched, const formats::Format*& culprit) {
  const rd_kafka_message_t& message = *fetched.message;
  const bool tombstone = message.payload == nullptr || (message.len == 0 && layout_->value->retracts());
  if (tombstone && !layout_->upserts) return Status::OK();

  int32_t key_row = kNoRow;
  if (keys_ && (message.key != nullptr || layout_->upserts)) {
    culprit = layout_->key.get();
    key_row = static_cast<int32_t>(keys_->rows());
    ARROW_RETURN_NOT_OK(Annotate(AddKey(message), "its key"));
  }
  const auto add_row = [&](int32_t value_row) {
    messages_.push_back(&message);
    splits_.push_back(fetched.split);
    key_rows_.push_back(key_row);
    value_rows_.push_back(value_row);
  };
  if (tombstone) {
    add_row(kNoRow);
    return Status::OK();
  }
  culprit = layout_->value.get();
  auto row = static_cast<int32_t>(values_->rows());
  ARROW_RETURN_NOT_OK(values_->Add(ViewOf(message.payload, message.len)));
  for (const int64_t end = values_->rows(); row < end; ++row) add_row(row);
  return Status::OK();
}

Result<Decoded> MessageDecoder::Decode(std::span<const Fetched> fetched) {
  Decoded decoded;
  for (; decoded.covered < fetched.size(); ++decoded.covered) {
    const rd_kafka_message_t* message = fetched[decoded.covered].message.get();
    if (message == nullptr) continue;
    const formats::Format* culprit = nullptr;
    const Status status = Add(fetched[decoded.covered], culprit);
    if (status.ok()) continue;
    std::string place = fmt::format(
        "{}, offset {}", Partition{rd_kafka_topic_name(message->rkt), message->partition}.ToString(), message->offset);
    if (!status.IsInvalid() || !culprit->tolerant()) {
      decoded.failure = Annotate(status, place);
      break;
    }
    decoded.rejects.push_back({std::move(place), std::string(ViewOf(message->payload, message->len)), status});
  }
  ARROW_ASSIGN_OR_RAISE(decoded.batch, Finish());
  return decoded;
}

Result<ArrayPtr> MessageDecoder::MakeColumn(size_t column, const ChangeBatch& keys, const ChangeBatch& values) const {
  if (column == layout_->origins.size()) return NumbersOf(splits_);
  const auto& [key, value, metadata] = layout_->origins[column];
  const SqlType& type = layout_->columns[column].type;
  if (!metadata.empty()) return MakeMetadata(metadata, type, messages_);

  const ArrayPtr of_keys = key && keys.size() > 0 ? keys.rows->column(*key) : nullptr;
  const ArrayPtr of_values = value && values.size() > 0 ? values.rows->column(*value) : nullptr;
  if (!of_keys && !of_values) return arrow::MakeArrayOfNull(type.ToArrow(), std::ssize(messages_));
  if (!of_keys || !of_values) return of_keys ? Pick(of_keys, key_rows_) : Pick(of_values, value_rows_);
  std::vector<int32_t> rows = value_rows_;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] == kNoRow || of_values->IsNull(rows[i])) rows[i] = static_cast<int32_t>(values.size()) + key_rows_[i];
  }
  ARROW_ASSIGN_OR_RAISE(const ArrayPtr both, arrow::Concatenate({of_values, of_keys}));
  return Pick(both, rows);
}

Result<ChangeBatch> MessageDecoder::Finish() {
  ARROW_ASSIGN_OR_RAISE(const ChangeBatch keys, keys_ ? keys_->Finish() : ChangeBatch());
  ARROW_ASSIGN_OR_RAISE(ChangeBatch values, values_->Finish());
  if (messages_.empty()) return ChangeBatch();
  arrow::ArrayVector columns(schema_->num_fields());
  for (size_t i = 0; i < columns.size(); ++i) {
    ARROW_ASSIGN_OR_RAISE(columns[i], MakeColumn(i, keys, values));
  }
  ChangeBatch batch{arrow::RecordBatch::Make(schema_, std::ssize(messages_), std::move(columns)),
                    std::move(values.kinds)};
  if (layout_->upserts) {
    batch.kinds.resize(value_rows_.size());
    std::ranges::transform(value_rows_, batch.kinds.begin(),
                           [](int32_t row) { return row == kNoRow ? RowKind::kDelete : RowKind::kUpdateAfter; });
  }
  messages_.clear();
  splits_.clear();
  key_rows_.clear();
  value_rows_.clear();
  return batch;
}

}  // namespace aglet::kafka
