#include "exec/declared_settings.h"

namespace aglet::exec {
namespace {

constexpr DeclaredOption kKeys[] = {
    {"aglet.memory", "`1gb`",
     "The budget for buffers and indexes, which [all jobs of the process share](design.md#memory); past it, work "
     "spills or waits"},
    {"aglet.threads", "all cores", "A statement's threads"},
    {"execution.checkpointing.interval", "10 s, also when 0", "Time between an endless INSERT's commits"},
    {"execution.runtime-mode", "`streaming`", "`batch` reads each source once and ends"},
    {"execution.savepoint.ignore-unclaimed-state", "`false`",
     "Lets an INSERT start beside [another's saved state](streaming.md#saving-and-resuming)"},
    {"table.local-time-zone", "the system's", "A name such as `Asia/Shanghai`, or `GMT+08:00`"},
    {"table.display.max-column-width sql-client.display.max-column-width", "30", "Where a tableau cuts text"},
    {"table.exec.legacy-cast-behaviour", "`DISABLED`", "`ENABLED` makes a failed `CAST` give NULL"},
    {"table.exec.sink.not-null-enforcer", "`ERROR`", "`DROP` skips rows with NULL in a NOT NULL column"},
    {"table.exec.sink.type-length-enforcer", "`IGNORE`", "The others are refused"},
    {"table.exec.sink.upsert-materialize", "`AUTO`",
     "Or `NONE`, `FORCE`: whether a job [keeps its result's rows](streaming.md#saving-and-resuming)"},
    {"table.exec.source.cdc-events-duplicate", "`false`",
     "A topic or file [may give a change twice](kafka.md#changes-and-their-order)"},
    {"table.exec.source.idle-timeout", "never", "When event time stops waiting for a quiet source"},
    {"table.exec.state.ttl", "for good", "How long [state](streaming.md#state-and-its-ttl) is kept"},
    {"table.sql-dialect", "`default`", "`hive` is refused"},
};

constexpr OptionList kLists[] = {{"SET keys", kKeys}};

}  // namespace

OptionLists DeclaredSettings() { return kLists; }

}  // namespace aglet::exec
