#include "connectors/mysql/chunk.h"

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <utility>

#include "connectors/mysql/schema/follow.h"

namespace aglet::mysql {
namespace {

// A window is a few milliseconds long. If a huge transaction lands in one, it is cheaper to take another snapshot.
constexpr size_t kMaxWindowKeys = 100'000;
constexpr int64_t kMaxWindowBytes = int64_t{32} << 20;

}  // namespace

Chunk::Chunk(const Table& table, Connection& connection, KeyOrder& order, RowBuilder builder)
    : table_(table), connection_(connection), order_(order), builder_(std::move(builder)) {}

Result<std::unique_ptr<Chunk>> Chunk::Open(const Table& table, Connection& connection, KeyOrder& order,
                                           KeyBounds bounds, int64_t max_rows, Window* window) {
  ARROW_ASSIGN_OR_RAISE(RowBuilder builder, RowBuilder::Make(table));
  std::unique_ptr<Chunk> chunk(new Chunk(table, connection, order, std::move(builder)));
  ARROW_RETURN_NOT_OK(connection.Query("START TRANSACTION READ ONLY"));
  // This keeps out ALTER TABLE until the transaction ends, and only then takes the snapshot, by reading a row. MySQL 8
  // describes a table as of the snapshot, so an earlier one could show columns that are gone. A table without a key may
  // be a costly view, and its one scan can take the snapshot.
  ARROW_RETURN_NOT_OK(
      connection.Query(fmt::format("SELECT 1 FROM {} LIMIT {}", table.QuotedName(), table.key.empty() ? 0 : 1)));
  if (window != nullptr) ARROW_RETURN_NOT_OK(window->Close(connection));
  ARROW_ASSIGN_OR_RAISE(auto layout, CheckColumns(table, connection));
  if (window != nullptr) {
    const Status read = chunk->ReadWindow(*window, std::move(layout));
    // The next window will hold other events, and what is really wrong is reported when the binlog is followed.
    if (!read.ok()) return Status::IOError(read.message());
  }
  chunk->max_rows_ = table.key.empty() ? INT64_MAX : max_rows;
  const std::string clauses = fmt::format("{} LIMIT {}", ScanClauses(table, bounds), chunk->max_rows_);
  ARROW_ASSIGN_OR_RAISE(chunk->scan_, TableScan::Start(table, connection, clauses));
  chunk->bounds_ = std::move(bounds);
  return chunk;
}

Status Chunk::ReadWindow(Window& window, Layout layout) {
  absl::flat_hash_map<Key, std::optional<RowRef>> latest;
  int64_t bytes = 0;
  const auto keep = [&](const ChangeBatch& batch, std::span<const Key> keys) {
    if (keys.empty()) return Status::OK();
    for (uint32_t row = 0; row < keys.size(); ++row) {
      const RowRef place{.batch = static_cast<uint32_t>(window_.size()), .row = row};
      latest[keys[row]] = IsRetraction(batch.kind(row)) ? std::nullopt : std::optional(place);
    }
    bytes += BatchBytes(*window_.emplace_back(batch.rows));
    if (latest.size() <= kMaxWindowKeys && bytes <= kMaxWindowBytes) return Status::OK();
    return Status::IOError("a large transaction changed ", table_.Name(), " just as a snapshot was taken");
  };
  ARROW_ASSIGN_OR_RAISE(watermark_, window.Read(std::move(layout), keep));
  for (const auto& [key, row] : latest) {
    touched_.insert(key);
    if (!row) continue;
    replacement_keys_.push_back(key);
    replacements_.push_back(*row);
  }
  return Status::OK();
}

Result<Chunk::Piece> Chunk::Next() {
  const SteadyTime deadline = SteadyNow() + kStepTime;
  Piece piece;
  Row row = MakeRow(table_);
  Key key;
  const auto take = [&](const Row& next) {
    ++rows_read_;
    if (!touched_.empty()) [[unlikely]] {
      ReadKey(table_, next, key);
      if (touched_.contains(key)) return true;
    }
    builder_.Append(next);
    return builder_.rows() < kBatchRows;
  };
  for (int64_t bytes = 0; builder_.rows() < kBatchRows && bytes < kBatchBytes;) {
    ARROW_ASSIGN_OR_RAISE(const int64_t read, scan_->Read(deadline, row, take));
    if (read == 0) break;
    bytes += read;
    ReadKey(table_, row, piece.last.emplace());
  }
  ARROW_RETURN_NOT_OK(builder_.Check());
  ARROW_ASSIGN_OR_RAISE(piece.rows, builder_.Finish());
  if (scan_->ended()) {
    ARROW_RETURN_NOT_OK(connection_.Query("COMMIT"));
    piece.exhausts_bounds = rows_read_ < max_rows_;
    if (piece.exhausts_bounds) piece.last.reset();
  }
  if (piece.last || piece.exhausts_bounds) ARROW_RETURN_NOT_OK(AddReplacements(piece));
  return piece;
}

Status Chunk::AddReplacements(Piece& piece) {
  if (replacements_.empty()) return Status::OK();
  std::vector<Key> bounds;
  if (bounds_.after) bounds.push_back(*bounds_.after);
  const size_t inside = bounds.size();
  if (const std::optional<Key>& last = piece.last ? piece.last : bounds_.last) bounds.push_back(*last);
  ARROW_ASSIGN_OR_RAISE(const std::vector<size_t> places, order_.Locate(replacement_keys_, bounds));

  std::vector<RowRef> rows;
  size_t ahead = 0;
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i] == inside) rows.push_back(replacements_[i]);
    if (places[i] <= inside) continue;
    std::swap(replacement_keys_[ahead], replacement_keys_[i]);
    replacements_[ahead++] = replacements_[i];
  }
  replacement_keys_.resize(ahead);
  replacements_.resize(ahead);
  if (rows.empty()) return Status::OK();

  for (uint32_t row = 0; piece.rows && row < piece.rows->num_rows(); ++row) {
    rows.push_back({.batch = static_cast<uint32_t>(window_.size()), .row = row});
  }
  std::vector<RecordBatchPtr> batches = window_;
  batches.push_back(piece.rows);
  return GatherRows(table_.schema, batches, rows).Value(&piece.rows);
}

}  // namespace aglet::mysql
