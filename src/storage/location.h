// The names of places and files, as every kind of storage treats them.
#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace aglet {

// A path or URI. As in Hadoop, what follows the authority is a plain path, in which "%" is not special.
struct Location {
  std::string scheme;     // in lower case; empty for a bare path
  std::string authority;  // a host and port, a name service or a bucket
  std::string path;       // a local one as it was written; any other with no "/" at either end

  // Credentials are refused. No error repeats the text, which may hold them.
  static Result<Location> Parse(std::string_view text);
  std::string Uri() const;
};

// Refuses a relative path that could leave `root`.
Status CheckInside(std::string_view root, std::string_view relative);

std::string_view BaseName(std::string_view path);

// A new path in the same folder, whose name Hudi takes for no instant, base file or log.
std::string TemporaryBeside(std::string_view path);
bool IsTemporary(std::string_view name);

// Whether listings leave the name out: temporary files, and the checksums of Hadoop's local file system.
bool IsHidden(std::string_view name);

}  // namespace aglet
