#pragma once

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "connectors/mysql/binlog/event.h"
#include "connectors/mysql/binlog/gtid.h"
#include "connectors/mysql/binlog/spool.h"

namespace aglet::mysql {

struct BinlogFile {
  std::string name;
  uint32_t created = 0;  // tells it from a later one of the same name

  auto operator<=>(const BinlogFile&) const = default;
};

// The bodies of kStart and kEnd. What they point to lives as long as the feed.
struct TransactionEnd {
  const BinlogFile* file = nullptr;
  uint64_t offset = 0;
};
struct TransactionStart {
  TransactionEnd after;
  Gtid gtid;
  uint64_t gtid_run = 0;  // all of the GTID's source from this number on have come before
  bool first = false;     // no other, for whatever table, lies between the reader's position and this one
};

// A table map.
struct MappedTable {
  uint64_t id = 0;
  std::string_view database;
  std::string_view name;
  std::string_view key;      // both names
  std::string_view columns;  // their count, a type for each, and their metadata

  static Result<MappedTable> Parse(std::string_view body);
};

using TableFilter = std::function<bool(std::string_view database, std::string_view table)>;

// Sorts a stream's events by table into the transactions that each reader is to get: a kStart, its tables' maps and
// rows, and all statements. Work that is rolled back is dropped, and prepared XA work is held until its commit.
// For one thread.
class Router {
 public:
  struct Inbox {
    Inbox(TableFilter wanted, BlockStore& store) : filter(std::move(wanted)), pending(store) {}

    TableFilter filter;
    bool following = false;
    uint64_t following_since = 0;  // in transactions()
    Spool pending;
    uint64_t last_transaction = 0;
  };

  enum class Outcome {
    kInside,     // a transaction goes on
    kBetween,    // the event belongs to none
    kEnded,      // the event ends one
    kUnknownXa,  // it ends one that commits work which was prepared before the stream began
  };

  // `history` has the GTIDs before the present transaction.
  Router(BlockStore& store, const GtidSet& history) : store_(store), history_(history) {}

  // These are for between transactions.
  void Add(Inbox& inbox);
  void Remove(Inbox& inbox);
  // Forgets what has not been handed on, for a new stream. Unless that goes on from here, prepared work too.
  void Restart(bool same_place);

  // `boundary` is where the last transaction, or event outside of one, ended.
  Result<Outcome> OnEvent(Event event, uint32_t origin_server, const TransactionEnd& boundary);
  // After kUnknownXa, leaves it to the readers to judge.
  Status PassOnUnknownXa() { return Broadcast({.type = EventType::kUnknownXa}); }

  // Those with pending events. The caller takes these, and clears the list.
  std::vector<Inbox*>& touched() { return touched_; }
  // Of the last transaction.
  const Gtid& gtid() const { return gtid_; }
  uint64_t transactions() const { return transactions_; }

 private:
  struct Route {
    std::string database;
    std::string table;
    std::vector<Inbox*> inboxes;
  };

  void Open(const Event& event, const TransactionEnd& boundary);
  Status OnGtid(const Event& event, uint32_t origin_server);
  Result<Outcome> OnQuery(const Event& event);
  Result<Outcome> EndXa(std::string_view id, bool commits);
  Status Replay(Spool& work);
  Status Dispatch(const Event& event);
  Status OnTableMap(const Event& event);
  Status OnSavepoint(std::string_view name, bool rolls_back);
  Status Broadcast(const Event& event);
  Status Give(Inbox& inbox, const Event& event);
  Outcome Close();

  BlockStore& store_;
  const GtidSet& history_;
  std::vector<Inbox*> inboxes_;
  std::vector<Inbox*> touched_;
  absl::node_hash_map<std::string, Route> routes_;      // by MappedTable::key
  absl::flat_hash_map<uint64_t, const Route*> mapped_;  // by table id, in the present transaction

  uint64_t transactions_ = 0;
  bool open_ = false;
  bool begun_ = false;    // it lasts until a commit, and is not a single statement
  bool ignored_ = false;  // its statement has no effect yet
  TransactionEnd start_;
  uint32_t start_seconds_ = 0;
  uint32_t ordinal_ = 0;
  Gtid gtid_;
  std::map<std::string, std::string, std::less<>> gtid_sources_;  // by their bytes in events

  std::unique_ptr<Spool> xa_work_;  // of the present transaction, for all tables
  std::string xa_id_;
  std::map<std::string, std::unique_ptr<Spool>, std::less<>> prepared_;
};

}  // namespace aglet::mysql
