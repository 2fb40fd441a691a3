#include "hudi/format/group_states.h"

#include <algorithm>
#include <iterator>
#include <utility>

#include "hudi/format/commit_metadata.h"
#include "hudi/format/plans.h"

namespace aglet::hudi {
namespace {

Status AddPendingPlan(const Timeline& timeline, const Instant& instant, GroupStates& states) {
  if (instant.action == Action::kCompaction) {
    ARROW_ASSIGN_OR_RAISE(const CompactionPlan plan, ReadCompactionPlan(timeline, instant));
    for (const FileSlice& slice : plan.slices) {
      states[{slice.partition, slice.file_id}].pending_compaction = instant.time;
    }
  } else if (instant.is_replace()) {
    ARROW_ASSIGN_OR_RAISE(const std::optional<ClusteringPlan> plan, ReadClusteringPlan(timeline, instant));
    if (!plan) return Status::OK();
    for (const ClusteringGroup& group : plan->groups) {
      for (const FileSlice& slice : group.slices) {
        states[{slice.partition, slice.file_id}].pending_clustering = instant.time;
      }
    }
  }
  return Status::OK();
}

std::vector<Instant> CompletedReplaces(const Timeline& timeline) {
  std::vector<Instant> replaces;
  std::ranges::copy_if(timeline.instants(), std::back_inserter(replaces),
                       [](const Instant& instant) { return instant.is_replace() && instant.completed(); });
  return replaces;
}

// Adds the pending plans, and the replacecommits that are later than `after`.
Result<GroupStates> AddGroupStates(const Timeline& timeline, GroupStates states, std::string_view after) {
  std::vector<Instant> replaces = CompletedReplaces(timeline);
  std::erase_if(replaces, [&](const Instant& instant) { return instant.time <= after; });
  timeline.Prefetch(replaces);
  for (const Instant& instant : timeline.instants()) {
    if (!instant.completed()) {
      const Status status = AddPendingPlan(timeline, instant, states);
      // A replace may have been rolled back since the listing. A compaction's plan decides which logs are read.
      if (!status.IsKeyError() || !instant.is_replace()) ARROW_RETURN_NOT_OK(status);
    } else if (instant.is_replace() && instant.time > after) {
      ARROW_ASSIGN_OR_RAISE(const CommitMetadata metadata, ReadCommitMetadata(timeline, instant));
      for (const auto& [partition, file_ids] : metadata.replaced_file_ids) {
        for (const std::string& file_id : file_ids) {
          std::string& replaced_by = states[{partition, file_id}].replaced_by;
          if (replaced_by.empty()) replaced_by = instant.time;
        }
      }
    }
  }
  return states;
}

}  // namespace

Result<GroupStates> LoadGroupStates(const Timeline& timeline) { return AddGroupStates(timeline, {}, ""); }

Result<GroupStates> UpdateGroupStates(const Timeline& timeline, const Timeline& earlier, const GroupStates& states) {
  const std::vector<Instant> known = CompletedReplaces(earlier);
  if (known.empty() || std::ranges::mismatch(known, CompletedReplaces(timeline)).in1 != known.end()) {
    return LoadGroupStates(timeline);
  }
  GroupStates replaced;
  for (const auto& [group, state] : states) {
    if (!state.replaced_by.empty()) replaced.emplace_hint(replaced.end(), group, GroupState{state.replaced_by});
  }
  return AddGroupStates(timeline, std::move(replaced), known.back().time);
}

}  // namespace aglet::hudi
