#pragma once

#include <memory>
#include <string>
#include <utility>

#include "base/result.h"

namespace aglet {

// A private folder under TMPDIR for work that outgrows memory. It goes with this object, or, if the process is
// killed, when the next one is made.
class ScratchFolder {
 public:
  static Result<std::unique_ptr<ScratchFolder>> Make();
  ~ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::string& path() const { return path_; }

 private:
  ScratchFolder(std::string path, int lock) : path_(std::move(path)), lock_(lock) {}

  std::string path_;
  int lock_;  // an flock on the folder, which tells other processes that its owner lives
};

}  // namespace aglet
