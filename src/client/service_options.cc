#include "client/service_options.h"

#include "base/overlay.h"
#include "connectors/hudi/option_names.h"
#include "storage/access_options.h"

namespace aglet {

const Options& ServiceDefaults() {
  static const Options kDefaults{{"clean.async.enabled", "false"},
                                 {"clean.retain_commits", "10"},
                                 {"archive.min_commits", "20"},
                                 {"archive.max_commits", "30"},
                                 {"compaction.delta_commits", "1"},
                                 {"clustering.delta_commits", "1"},
                                 {"hoodie.meta.sync.incremental", "false"}};
  return kDefaults;
}

Result<Options> PrepareServiceOptions(const std::string& path, const Options& settings, const Options& given) {
  ARROW_ASSIGN_OR_RAISE(const Options expanded, Overlay(AccessOptions(settings), given).ExpandReferences());
  ARROW_ASSIGN_OR_RAISE(const Options usual, hudi::NormalizeOptions(path, expanded));
  return Overlay(ServiceDefaults(), usual);
}

}  // namespace aglet
