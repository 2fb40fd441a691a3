#include "base/fleet.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "base/version.h"

namespace aglet {
namespace {

using Json = nlohmann::json;

// Less is not worth a task's start, and would make tiny files. More is too much to do again.
constexpr int64_t kLeastTaskBytes = int64_t{8} << 20;
constexpr int64_t kMostTaskBytes = int64_t{512} << 20;

}  // namespace

Fleet::Fleet(Transport transport, int64_t slots, int64_t tasks)
    : transport_(std::move(transport)),
      slots_(std::max<int64_t>(slots, 1)),
      tasks_(tasks),
      job_{{"version", AGLET_VERSION}} {}

int64_t Fleet::TasksFor(int64_t bytes) const {
  if (tasks_ > 0) return tasks_;
  const int64_t waves = bytes / (slots_ * kMostTaskBytes) + 1;
  return std::clamp<int64_t>(bytes / kLeastTaskBytes, 1, slots_ * waves);
}

std::vector<size_t> Fleet::EndsOfRuns(std::span<const int64_t> sizes) const {
  int64_t left = std::reduce(sizes.begin(), sizes.end());
  std::vector<size_t> ends;
  size_t end = 0;
  for (auto runs = std::min<size_t>(TasksFor(left), sizes.size()); runs > 0; --runs) {
    const int64_t fair = left / static_cast<int64_t>(runs);
    int64_t bytes = sizes[end++];
    while (end + runs <= sizes.size() && (runs == 1 || bytes + sizes[end] / 2 < fair)) bytes += sizes[end++];
    left -= bytes;
    ends.push_back(end);
  }
  return ends;
}

Fleet Fleet::With(const std::string& key, Json value) const {
  Fleet fleet = *this;
  fleet.job_[key] = std::move(value);
  return fleet;
}

Result<std::vector<Json>> Fleet::Run(std::string_view kind, const std::string& title,
                                     std::span<const Json> tasks) const {
  std::vector<Json> results;
  if (tasks.empty()) return results;
  std::vector<std::string> messages(tasks.size());
  std::ranges::transform(tasks, messages.begin(), EncodeMessage);
  ARROW_ASSIGN_OR_RAISE(messages, transport_(title, EncodeMessage(With("kind", kind).job_), messages));
  if (messages.size() != tasks.size()) {
    return Status::IOError(tasks.size(), " tasks gave ", messages.size(), " results");
  }
  for (const std::string& message : messages) {
    ARROW_ASSIGN_OR_RAISE(results.emplace_back(), DecodeMessage(message));
  }
  return results;
}

std::string EncodeMessage(const Json& message) {
  std::string bytes;
  Json::to_cbor(message, bytes);
  return bytes;
}

Result<Json> DecodeMessage(std::string_view bytes) {
  Json message = Json::from_cbor(bytes, /*strict=*/true, /*allow_exceptions=*/false);
  if (message.is_object()) return message;
  return Status::Invalid("a message between the driver and an executor is damaged");
}

Options OptionsFromJson(const Json& entries) {
  Options options;
  for (const auto& [key, value] : entries.items()) options.Set(key, value);
  return options;
}

Result<Json> DecodeJob(std::string_view bytes) {
  ARROW_ASSIGN_OR_RAISE(Json job, DecodeMessage(bytes));
  if (job["version"] == AGLET_VERSION) return job;
  return Status::Invalid("the executor has Aglet ", AGLET_VERSION, " and the driver ", job["version"].dump(),
                         "; install the same release on both");
}

}  // namespace aglet
