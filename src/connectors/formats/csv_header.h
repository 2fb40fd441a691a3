#pragma once

#include <string_view>

#include "connectors/formats/csv_decoder.h"

namespace aglet::formats {

// Finds the header, if there is one, in the start of a file. Where that leaves doubt about what the rows are or how
// they are divided, it fails with "line N: " and the option that settles it; such a failure is not a row's fault.
Result<CsvLayout> InspectCsv(std::string_view head, Framing::End end, const CsvDecoder& decoder);

}  // namespace aglet::formats
