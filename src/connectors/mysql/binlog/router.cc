#include "connectors/mysql/binlog/router.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "connectors/mysql/bytes.h"
#include "connectors/mysql/schema/statement.h"

namespace aglet::mysql {
namespace {

using namespace std::string_view_literals;

constexpr size_t kUuidBytes = 16;
constexpr size_t kMaxRoutes = 100'000;  // some servers make tables of new names without end

// Flags of MariaDB's GTID event, and of the byte that may follow its other fields.
constexpr uint8_t kStandalone = 1, kHasCommitId = 2, kPreparesXa = 64, kCompletesXa = 128;
constexpr uint8_t kStartsAlter = 2, kAbandonsAlter = 8;

// An integer of MySQL's newer events. The ones at the low end of its first byte count the bytes that follow.
uint64_t TakeVariable(ByteReader& reader) {
  const uint8_t first = reader.Byte();
  const int more = std::countr_one(first);
  const uint64_t rest = reader.Integer(more);
  return more == 8 ? rest : (rest << 8 | first) >> (more + 1);
}

// The body is 3 integers, and then fields with their numbers before them: flags, the UUID's bytes, the number, the tag.
uint64_t TakeTaggedGtid(ByteReader& reader, std::string& source) {
  for (int i = 0; i < 6; ++i) TakeVariable(reader);
  for (size_t i = 0; i < kUuidBytes; ++i) source += static_cast<char>(TakeVariable(reader));
  TakeVariable(reader);
  const uint64_t number = TakeVariable(reader) >> 1;  // the low bit is its sign
  TakeVariable(reader);
  source += reader.Take(TakeVariable(reader));
  return number;
}

// `bytes` are a UUID and perhaps a tag, or a domain and a server id.
std::string SourceName(std::string_view bytes) {
  if (bytes.size() < kUuidBytes) return fmt::format("{}-{}", Load<uint32_t>(bytes), Load<uint32_t>(bytes, 4));
  std::string name = absl::BytesToHexString(bytes.substr(0, kUuidBytes));
  for (const size_t dash : {8, 13, 18, 23}) name.insert(dash, "-");
  return bytes.size() == kUuidBytes ? name : fmt::format("{}:{}", name, bytes.substr(kUuidBytes));
}

// The session decides on quotes and letter case. Never empty.
std::string SavepointName(std::string_view text) {
  if (text.size() > 1 && (text[0] == '`' || text[0] == '"')) text = text.substr(1, text.size() - 2);
  return "=" + absl::AsciiStrToLower(text);
}

}  // namespace

// The body is: 6 bytes of id, 2 flags, the database and the table, each with its size before it and a zero after, and
// the columns.
Result<MappedTable> MappedTable::Parse(std::string_view body) {
  ByteReader reader(body);
  MappedTable table{.id = reader.Integer(6)};
  reader.Take(2);
  const std::string_view names = reader.rest();
  table.database = reader.Take(reader.Packed());
  reader.Byte();
  table.name = reader.Take(reader.Packed());
  table.key = names.substr(0, names.size() - reader.rest().size());
  reader.Byte();
  table.columns = reader.rest();
  if (!reader.ok()) return Status::Invalid("a table map is malformed");
  return table;
}

void Router::Add(Inbox& inbox) {
  inboxes_.push_back(&inbox);
  for (auto& [key, route] : routes_) {
    if (inbox.filter(route.database, route.table)) route.inboxes.push_back(&inbox);
  }
}

void Router::Remove(Inbox& inbox) {
  std::erase(inboxes_, &inbox);
  for (auto& [key, route] : routes_) std::erase(route.inboxes, &inbox);
}

void Router::Restart(bool same_place) {
  for (Inbox* inbox : std::exchange(touched_, {})) inbox->pending.Clear();
  Close();
  if (!same_place) prepared_.clear();
}

void Router::Open(const Event& event, const TransactionEnd& boundary) {
  if (std::exchange(open_, true)) return;
  ++transactions_;
  start_ = boundary;
  start_seconds_ = event.unix_seconds;
  ordinal_ = 0;
  gtid_ = {};
}

Router::Outcome Router::Close() {
  open_ = begun_ = ignored_ = false;
  xa_work_.reset();
  mapped_.clear();
  if (routes_.size() > kMaxRoutes) routes_.clear();
  return Outcome::kEnded;
}

Result<Router::Outcome> Router::OnEvent(Event event, uint32_t origin_server, const TransactionEnd& boundary) {
  event.ordinal = ++ordinal_;
  if (event.has_rows() || event.type == EventType::kTableMap) {
    Open(event, boundary);
    begun_ = true;
    ARROW_RETURN_NOT_OK(Dispatch(event));
    return Outcome::kInside;
  }
  switch (event.type) {
    case EventType::kGtid:
    case EventType::kAnonymousGtid:
    case EventType::kTaggedGtid:
    case EventType::kDomainGtid:
      if (open_) {  // the server crashed while it wrote the last one, which it then undid
        ARROW_RETURN_NOT_OK(OnSavepoint("", /*rolls_back=*/true));
        Close();
      }
      Open(event, boundary);
      ARROW_RETURN_NOT_OK(OnGtid(event, origin_server));
      return Outcome::kInside;
    case EventType::kQuery:
    case EventType::kLoadQuery: Open(event, boundary); return OnQuery(event);
    case EventType::kXid: Open(event, boundary); return Close();
    case EventType::kXaPrepare:
      if (!xa_work_) return Status::Invalid("this position is in the middle of a transaction");
      prepared_[xa_id_] = std::move(xa_work_);
      if (event.body.starts_with('\1')) return EndXa(xa_id_, /*commits=*/true);  // in one phase
      return Close();
    case EventType::kIncident:
      Open(event, boundary);
      ARROW_RETURN_NOT_OK(Broadcast(event));
      return begun_ ? Outcome::kInside : Close();
    case EventType::kFormatDescription:  // after such a crash too
      if (!open_) return Outcome::kBetween;
      ARROW_RETURN_NOT_OK(OnSavepoint("", /*rolls_back=*/true));
      Close();
      return Outcome::kBetween;
    default: return open_ ? Outcome::kInside : Outcome::kBetween;
  }
}

Status Router::OnGtid(const Event& event, uint32_t origin_server) {
  if (event.type == EventType::kAnonymousGtid) return Status::OK();
  ByteReader reader(event.body);
  std::string composed;
  std::string_view source;
  if (event.type == EventType::kGtid) {
    reader.Byte();
    source = reader.Take(kUuidBytes);
    gtid_.number = reader.Integer(8);
  } else if (event.type == EventType::kTaggedGtid) {
    gtid_.number = TakeTaggedGtid(reader, composed);
    source = composed;
  } else {
    gtid_.number = reader.Integer(8);
    AppendLittleEndian(composed, reader.Integer(4) | uint64_t{origin_server} << 32, 8);
    source = composed;
    const uint8_t flags = reader.Byte();
    begun_ = (flags & kStandalone) == 0;
    if ((flags & kPreparesXa) != 0) xa_work_ = std::make_unique<Spool>(store_);
    if ((flags & kHasCommitId) != 0) reader.Take(8);
    const bool has_more = (flags & (kPreparesXa | kCompletesXa)) == 0 && !reader.rest().empty();
    ignored_ = has_more && (reader.Byte() & (kStartsAlter | kAbandonsAlter)) != 0;
  }
  if (!reader.ok() || gtid_.number == 0 || gtid_.number == UINT64_MAX) return Status::Invalid("a GTID is malformed");
  auto found = gtid_sources_.find(source);
  if (found == gtid_sources_.end()) found = gtid_sources_.emplace(source, SourceName(source)).first;
  gtid_.source = &found->second;
  return Status::OK();
}

// The server spells the statements that steer a transaction, so each has one form.
Result<Router::Outcome> Router::OnQuery(const Event& event) {
  const auto begin = [&] {
    begun_ = true;
    ordinal_ = 0;
    return Outcome::kInside;
  };
  if (event.body.ends_with("\0BEGIN"sv) && !begun_) return begin();
  ARROW_ASSIGN_OR_RAISE(const LoggedStatement statement,
                        ParseQueryEvent(event.body, event.type == EventType::kLoadQuery));
  std::string_view sql = statement.sql;
  if (sql == "COMMIT") return Close();
  if (sql == "ROLLBACK") {  // logged only if the transaction also did something that cannot be undone
    ARROW_RETURN_NOT_OK(OnSavepoint("", /*rolls_back=*/true));
    return Close();
  }
  if (sql.starts_with("XA START ")) {
    xa_work_ = std::make_unique<Spool>(store_);
    return begin();
  }
  if (absl::ConsumePrefix(&sql, "XA COMMIT ")) return EndXa(sql, /*commits=*/true);
  if (absl::ConsumePrefix(&sql, "XA ROLLBACK ")) return EndXa(sql, /*commits=*/false);
  if (absl::ConsumePrefix(&sql, "XA END ")) {
    xa_id_ = sql;
  } else if (absl::ConsumePrefix(&sql, "SAVEPOINT ")) {
    ARROW_RETURN_NOT_OK(Dispatch({.type = EventType::kSavepoint, .body = SavepointName(sql)}));
  } else if (absl::ConsumePrefix(&sql, "ROLLBACK TO ")) {
    ARROW_RETURN_NOT_OK(OnSavepoint(SavepointName(sql), /*rolls_back=*/true));
  } else if (!ignored_) {
    ARROW_RETURN_NOT_OK(Dispatch(event));
  }
  return begun_ ? Outcome::kInside : Close();
}

Result<Router::Outcome> Router::EndXa(std::string_view id, bool commits) {
  const auto found = prepared_.find(id);
  if (found == prepared_.end()) {
    Close();
    return commits ? Outcome::kUnknownXa : Outcome::kEnded;
  }
  const std::unique_ptr<Spool> work = std::move(prepared_.extract(found).mapped());
  if (commits) ARROW_RETURN_NOT_OK(Replay(*work));
  return Close();
}

Status Router::Replay(Spool& work) {
  while (work.bytes() > 0) {
    ARROW_ASSIGN_OR_RAISE(const std::string block, work.TakeFront());
    for (std::string_view rest = block; !rest.empty();) ARROW_RETURN_NOT_OK(Dispatch(Spool::NextEvent(rest)));
  }
  return Status::OK();
}

Status Router::Dispatch(const Event& event) {
  if (xa_work_) return xa_work_->Append(event);
  if (event.type == EventType::kTableMap) return OnTableMap(event);
  if (event.type == EventType::kSavepoint) return OnSavepoint(event.body, /*rolls_back=*/false);
  if (!event.has_rows()) return Broadcast(event);

  const uint64_t id = ByteReader(event.body).Integer(6);
  const auto map = mapped_.find(id);
  if (map == mapped_.end()) return Status::Invalid("this position is in the middle of a transaction");
  for (Inbox* inbox : map->second->inboxes) ARROW_RETURN_NOT_OK(Give(*inbox, event));
  return Status::OK();
}

Status Router::OnTableMap(const Event& event) {
  ARROW_ASSIGN_OR_RAISE(const MappedTable table, MappedTable::Parse(event.body));
  const auto [entry, is_new] = routes_.try_emplace(table.key);
  Route& route = entry->second;
  if (is_new) {
    route = {.database = std::string(table.database), .table = std::string(table.name)};
    std::ranges::copy_if(inboxes_, std::back_inserter(route.inboxes),
                         [&](const Inbox* inbox) { return inbox->filter(table.database, table.name); });
  }
  mapped_[table.id] = &route;
  for (Inbox* inbox : route.inboxes) ARROW_RETURN_NOT_OK(Give(*inbox, event));
  return Status::OK();
}

// An inbox that is first touched after a savepoint lacks it, and so goes back to its start.
Status Router::OnSavepoint(std::string_view name, bool rolls_back) {
  if (xa_work_) return xa_work_->RollBack(name);
  for (Inbox* inbox : touched_) {
    if (inbox->last_transaction != transactions_) continue;
    ARROW_RETURN_NOT_OK(rolls_back ? inbox->pending.RollBack(name)
                                   : inbox->pending.Append({.type = EventType::kSavepoint, .body = name}));
  }
  return Status::OK();
}

Status Router::Broadcast(const Event& event) {
  for (Inbox* inbox : inboxes_) ARROW_RETURN_NOT_OK(Give(*inbox, event));
  return Status::OK();
}

Status Router::Give(Inbox& inbox, const Event& event) {
  if (!inbox.following) return Status::OK();
  if (inbox.last_transaction != transactions_) {
    inbox.last_transaction = transactions_;
    if (inbox.pending.bytes() == 0) touched_.push_back(&inbox);
    const TransactionStart start{start_, gtid_, history_.RunBefore(gtid_), inbox.following_since + 1 == transactions_};
    ARROW_RETURN_NOT_OK(inbox.pending.Append(
        {EventType::kStart, start_seconds_, {reinterpret_cast<const char*>(&start), sizeof start}}));
  }
  return inbox.pending.Append(event);
}

}  // namespace aglet::mysql
