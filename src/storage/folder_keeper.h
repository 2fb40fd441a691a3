#pragma once

#include <functional>
#include <memory>

#include "storage/storage.h"

namespace aglet {

// For a Source whose position is too large to be repeated in each commit, and so names files within the target table.
class FolderKeeper {
 public:
  // Gives the folder that goes with the job's position, or null if that is not stored. To be called after Resume. Its
  // files belong to the query's operators, so a source makes a folder of its own in it.
  using Opener = std::function<Result<std::shared_ptr<Storage>>()>;

  virtual ~FolderKeeper() = default;
  virtual void KeepFilesIn(Opener open) = 0;
};

}  // namespace aglet
