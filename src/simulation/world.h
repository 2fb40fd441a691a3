// A store, a clock and processes that take turns, all steered by one seed.
#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "base/chance.h"
#include "simulation/disk.h"
#include "simulation/fiber.h"

namespace aglet::simulation {

inline constexpr TimePoint kStartOfTime = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);

struct Call {
  enum Kind : uint8_t {
    kOpen,
    kRead,
    kStat,
    kList,
    kDelete,
    kDeleteFolder,
    kCreate,
    kWrite,
    kClose,
    kCreateIfAbsent,
    kReplace,
    kMakeFolder,
  };

  Kind kind;
  std::string_view path;

  bool changes() const { return kind >= kDelete; }
  bool needs_space() const { return kind >= kCreate; }
};

// What becomes of one call.
struct Fault {
  enum Kind : uint8_t {
    kNone,
    kError,
    kFullDisk,  // for it and many calls after
    kCrash,     // of its process
    kPowerCut,  // of all processes, and of a local disk
  };

  Kind kind = kNone;
  // The call has its effect first, but gets no further: the name is not synced.
  bool lands = false;
  // Of what a power cut finds unsynced.
  int surviving_percent = 0;
};

// A safeguard that the store quietly defeats, to show that the tests would notice its loss.
enum class Sabotage { kNone, kSyncOfData, kSyncOfRecords, kSyncOfTimeline, kFence, kRollback };

class Process;

// There is one at a time, and it decides all that base/chance.h does.
class World final : public Chance {
 public:
  World(uint64_t seed, Disk disk, TimePoint start);
  ~World() override;

  uint64_t RandomBits() override { return random_(); }
  std::shared_ptr<void> Repeat(Duration period, std::function<void()> task) override;
  int Below(int bound) { return static_cast<int>(random_() % bound); }
  bool OneIn(int n) { return Below(n) == 0; }

  Disk& disk() { return disk_; }
  // By the processes' clock, which is also a local disk's.
  TimePoint now() const { return start_ + elapsed_ - set_back_; }
  TimePoint store_now() const { return disk_.kind() == StoreKind::kLocal ? now() : start_ + elapsed_; }
  void SetClockBack(Duration amount);
  // Until the clock is past all that it has shown, and then so much longer.
  void Rest(Duration amount) { Wait(set_back_ + amount); }

  // Actors are started by Run, which returns once all have ended. Code outside it runs alone.
  void AddActor(std::function<void()> body);
  void Run();
  // The calling actor lets the others go on: for a time, or until they have made so many calls or ended.
  void Wait(Duration amount);
  void WaitForCalls(int calls);

  void CutPower(int surviving_percent);
  void FreeSpace() { full_until_call_ = 0; }

  // The trace holds every call and note, and has text only if someone listens.
  void Note(std::string_view who, std::string_view what, std::string_view detail = {});
  uint64_t trace() const { return trace_; }
  int64_t calls() const { return calls_; }

  // Asked before each call, and may wait.
  std::function<Fault(const Call&)> adversary;
  // Told of each file that is made whole, and of each power cut, which it must then carry out.
  std::function<void(std::string_view path, const std::string& bytes)> on_file;
  std::function<void(const std::function<void()>& cut)> on_power_cut = [](const auto& cut) { cut(); };
  std::function<void(std::string_view line)> listener;
  Sabotage sabotage = Sabotage::kNone;

 private:
  friend class Process;

  struct Actor {
    std::unique_ptr<Fiber> fiber;
    Duration wakes_at{};
    int64_t wakes_at_call = 0;
  };

  Actor* NextActor();
  void Yield();

  std::mt19937_64 random_;
  Disk disk_;
  TimePoint start_;
  Duration elapsed_{};
  Duration set_back_{};
  std::vector<Actor> actors_;
  Actor* running_ = nullptr;
  Process* last_caller_ = nullptr;
  int64_t calls_ = 0;
  int64_t full_until_call_ = 0;
  int power_cuts_ = 0;
  uint64_t trace_ = 0;
};

// One life of a program. Once it is dead its calls fail and do nothing, so its code unwinds unseen.
class Process final : public Clock {
 public:
  Process(World& world, std::string name) : world_(world), name_(std::move(name)), born_after_(world.power_cuts_) {}

  World& world() const { return world_; }
  const std::string& name() const { return name_; }
  bool dead() const { return crashed_ || born_after_ != world_.power_cuts_; }
  // Whether a call of its own has been made to fail.
  bool harmed() const { return harmed_ || dead(); }

  TimePoint Now() const override { return world_.now(); }
  void Sleep(Duration duration) override;

  // Lets others run, and then the adversary decide. `effect` is told whether it gets as far as syncing.
  Status Make(const Call& call, const std::function<Status(bool whole)>& effect);

 private:
  friend class World;

  struct Timer {
    Duration period;
    Duration due;
    std::weak_ptr<std::function<void()>> task;
  };

  void RunTimers();

  World& world_;
  std::string name_;
  int born_after_;
  bool crashed_ = false;
  bool harmed_ = false;
  Duration slept_{};  // since it last changed anything
  std::list<Timer> timers_;
  bool in_timer_ = false;
};

}  // namespace aglet::simulation
