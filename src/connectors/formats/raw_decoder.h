#pragma once

#include <memory>

#include "connectors/formats/row_decoder.h"

namespace aglet::formats {

// The whole message is the value of the one column.
std::unique_ptr<RowDecoder> MakeRawDecoder(const FormatRequest& request);

}  // namespace aglet::formats
