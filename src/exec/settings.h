#pragma once

#include "base/options.h"
#include "base/runtime.h"

namespace aglet::exec {

enum class UpsertMaterialize { kAuto, kNone, kForce };

// The SET keys that Aglet acts on. Flink's other keys tune a JVM or a cluster, and pass without effect.
struct Settings {
  static Result<Settings> From(const Options& options);

  Runtime runtime;
  bool batch_mode = false;
  Duration commit_interval{10'000};
  bool drop_null_rows = false;     // those that a NOT NULL column of the sink refuses
  Duration state_ttl{0};           // zero keeps state for good
  Duration idle_timeout{0};        // zero lets a quiet source hold event time back for good
  bool duplicate_changes = false;  // a topic or file may give a change twice
  UpsertMaterialize upsert_materialize = UpsertMaterialize::kAuto;
  bool ignore_unclaimed_state = false;  // an INSERT may start afresh beside the state of one that it resembles
  bool legacy_cast = false;
  int max_column_width = 30;
};

// All that Settings::From reads.
std::span<const std::string_view> SettingKeys();

}  // namespace aglet::exec
