#include "verify/verify.h"

#include <absl/strings/str_join.h>
#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/shell_word.h"
#include "hudi/write/table_setup.h"
#include "storage/access_options.h"
#include "verify/listing.h"
#include "verify/repair.h"

namespace aglet::verify {
namespace {

Status CheckByItself(const Request& request, Report& report) {
  if (request.repair) return Status::Invalid("--repair needs the job's script, to know what is right");
  ARROW_ASSIGN_OR_RAISE(const exec::Settings settings, SettingsOf(request, request.settings));
  ARROW_ASSIGN_OR_RAISE(const Options access, AccessOptions(request.settings).ExpandReferences());
  ARROW_ASSIGN_OR_RAISE(const auto storage, OpenStorage(request.path, access));
  const hudi::InvariantOptions options{
      .unique = request.unique, .most_listed = request.most_listed, .stop = request.stop};
  return CheckInvariants(storage, options, settings.runtime).Value(&report.invariants);
}

// The comparison is what finds doubled keys.
Status CheckAsDeclared(const Request& request, const Mirror& mirror, Report& report) {
  const hudi::InvariantOptions options{.declared = mirror.declared,
                                       .unique = hudi::KeyScopeRule::kNowhere,
                                       .most_listed = request.most_listed,
                                       .stop = request.stop};
  return CheckInvariants(mirror.storage, options, mirror.settings.runtime).Value(&report.invariants);
}

void AddNotes(const Sides& sides, const Snapshot& snapshot, std::vector<std::string>& notes) {
  if (!sides.mirror.volatile_columns.empty()) {
    notes.push_back("left out the columns that depend on when a row was written: " +
                    absl::StrJoin(sides.mirror.volatile_columns, ", "));
  }
  if (!sides.source.unfollowed().ok()) {
    notes.push_back("rows that change during the check count as differing, because " +
                    sides.source.unfollowed().message());
  } else if (!snapshot.position_is_stored) {
    notes.emplace_back("the table stores no position, so it was compared with the source as of the start of the check");
  }
  if (!snapshot.other_positions.empty()) {
    notes.push_back("the rows of other INSERTs count as extra: " + absl::StrJoin(snapshot.other_positions, ", "));
  }
}

// Returns whether a repair has left differences for another pass, as they did not all fit in memory.
Result<bool> CompareOnce(const Request& request, const Sides& sides, Report& report) {
  const bool is_first = !report.comparison;
  ARROW_ASSIGN_OR_RAISE(const DifferingKeys found,
                        FindDifferingKeys(sides, is_first ? request.most_listed : 0, request.repair));
  if (is_first) {
    report.comparison = found.comparison;
    AddNotes(sides, found.snapshot, report.notes);
  }
  std::optional<Repair> repair;
  if (request.repair) {
    ARROW_ASSIGN_OR_RAISE(repair, Repair::Begin(sides, found.snapshot));
  }
  std::vector<Difference>& listed = report.comparison->listed;
  ARROW_RETURN_NOT_OK(ForEachRound(sides, found, [&](TrueRows& truth) {
    ARROW_RETURN_NOT_OK(ListDifferences(sides, found, truth, listed));
    return repair ? repair->Mend(truth) : Status::OK();
  }));
  // Numbers sort by their length first.
  std::ranges::sort(listed, {}, [](const Difference& it) { return std::tuple(it.kind, it.key.size(), it.key); });
  if (!repair) return false;
  if (std::ssize(found.keys) < found.comparison.differing()) return true;

  report.comparison->repaired = true;
  ARROW_ASSIGN_OR_RAISE(const bool stored, repair->StorePosition());
  if (stored) report.notes.emplace_back("stored the source's position, from which the script goes on without a load");
  return false;
}

Status Compare(const Request& request, const Mirror& mirror, Report& report) {
  ARROW_ASSIGN_OR_RAISE(const hudi::Table table, hudi::Table::Open(mirror.storage));
  const hudi::TableConfig& config = table.config();
  ARROW_RETURN_NOT_OK(CheckAgreement(mirror.declared, config));
  if (config.merge_mode == hudi::MergeMode::kPartialUpdate ||
      config.merge_mode == hudi::MergeMode::kOverwriteNonDefaults) {
    return Status::NotImplemented("it cannot be compared, because the table merges partial updates");
  }
  if (!config.populate_meta_fields) return Status::NotImplemented("it cannot be compared without the meta columns");
  ARROW_ASSIGN_OR_RAISE(const hudi::WritePlan plan, MakePlan(mirror.declared, table));
  ARROW_ASSIGN_OR_RAISE(const hudi::Ledger ledger, ReadLedger(table));
  ARROW_ASSIGN_OR_RAISE(const SourceRows source, SourceRows::Open(mirror, plan, ledger.positions, request.stop));

  Sides sides{mirror, plan, source, {}, request.stop};
  for (const Column& column : mirror.declared.columns) {
    const std::optional<int> index = FindColumn(plan.schema->columns(), column.name);
    if (index && std::ranges::count(mirror.volatile_columns, column.name) == 0) sides.columns.push_back(*index);
  }
  for (bool again = true; again;) {
    ARROW_ASSIGN_OR_RAISE(again, CompareOnce(request, sides, report));
  }
  if (request.repair && !config.ordering_fields.empty() && source.endless()) {
    report.notes.push_back(
        fmt::format("a change that lowers the ordering field {} would stop the job; prevent that with: aglet reset {} "
                    "--source-order",
                    absl::StrJoin(config.ordering_fields, ", "), ShellWord(request.path)));
  }
  return Status::OK();
}

Status CheckAgainstSource(const Request& request, Report& report) {
  ARROW_ASSIGN_OR_RAISE(const Mirror mirror, FindMirror(request));
  ARROW_RETURN_NOT_OK(CheckAsDeclared(request, mirror, report));
  if (report.invariants->violations.contains(hudi::Violation::kDamaged)) {
    return Status::IOError("a damaged table cannot be compared; restore its files, or load it anew");
  }
  ARROW_RETURN_NOT_OK(Annotate(Compare(request, mirror, report), mirror.place));
  const bool may_be_mended = request.repair && report.comparison->differing() > 0 && !report.invariants->sound();
  return may_be_mended ? CheckAsDeclared(request, mirror, report) : Status::OK();
}

}  // namespace

Report Verify(const Request& request) {
  Report report;
  report.failure = request.scripts.empty() ? CheckByItself(request, report) : CheckAgainstSource(request, report);
  return report;
}

}  // namespace aglet::verify
