// The Avro schemas of what Aglet writes to the timeline. Names and types are those of org.apache.hudi.avro.model;
// fields that Aglet never fills are left out where every Java release has a default for them.
#pragma once

#include <nlohmann/json_fwd.hpp>

namespace aglet::hudi {

enum class TimelineRecord {
  kCommitMetadata,
  kReplaceCommitMetadata,
  kCompactionPlan,
  kRequestedReplaceMetadata,
  kCleanerPlan,
  kCleanMetadata,
  kRollbackPlan,
  kRollbackMetadata,
  kArchivedMetaEntry,
  kLsmTimelineInstant,
};

const nlohmann::json& SchemaOf(TimelineRecord record);

}  // namespace aglet::hudi
