// Other machines, to which a driver hands tasks. Whoever supplies the transport schedules them and tries them again.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <nlohmann/json.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/options.h"
#include "base/result.h"

namespace aglet {

class Fleet {
 public:
  // Has RunTask (client/executor.h) called with `job` and each task, and gives one result for each, in order. A task
  // may be run any number of times, also at once and after this has returned. `job` holds secrets. `title` does not.
  using Transport = std::function<Result<std::vector<std::string>>(const std::string& title, const std::string& job,
                                                                   const std::vector<std::string>& tasks)>;

  // It runs `slots` tasks at once. Work is cut into `tasks` of them, or if that is 0, by its size.
  Fleet(Transport transport, int64_t slots, int64_t tasks = 0);

  int64_t slots() const { return slots_; }
  // Into how many tasks to cut so many bytes of input.
  int64_t TasksFor(int64_t bytes) const;
  // Cuts the items into that many tasks, or fewer, of about one size. Each has its run of them under `key`.
  template <typename Item, typename Size>
  std::vector<nlohmann::json> Pack(const std::string& key, const std::vector<Item>& items, const Size& size_of) const {
    std::vector<int64_t> sizes(items.size());
    std::ranges::transform(items, sizes.begin(), size_of);
    std::vector<nlohmann::json> tasks;
    for (size_t next = 0; const size_t end : EndsOfRuns(sizes)) {
      nlohmann::json& run = tasks.emplace_back()[key];
      while (next < end) run.emplace_back(items[next++]);
    }
    return tasks;
  }

  // The same fleet, whose jobs also say this.
  Fleet With(const std::string& key, nlohmann::json value) const;
  Result<std::vector<nlohmann::json>> Run(std::string_view kind, const std::string& title,
                                          std::span<const nlohmann::json> tasks) const;

 private:
  std::vector<size_t> EndsOfRuns(std::span<const int64_t> sizes) const;

  Transport transport_;
  int64_t slots_;
  int64_t tasks_;
  nlohmann::json job_;
};

// Jobs, tasks and results travel as CBOR, which unlike JSON text takes names that are not UTF-8.
std::string EncodeMessage(const nlohmann::json& message);
Result<nlohmann::json> DecodeMessage(std::string_view bytes);
// Of what Options::entries gave.
Options OptionsFromJson(const nlohmann::json& entries);
// Refuses the job of another release.
Result<nlohmann::json> DecodeJob(std::string_view bytes);

}  // namespace aglet
