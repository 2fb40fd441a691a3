// Operators' state on storage: Parquet files of entries which, read in order, leave what the operators held.
#pragma once

#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <vector>

#include "exec/operator.h"
#include "storage/storage.h"

namespace aglet::exec {

// A save writes the entries that have changed, so it costs what the change does. Many small files are joined into one,
// and when most stored entries are outdated, all are replaced by the current ones.
class StateFiles {
 public:
  StateFiles(std::shared_ptr<Storage> folder, std::vector<DividedState*> states, int threads = 1);

  // From what Save gave, or from null at the first start. It may throw nlohmann::json's exceptions.
  Status Restore(const nlohmann::json& manifest);

  // Makes the state durable, and returns what a commit must store to have it back.
  Result<nlohmann::json> Save();

  // After that commit. Removes the files that no recent commit names.
  void Sweep();

 private:
  struct File {
    std::string name;
    int64_t entries = 0;
  };
  struct Retired {
    std::string name;
    int64_t save = 0;
  };
  class Writer;
  class Writers;

  Status Append(bool all, int threads);
  Status JoinNewest();
  void Retire(size_t first_file);

  std::shared_ptr<Storage> folder_;
  std::vector<DividedState*> states_;
  int threads_;
  int64_t saves_ = 0;
  std::vector<File> files_;
  std::vector<Retired> retired_;
  std::vector<std::string> unwanted_;
};

}  // namespace aglet::exec
