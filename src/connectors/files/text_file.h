#pragma once

#include "connectors/files/file_reader.h"

namespace aglet::files {

// By its extension.
bool IsCompressed(std::string_view path);

enum class Growth {
  kNone,    // the file is complete
  kPaused,  // it has not changed for the settle time
  kRecent,
};

// Reads from the mark's offset up to its size. `name` is for messages, and has the extension.
Result<std::unique_ptr<FileReader>> OpenTextFile(const Settings& settings, std::string name,
                                                 std::shared_ptr<arrow::io::RandomAccessFile> input, FileMark mark,
                                                 Growth growth, const formats::Decoder& decoder);

}  // namespace aglet::files
