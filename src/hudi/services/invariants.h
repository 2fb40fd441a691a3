// What must hold of any table, whoever wrote it. docs/verify.md lists it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/runtime.h"
#include "hudi/write/write_options.h"

namespace aglet::hudi {

// Where a key may lie only once.
enum class KeyScopeRule { kNowhere, kPartition, kTable };

struct InvariantOptions {
  // What the table's writer declares, which tells how it spells partitions and counts buckets.
  std::optional<TableDeclaration> declared;
  // A table does not record this. Without it, what the table may allow draws only a note.
  std::optional<KeyScopeRule> unique;
  // Nobody is writing and all has been tidied, so unfinished work is a violation too.
  bool at_rest = false;
  size_t most_listed = 100;  // of each kind
  std::stop_token stop;
};

enum class Violation { kDamaged, kDoubled, kMisplaced, kStray, kUnfinished };
std::string_view ViolationName(Violation kind);

struct InvariantReport {
  struct Found {
    int64_t count = 0;
    std::vector<std::string> listed;
  };

  bool sound() const { return violations.empty(); }
  void Add(Violation kind, std::string message, int64_t count = 1);
  // A line for each listed violation; empty if the table is sound.
  std::string ToString() const;

  std::map<Violation, Found> violations;
  std::vector<std::string> notes;  // on what was not checked, or may be meant so
  int64_t rows = 0;
  int64_t files = 0;  // that a query reads
  size_t most_listed = 0;
};

// Checks the table as of one moment. It writes nothing, takes no lock, and is not misled by writers at work. An error
// means that it could not tell; KeyError, that there is no table.
Result<InvariantReport> CheckInvariants(const std::shared_ptr<Storage>& storage, const InvariantOptions& options,
                                        const Runtime& runtime);

}  // namespace aglet::hudi
