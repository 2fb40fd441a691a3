#pragma once

#include "connectors/files/file_reader.h"

namespace aglet::files {

// Reads the rows from the mark's offset on. Columns and nested fields are found by name, whatever its letter case.
Result<std::unique_ptr<FileReader>> OpenParquetFile(const Settings& settings, Storage& storage, const FileTask& task,
                                                    FileMark mark);

}  // namespace aglet::files
