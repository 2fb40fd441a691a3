#include "connectors/mysql/key_cut.h"

#include <absl/numeric/int128.h>
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>
#include <vector>

#include "base/parallel.h"
#include "connectors/mysql/table_scan.h"

namespace aglet::mysql {
namespace {

constexpr std::chrono::seconds kSearchTime{1};
constexpr int64_t kLongestWalkRows = 4'000'000;

using Guess = std::optional<std::string>;

Guess MiddleNumber(std::string_view low, std::string_view high) {
  absl::int128 from = 0;
  absl::int128 to = 0;
  const auto whole = [](std::string_view text) { return text.substr(0, text.find('.')); };
  if (!absl::SimpleAtoi(whole(low), &from) || !absl::SimpleAtoi(whole(high), &to)) return std::nullopt;
  if (from + 1 >= to) return std::string(high);
  return fmt::to_string(static_cast<Int128>(from / 2 + to / 2 + 1));
}

Guess MiddleTime(std::string_view low, std::string_view high, int64_t unit_micros) {
  constexpr std::string_view kFormat = "%Y-%m-%d %H:%M:%E*S";
  absl::Time from;
  absl::Time to;
  if (!absl::ParseTime(kFormat, low, &from, nullptr) || !absl::ParseTime(kFormat, high, &to, nullptr)) {
    return std::string(high);
  }
  return FormatInstant(std::midpoint(absl::ToUnixMicros(to) / unit_micros, absl::ToUnixMicros(from) / unit_micros) *
                       unit_micros);
}

// Follows the order that collations share: digits before letters, and others by their code.
Guess MiddleBytes(const MysqlColumn& column, std::string_view low_hex, std::string_view high_hex) {
  std::string low;
  std::string high;
  if (!absl::HexStringToBytes(low_hex, &low) || !absl::HexStringToBytes(high_hex, &high)) return std::nullopt;
  const bool is_text = column.family == Family::kText;
  const bool is_utf8 = column.charset().starts_with("utf8");
  if (is_text && !is_utf8) {
    const auto is_plain = [](char byte) { return byte > 0; };
    if (!std::ranges::all_of(low + high, is_plain)) return std::nullopt;
  }
  if (column.collation.ends_with("_ci")) {
    absl::AsciiStrToLower(&low);
    absl::AsciiStrToLower(&high);
  }
  const size_t at = std::ranges::mismatch(low, high).in2 - high.begin();
  if (at == high.size()) return std::nullopt;
  const uint8_t from = at < low.size() ? low[at] : 0;
  const uint8_t to = high[at];
  const bool alike = !is_text || (absl::ascii_isdigit(from) && absl::ascii_isdigit(to)) ||
                     (absl::ascii_isalpha(from) && absl::ascii_isalpha(to)) || (from >= 0x80 && from >> 4 == to >> 4) ||
                     (from >> 6 == 2 && to >> 6 == 2);
  std::string middle = high;
  if (from < to && alike) middle[at] = static_cast<char>(std::midpoint(to, from));
  if (is_text && absl::ascii_isdigit(from) && absl::ascii_islower(to)) middle[at] = 'a';
  // What follows is as small as it can be. A character that has begun is completed.
  size_t end = at + 1;
  for (; is_utf8 && end < high.size() && (high[end] & 0xC0) == 0x80; ++end) {
    if (middle[at] != high[at]) middle[end] = '\x80';
  }
  middle.resize(end);
  if (!is_text && column.family != Family::kBinary) middle.resize(column.padded_bytes);
  return absl::BytesToHexString(middle);
}

Guess MiddleValue(const MysqlColumn& column, std::string_view low, std::string_view high) {
  switch (column.family) {
    case Family::kInteger:
      // MySQL reads a small number as a year of this century or the last.
      if (column.binlog_code == TypeCode::kYear && low == "0") return std::string(high);
      return MiddleNumber(low, high);
    case Family::kDecimal: return MiddleNumber(low, high);
    case Family::kDate: return MiddleTime(low, high, kMicrosPerDay);
    case Family::kDateTime:
    case Family::kTimestamp: return MiddleTime(low, high, kMicrosPerSecond);
    case Family::kText:
    case Family::kBinary:
    case Family::kAddress: return MiddleBytes(column, low, high);
    default: return std::nullopt;
  }
}

// The first columns of a key that is likely to come after `low`, and not after `high`.
Guess MiddleKey(const Table& table, const Key& low, const Key& high) {
  const std::vector<std::string_view> lows = absl::StrSplit(low, ',');
  std::vector<std::string> parts = absl::StrSplit(high, ',');
  const size_t at = std::ranges::mismatch(lows, parts).in1 - lows.begin();
  if (at == parts.size()) return std::nullopt;
  const Guess middle = MiddleValue(table.columns[table.key[at]], lows[at], parts[at]);
  if (!middle) return std::nullopt;
  parts.resize(at);
  parts.push_back(*middle);
  return absl::StrJoin(parts, ",");
}

class Cutter {
 public:
  Cutter(const Table& table, Connection& connection, const KeyBounds& region)
      : table_(table), connection_(connection), region_(region) {}

