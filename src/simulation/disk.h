// A store in memory, which knows what a power cut would leave of it.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "storage/storage.h"

namespace aglet::simulation {

enum class StoreKind { kLocal, kObjectStore, kHdfs };

// As POSIX promises and no more: a file's bytes last once it is synced, and its name once its folder is. Remote stores
// have nothing unsynced. A copy shares files with the original, so make it while none is being written.
class Disk {
 public:
  struct Node {
    bool is_folder = false;
    std::string bytes;
    TimePoint modified;
    bool synced = false;
  };
  using Nodes = std::map<std::string, std::shared_ptr<Node>, std::less<>>;  // by path

  explicit Disk(StoreKind kind) : kind_(kind) {}

  StoreKind kind() const { return kind_; }
  const Nodes& nodes() const { return nodes_; }
  // Null if there is none.
  std::shared_ptr<const Node> Find(std::string_view path) const;
  std::vector<FileEntry> List(std::string_view folder) const;
  // Of the names and contents.
  uint64_t Fingerprint() const;

  // Makes the folders above it too.
  void Put(std::string_view path, std::shared_ptr<Node> node);
  void Remove(std::string_view path);
  // With all that it holds.
  void RemoveFolder(std::string_view folder);

  // Makes the names in the folder last, and those that lead to it.
  void SyncFolder(std::string_view folder);

  // Each name that was not synced goes back to what it was, unless `survives`. Unsynced bytes are cut short or zeroed.
  void CutPower(const std::function<bool()>& survives);

 private:
  void Set(std::string_view path, std::shared_ptr<Node> node);
  void RemoveEmptyFolders(std::string_view above);

  StoreKind kind_;
  Nodes nodes_;
  Nodes before_;  // what each unsynced name last durably stood for; null for nothing
};

}  // namespace aglet::simulation
