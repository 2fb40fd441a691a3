// The METADATA columns that a message has whatever its format.
#pragma once

#include <librdkafka/rdkafka.h>

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/types.h"

namespace aglet::kafka {

// Each named by its key.
std::vector<Column> MessageMetadata();

// A value for each message.
Result<std::shared_ptr<arrow::Array>> MakeMetadata(std::string_view key, const SqlType& type,
                                                   std::span<const rd_kafka_message_t* const> messages);

}  // namespace aglet::kafka
