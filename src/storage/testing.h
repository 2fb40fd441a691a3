#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <random>
#include <string>

#include "base/scratch.h"
#include "base/testing.h"
#include "storage/access_options.h"
#include "storage/storage.h"

namespace aglet {

// A folder that does not exist yet. It is local, unless AGLET_TEST_STORE holds a JSON object of options with a "path".
class TestPlace {
 public:
  TestPlace() {
    const std::string store = EnvironmentVariable("AGLET_TEST_STORE");
    const auto given = nlohmann::json::parse(store.empty() ? "{}" : store);
    for (const auto& [key, value] : given.items()) options_.Set(key, value);
    location_ = options_.GetString("path", scratch_->path()) + "/not/yet" + std::to_string(std::random_device()());
  }

  std::shared_ptr<Storage> Open() const { return Must(OpenStorage(location_, options_)); }

 private:
  std::unique_ptr<ScratchFolder> scratch_ = Must(ScratchFolder::Make());
  Options options_;
  std::string location_;
};

}  // namespace aglet
