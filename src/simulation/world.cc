#include "simulation/world.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <thread>
#include <tuple>
#include <utility>

#include "base/key_hash.h"

namespace aglet::simulation {
namespace {

using namespace std::chrono_literals;

constexpr int kCallsWhileFull = 60;

// In the order of the enums.
constexpr std::array<std::string_view, 12> kCallNames = {"open",   "read",          "stat",    "list",
                                                         "delete", "delete folder", "create",  "write",
                                                         "close",  "create whole",  "replace", "make folder"};
constexpr std::array<std::string_view, 5> kFaultNames = {"", "ERROR", "FULL DISK", "CRASH", "POWER CUT"};

}  // namespace

// NOLINTNEXTLINE(bugprone-random-generator-seed): its first draws are meant to be the same in every world
World::World(uint64_t seed, Disk disk, TimePoint start) : disk_(std::move(disk)), start_(start) {
  SimulateChance(this);
  // The hash of keys draws its seed once, and must get the same whichever world is first.
  KeyScope("");
  random_.seed(seed);
}

World::~World() { SimulateChance(nullptr); }

std::shared_ptr<void> World::Repeat(Duration period, std::function<void()> task) {
  auto shared = std::make_shared<std::function<void()>>(std::move(task));
  last_caller_->timers_.push_back({period, elapsed_ + period, shared});
  return shared;
}

void World::SetClockBack(Duration amount) {
  Note("world", "CLOCK SET BACK");
  set_back_ += amount;
}

void World::AddActor(std::function<void()> body) { actors_.push_back({std::make_unique<Fiber>(std::move(body))}); }

World::Actor* World::NextActor() {
  const auto rank = [&](const Actor& actor) {
    return std::tuple(actor.fiber->ended(), std::max(actor.wakes_at_call, calls_), actor.wakes_at);
  };
  Actor& next = *std::ranges::min_element(actors_, {}, rank);
  return next.fiber->ended() ? nullptr : &next;
}

void World::Run() {
  while ((running_ = NextActor()) != nullptr) {
    running_->wakes_at_call = 0;
    elapsed_ = std::max(elapsed_, running_->wakes_at);
    running_->fiber->Resume();
  }
  actors_.clear();
}

void World::Wait(Duration amount) {
  if (running_ == nullptr) {
    elapsed_ += amount;
    return;
  }
  running_->wakes_at = elapsed_ + amount;
  Yield();
}

void World::WaitForCalls(int calls) {
  running_->wakes_at_call = calls_ + calls;
  Yield();
}

void World::Yield() {
  if (NextActor() == running_) {
    running_->wakes_at_call = 0;
    elapsed_ = std::max(elapsed_, running_->wakes_at);
  } else {
    running_->fiber->Suspend();
  }
}

void World::CutPower(int surviving_percent) {
  ++power_cuts_;
  on_power_cut([&] { disk_.CutPower([&] { return Below(100) < surviving_percent; }); });
}

void World::Note(std::string_view who, std::string_view what, std::string_view detail) {
  for (const std::string_view part : {who, what, detail}) trace_ = trace_ * 31 + std::hash<std::string_view>()(part);
  trace_ += elapsed_.count();
  if (listener) listener(fmt::format("{:>9} {:<9} {} {}", elapsed_.count(), who, what, detail));
}

// Any sleep may overrun. These do ever more, or waiting out a dead process's lock would take a thousand calls.
void Process::Sleep(Duration duration) {
  if (dead()) return;
  slept_ = std::min<Duration>(slept_ * 3 + duration, 45s);
  world_.Wait(slept_);
}

// Between two calls, which is as fine as the store can tell.
void Process::RunTimers() {
  if (std::exchange(in_timer_, true)) return;
  std::erase_if(timers_, [](const Timer& timer) { return timer.task.expired(); });
  for (Timer& timer : timers_) {
    if (timer.due > world_.elapsed_) continue;
    timer.due = world_.elapsed_ + timer.period;
    (*timer.task.lock())();
  }
  in_timer_ = false;
}

Status Process::Make(const Call& call, const std::function<Status(bool whole)>& effect) {
  static const std::thread::id only_thread = std::this_thread::get_id();
  if (std::this_thread::get_id() != only_thread) {
    fmt::println(stderr, "{} was reached from a thread that the simulation does not control", call.path);
    std::abort();
  }
  if (!dead()) RunTimers();
  Fault fault = !dead() && world_.adversary ? world_.adversary(call) : Fault{};
  world_.last_caller_ = this;
  if (dead()) return Status::IOError("the process is dead");
  ++world_.calls_;
  if (fault.kind == Fault::kFullDisk) world_.full_until_call_ = world_.calls_ + kCallsWhileFull;
  if (world_.calls_ < world_.full_until_call_ && fault.kind == Fault::kNone && call.needs_space()) {
    fault.kind = Fault::kFullDisk;
  }
  world_.Note(name_, kCallNames[call.kind], call.path);
  if (fault.kind == Fault::kNone) {
    Status status = effect(true);
    if (status.ok() && call.changes()) slept_ = {};
    if (!status.ok()) world_.Note(name_, "  ->", status.message());
    return status;
  }
  world_.Note(name_, kFaultNames[fault.kind], fault.lands ? "after it landed" : "");
  if (fault.lands) std::ignore = effect(false);
  harmed_ = true;
  crashed_ = fault.kind == Fault::kCrash;
  if (fault.kind == Fault::kPowerCut) world_.CutPower(fault.surviving_percent);
  return Status::IOError(call.path, ": simulated ", kFaultNames[fault.kind]);
}

}  // namespace aglet::simulation