  Result<QueryCost> Cost(const KeyBounds& bounds) { return Explain(connection_, EstimateClauses(table_, bounds)); }

  Result<std::optional<Key>> KeyAt(const KeyBounds& bounds, int64_t offset, bool descending) {
    const std::string clauses = fmt::format("{} LIMIT {}, 1", ScanClauses(table_, bounds, descending), offset);
    ARROW_ASSIGN_OR_RAISE(TableScan scan, TableScan::Start(table_, connection_, clauses, {.key_only = true}));
    std::optional<Key> key;
    Row row = MakeRow(table_);
    while (!scan.ended()) {
      ARROW_RETURN_NOT_OK(scan.Read(SteadyNow() + kStepTime, row, [&](const Row& found) {
        ReadKey(table_, found, key.emplace());
        return true;
      }));
    }
    return key;
  }

  // Halves the span between two real keys until the server expects about as many rows on either side. Each step only
  // dives into the index, and passes over any gap between keys. None if it finds no way.
  Result<std::optional<Key>> Search() {
    const SteadyTime deadline = SteadyNow() + kSearchTime;
    ARROW_ASSIGN_OR_RAISE(std::optional<Key> low, KeyAt(region_, 0, /*descending=*/false));
    ARROW_ASSIGN_OR_RAISE(std::optional<Key> high, KeyAt(region_, 0, /*descending=*/true));
    while (low && high && SteadyNow() < deadline) {
      if (low == high) return low;
      const Guess middle = MiddleKey(table_, *low, *high);
      if (!middle) break;
      ARROW_ASSIGN_OR_RAISE(std::optional<Key> cut, KeyAt({region_.after, high, middle}, 0, /*descending=*/true));
      if (!cut || cut == high) break;
      ARROW_ASSIGN_OR_RAISE(const QueryCost before, Cost({region_.after, cut}));
      ARROW_ASSIGN_OR_RAISE(const QueryCost after, Cost({cut, region_.last}));
      if (before.rows > 2 * after.rows) {
        high = std::move(cut);
      } else if (after.rows > 2 * before.rows) {
        ARROW_ASSIGN_OR_RAISE(std::optional<Key> next, KeyAt({cut, region_.last}, 0, /*descending=*/false));
        if (next == low) break;
        low = std::move(next);
      } else {
        return cut;
      }
    }
    return std::nullopt;
  }

