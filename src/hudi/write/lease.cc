#include "hudi/write/lease.h"

#include <absl/strings/numbers.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <utility>

#include "base/chance.h"
#include "base/outage.h"
#include "hudi/format/file_names.h"

namespace aglet::hudi {
namespace {

using namespace std::chrono_literals;

constexpr std::string_view kLockPath = ".hoodie/lock";
// The lifetimes are Hudi's defaults.
constexpr Duration kLockLifetime = 60s;
constexpr Duration kLockPatience = 3 * kLockLifetime;
constexpr Duration kHeartbeatLifetime = 120s;
constexpr Duration kHeartbeatPeriod = 30s;

// Names the set of processes among which our process id means something; empty if that is not known.
const std::string& ProcessSpace() {
  static const std::string space = [] {
    std::string boot;
    std::ifstream("/proc/sys/kernel/random/boot_id") >> boot;
    std::error_code error;
    const std::string pids = std::filesystem::read_symlink("/proc/self/ns/pid", error);
    return boot.empty() || error ? "" : fmt::format("aglet {} {} ", boot, pids);
  }();
  return space;
}

std::string NewOwner() { return fmt::format("{}{} {:x}", ProcessSpace(), getpid(), RandomBits()); }

bool IsKnownDead(std::string_view owner) {
  if (ProcessSpace().empty() || !owner.starts_with(ProcessSpace())) return false;
  owner.remove_prefix(ProcessSpace().size());
  pid_t pid = 0;
  return absl::SimpleAtoi(owner.substr(0, owner.find(' ')), &pid) && pid > 0 && kill(pid, 0) != 0 && errno == ESRCH;
}

// KeyError if there is no such lease.
Result<bool> HasLapsed(Storage& storage, std::string_view path, Duration lifetime, const Clock& clock) {
  ARROW_ASSIGN_OR_RAISE(const FileEntry file, storage.Stat(path));
  // One from the future was taken before the clock was set back, and would otherwise last until it has caught up.
  if (std::chrono::abs(clock.Now() + storage.clock_offset() - file.modified) > lifetime) return true;
  ARROW_ASSIGN_OR_RAISE(const std::string owner, storage.Read(path));
  return IsKnownDead(owner);
}

Result<bool> IsOwnedBy(Storage& storage, std::string_view path, std::string_view owner) {
  const Result<std::string> content = storage.Read(path);
  if (!content.ok() && !content.status().IsKeyError()) return content.status();
  return content.ok() && *content == owner;
}

// If this fails, the lease lapses in time.
void Release(Storage& storage, std::string_view path, std::string_view owner) {
  if (IsOwnedBy(storage, path, owner).ValueOr(false)) std::ignore = storage.Delete(path, Durability::kUnsynced);
}

}  // namespace

Result<std::unique_ptr<TableLock>> TableLock::Acquire(Storage& storage, Clock& clock) {
  const std::string owner = NewOwner();
  Duration pause = 1ms;
  for (Duration waited = 0ms; waited < kLockPatience; waited += pause) {
    const TimePoint asked = clock.Now();
    const Status created = storage.CreateIfAbsent(kLockPath, owner, Durability::kUnsynced);
    if (created.ok()) return std::unique_ptr<TableLock>(new TableLock(storage, clock, asked, owner));
    if (!created.IsAlreadyExists()) {
      Release(storage, kLockPath, owner);
      return created;
    }
    const Result<bool> lapsed = HasLapsed(storage, kLockPath, kLockLifetime, clock);
    if (!lapsed.ok() && !lapsed.status().IsKeyError()) return lapsed.status();
    if (lapsed.ValueOr(false)) ARROW_RETURN_NOT_OK(storage.Delete(kLockPath, Durability::kUnsynced));
    pause = std::min<Duration>(pause * 2, 50ms);
    clock.Sleep(pause);
  }
  return Outage("other writers have held the lock ", storage.Describe(kLockPath), " for ", kLockPatience / 1s,
                " seconds");
}

Result<bool> TableLock::IsHeld() const {
  // Nobody takes over a lock that is young.
  return std::chrono::abs(clock_.Now() - asked_) < kLockLifetime / 2 ? true : IsOwnedBy(storage_, kLockPath, owner_);
}

TableLock::~TableLock() {
  if (IsHeld().ValueOr(false)) std::ignore = storage_.Delete(kLockPath, Durability::kUnsynced);
}

Result<std::unique_ptr<Heartbeat>> Heartbeat::Start(Storage& storage, std::string_view instant) {
  std::unique_ptr<Heartbeat> heartbeat(new Heartbeat(storage, HeartbeatPath(instant), NewOwner()));
  ARROW_RETURN_NOT_OK(storage.Replace(heartbeat->path_, heartbeat->owner_, Durability::kUnsynced));
  return heartbeat;
}

Heartbeat::Heartbeat(Storage& storage, std::string path, std::string owner)
    : storage_(storage), path_(std::move(path)), owner_(std::move(owner)), renewer_(Repeat(kHeartbeatPeriod, [this] {
        // A missed beat at worst has the instant rolled back, which its commit then notices.
        if (IsHeld().ValueOr(false)) std::ignore = storage_.Replace(path_, owner_, Durability::kUnsynced);
      })) {}

Heartbeat::~Heartbeat() {
  renewer_ = {};
  Release(storage_, path_, owner_);
}

Result<bool> Heartbeat::IsHeld() const { return IsOwnedBy(storage_, path_, owner_); }

Result<bool> IsAbandoned(const Timeline& timeline, const Instant& instant, const Clock& clock) {
  if (timeline.UndoneAttempts(instant.time) == Undone::kWholeInstant) return true;
  Result<bool> lapsed = HasLapsed(timeline.storage(), HeartbeatPath(instant.time), kHeartbeatLifetime, clock);
  if (!lapsed.status().IsKeyError()) return lapsed;
  // A Java writer that expects to be alone keeps no heartbeat. Its instant's age stands in for one.
  lapsed = HasLapsed(timeline.storage(), timeline.PathOf(instant, instant.state), kHeartbeatLifetime, clock);
  if (lapsed.status().IsKeyError()) return false;
  return lapsed;
}

}  // namespace aglet::hudi
