#pragma once

#include <string_view>

#include "storage/storage.h"

namespace aglet {

// What a Storage implements in order to offer MoveFile.
class FileMover {
 public:
  virtual ~FileMover() = default;
  // KeyError if there is no `from`.
  virtual Status Move(std::string_view from, std::string_view to) = 0;
};

// Durably gives a complete file another name, which no other file may have, in a folder that exists. The file appears
// there whole. Any number of callers may do the same move, even at once. A bucket copies the object within itself.
inline Status MoveFile(Storage& storage, std::string_view from, std::string_view to) {
  auto* mover = dynamic_cast<FileMover*>(&storage);
  if (mover == nullptr) return Status::NotImplemented(storage.location(), " cannot move files");
  Status moved = mover->Move(from, to);
  if (!moved.IsKeyError()) return moved;
  ARROW_ASSIGN_OR_RAISE(const bool arrived, storage.Exists(to));
  return arrived ? Status::OK() : moved;
}

}  // namespace aglet
