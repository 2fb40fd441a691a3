#pragma once

#include <deque>
#include <vector>

#include "connectors/files/file_reader.h"

namespace aglet::files {

// Divides files into up to `most` runs of about one size, so that rows which lie together stay together. None is empty
// or small, unless it is the only one. With `cuts_files`, a run may begin within a file.
std::vector<std::deque<FileTask>> DivideIntoShares(std::vector<ListedFile> files, int most, bool cuts_files);

}  // namespace aglet::files