 private:
  const Table& table_;
  Connection& connection_;
  const KeyBounds& region_;
};

// A region that is to become so many parts.
struct Piece {
  KeyBounds bounds;
  int64_t parts = 1;
};

// Without asking for each cut, for a key that is one integer.
Result<std::vector<Piece>> CutEvenly(const Table& table, Connection& connection, const Piece& piece) {
  Cutter cutter(table, connection, piece.bounds);
  ARROW_ASSIGN_OR_RAISE(const auto low, cutter.KeyAt(piece.bounds, 0, /*descending=*/false));
  ARROW_ASSIGN_OR_RAISE(const auto high, cutter.KeyAt(piece.bounds, 0, /*descending=*/true));
  std::vector<Piece> pieces{{piece.bounds}};
  absl::int128 from = 0;
  absl::int128 to = 0;
  if (!low || !high || !absl::SimpleAtoi(*low, &from) || !absl::SimpleAtoi(*high, &to)) return pieces;
  const absl::int128 keys = to - from + 1;
  const absl::int128 parts = std::min<absl::int128>(piece.parts, keys);
  for (absl::int128 part = 1; part < parts; ++part) {
    pieces.back().bounds.last = fmt::to_string(static_cast<Int128>(from + keys * part / parts - 1));
    pieces.push_back({{pieces.back().bounds.last, piece.bounds.last}});
  }
  return pieces;
}

Result<std::vector<Piece>> Halve(const Table& table, Connection& connection, const Piece& piece, int64_t part_rows) {
  const KeyBounds& bounds = piece.bounds;
  ARROW_ASSIGN_OR_RAISE(const std::optional<Key> cut, FindCut(table, connection, bounds, 2, part_rows * piece.parts));
  if (!cut || cut == bounds.last) return std::vector<Piece>{{bounds}};
  return std::vector<Piece>{{{bounds.after, cut}, piece.parts / 2}, {{cut, bounds.last}, (piece.parts + 1) / 2}};
}

}  // namespace

Result<QueryCost> Explain(Connection& connection, std::string_view clauses) {
  ARROW_ASSIGN_OR_RAISE(const TextRow plan,
                        connection.QueryRow(fmt::format("EXPLAIN FORMAT=TRADITIONAL SELECT 1 {}", clauses)));
  constexpr size_t kMariadbColumns = 10;
  QueryCost cost{.sorts = absl::StrContains(plan.back(), "filesort")};
  if (plan.size() >= kMariadbColumns)
    std::ignore = absl::SimpleAtoi(plan[plan.size() > kMariadbColumns ? 9 : 8], &cost.rows);
  return cost;
}

Result<std::optional<Key>> FindCut(const Table& table, Connection& connection, const KeyBounds& region,
                                   int64_t least_rows, int64_t likely_rows) {
  Cutter cutter(table, connection, region);
  ARROW_ASSIGN_OR_RAISE(const QueryCost cost, cutter.Cost(region));
  if (cost.rows < least_rows) return std::nullopt;
  if (!cost.sorts) {
    ARROW_ASSIGN_OR_RAISE(std::optional<Key> cut, cutter.Search());
    if (cut) return cut;
  }
  for (int64_t rows = std::min({cost.rows, likely_rows / 2, kLongestWalkRows}); rows > least_rows / 2; rows /= 2) {
    ARROW_ASSIGN_OR_RAISE(std::optional<Key> cut, cutter.KeyAt(region, rows, /*descending=*/false));
    if (cut) return cut;
  }
  return std::nullopt;
}

Result<std::vector<Key>> FindCuts(const Table& table, const KeyBounds& region, int64_t rows, int64_t parts) {
  constexpr size_t kConnections = 8;
  // By then a gap between keys can leave no more than a small part of the table to one reader.
  constexpr size_t kManyPieces = 256;
  const bool is_integer = table.key.size() == 1 && table.columns[table.key[0]].family == Family::kInteger &&
                          table.columns[table.key[0]].binlog_code != TypeCode::kYear;
  std::vector<std::unique_ptr<Connection>> connections(kConnections);
  std::vector<Piece> pieces{{region, table.key.empty() ? 1 : std::max<int64_t>(parts, 1)}};
  while (std::ranges::any_of(pieces, [](const Piece& piece) { return piece.parts > 1; })) {
    std::vector<std::vector<Piece>> cut(pieces.size());
    const size_t threads = std::min(kConnections, pieces.size());
    ARROW_RETURN_NOT_OK(ParallelFor(threads, threads, [&](size_t thread) {
      if (!connections[thread]) {
        ARROW_ASSIGN_OR_RAISE(connections[thread], table.Connect());
      }
      for (size_t i = thread; i < pieces.size(); i += threads) {
        cut[i] = {pieces[i]};
        if (pieces[i].parts == 1) continue;
        ARROW_ASSIGN_OR_RAISE(cut[i], is_integer && pieces.size() >= kManyPieces
                                          ? CutEvenly(table, *connections[thread], pieces[i])
                                          : Halve(table, *connections[thread], pieces[i], rows / parts + 1));
      }
      return Status::OK();
    }));
    pieces.clear();
    for (std::vector<Piece>& some : cut) std::ranges::move(some, std::back_inserter(pieces));
  }
  std::vector<Key> cuts;
  cuts.reserve(pieces.size());
  for (size_t i = 0; i + 1 < pieces.size(); ++i) cuts.push_back(*pieces[i].bounds.last);
  return cuts;
}

}  // namespace aglet::mysql
