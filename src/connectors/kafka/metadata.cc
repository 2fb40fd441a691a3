#include "connectors/kafka/metadata.h"

#include <arrow/builder.h>

#include <map>
#include <optional>

namespace aglet::kafka {
namespace {

using Messages = std::span<const rd_kafka_message_t* const>;

// Of two headers with one name, the later counts.
Status AppendHeaders(arrow::MapBuilder& maps, const rd_kafka_message_t* message) {
  ARROW_RETURN_NOT_OK(maps.Append());
  rd_kafka_headers_t* headers = nullptr;
  const rd_kafka_resp_err_t error = rd_kafka_message_headers(message, &headers);
  if (error == RD_KAFKA_RESP_ERR__NOENT) return Status::OK();
  if (error != RD_KAFKA_RESP_ERR_NO_ERROR)
    return Status::IOError("the headers of offset ", message->offset, " are damaged");
  const char* name = nullptr;
  const void* value = nullptr;
  size_t size = 0;
  std::map<std::string_view, std::optional<std::string_view>> last;
  for (size_t i = 0; rd_kafka_header_get_all(headers, i, &name, &value, &size) == RD_KAFKA_RESP_ERR_NO_ERROR; ++i) {
    last[name] =
        value != nullptr ? std::optional(std::string_view(static_cast<const char*>(value), size)) : std::nullopt;
  }
  auto& values = static_cast<arrow::BinaryBuilder&>(*maps.item_builder());
  for (const auto& [key, bytes] : last) {
    ARROW_RETURN_NOT_OK(static_cast<arrow::StringBuilder&>(*maps.key_builder()).Append(key));
    ARROW_RETURN_NOT_OK(bytes ? values.Append(*bytes) : values.AppendNull());
  }
  return Status::OK();
}

std::string_view TimestampTypeOf(const rd_kafka_message_t* message) {
  constexpr std::string_view kNames[] = {"NoTimestampType", "CreateTime", "LogAppendTime"};
  rd_kafka_timestamp_type_t type{};
  rd_kafka_message_timestamp(message, &type);
  return kNames[type];
}

Status AppendAll(std::string_view key, arrow::ArrayBuilder& builder, Messages messages) {
  const auto each = [&]<typename Builder>(Status (*append)(Builder&, const rd_kafka_message_t*)) {
    for (const rd_kafka_message_t* message : messages)
      ARROW_RETURN_NOT_OK(append(static_cast<Builder&>(builder), message));
    return Status::OK();
  };
  using Message = const rd_kafka_message_t*;
  if (key == "topic")
    return each(+[](arrow::StringBuilder& out, Message it) { return out.Append(rd_kafka_topic_name(it->rkt)); });
  if (key == "partition") return each(+[](arrow::Int32Builder& out, Message it) { return out.Append(it->partition); });
  if (key == "offset") return each(+[](arrow::Int64Builder& out, Message it) { return out.Append(it->offset); });
  if (key == "headers") return each(AppendHeaders);
  if (key == "timestamp-type")
    return each(+[](arrow::StringBuilder& out, Message it) { return out.Append(TimestampTypeOf(it)); });
  if (key == "timestamp") {
    return each(
        +[](arrow::TimestampBuilder& out, Message it) { return out.Append(rd_kafka_message_timestamp(it, nullptr)); });
  }
  return each(+[](arrow::Int32Builder& out, Message it) {
    const int32_t epoch = rd_kafka_message_leader_epoch(it);
    return epoch < 0 ? out.AppendNull() : out.Append(epoch);
  });
}

}  // namespace

std::vector<Column> MessageMetadata() {
  const SqlType text{TypeKind::kVarchar, SqlType::kUnlimited};
  const SqlType bytes{TypeKind::kVarbinary, SqlType::kUnlimited};
  return {{"topic", text},
          {"partition", {TypeKind::kInt}},
          {"offset", {TypeKind::kBigInt}},
          {"timestamp", {TypeKind::kTimestampLtz, 3}},
          {"timestamp-type", text},
          {"headers", {.kind = TypeKind::kMap, .children = {{"key", text}, {"value", bytes}}}},
          {"leader-epoch", {TypeKind::kInt}}};
}

Result<std::shared_ptr<arrow::Array>> MakeMetadata(std::string_view key, const SqlType& type, Messages messages) {
  ARROW_ASSIGN_OR_RAISE(const auto builder, arrow::MakeBuilder(type.ToArrow()));
  ARROW_RETURN_NOT_OK(builder->Reserve(std::ssize(messages)));
  ARROW_RETURN_NOT_OK(AppendAll(key, *builder, messages));
  return builder->Finish();
}

}  // namespace aglet::kafka
