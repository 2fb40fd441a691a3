#include "simulation/disk.h"

#include <algorithm>
#include <utility>

#include "base/chance.h"
#include "hudi/format/file_names.h"

namespace aglet::simulation {
namespace {

std::string_view FolderOf(std::string_view path) { return hudi::SplitPath(path).first; }

std::string PrefixOf(std::string_view folder) { return folder.empty() ? "" : std::string(folder) + "/"; }

}  // namespace

std::shared_ptr<const Disk::Node> Disk::Find(std::string_view path) const {
  const auto found = nodes_.find(path);
  return found == nodes_.end() ? nullptr : found->second;
}

std::vector<FileEntry> Disk::List(std::string_view folder) const {
  const std::string prefix = PrefixOf(folder);
  std::vector<FileEntry> entries;
  for (auto it = nodes_.lower_bound(prefix); it != nodes_.end() && it->first.starts_with(prefix); ++it) {
    const std::string_view name = std::string_view(it->first).substr(prefix.size());
    if (name.find('/') != std::string_view::npos) continue;
    const Node& node = *it->second;
    entries.push_back({std::string(name), node.is_folder, std::ssize(node.bytes), node.modified});
  }
  return entries;
}

uint64_t Disk::Fingerprint() const {
  const std::hash<std::string> hash;
  uint64_t all = 0;
  for (const auto& [path, node] : nodes_) all = (all * 31 + hash(path)) * 31 + hash(node->bytes);
  return all;
}

void Disk::Set(std::string_view path, std::shared_ptr<Node> node) {
  const auto old = nodes_.find(path);
  if (kind_ == StoreKind::kLocal) before_.emplace(path, old == nodes_.end() ? nullptr : old->second);
  if (node) {
    nodes_.insert_or_assign(std::string(path), std::move(node));
  } else if (old != nodes_.end()) {
    nodes_.erase(old);
  }
}

void Disk::Put(std::string_view path, std::shared_ptr<Node> node) {
  const std::string_view folder = FolderOf(path);
  if (!folder.empty() && !nodes_.contains(folder)) Put(folder, std::make_shared<Node>(Node{.is_folder = true}));
  Set(path, std::move(node));
}

void Disk::Remove(std::string_view path) {
  if (!nodes_.contains(path)) return;
  Set(path, nullptr);
  if (kind_ == StoreKind::kObjectStore) RemoveEmptyFolders(path);
}

void Disk::RemoveEmptyFolders(std::string_view above) {
  const std::string_view folder = FolderOf(above);
  const std::string prefix = PrefixOf(folder);
  const auto first = nodes_.lower_bound(prefix);
  if (!folder.empty() && (first == nodes_.end() || !first->first.starts_with(prefix))) Remove(folder);
}

void Disk::RemoveFolder(std::string_view folder) {
  for (const FileEntry& entry : List(folder)) RemoveFolder(JoinPath(folder, entry.name));
  Remove(folder);
}

void Disk::SyncFolder(std::string_view folder) {
  const std::string prefix = PrefixOf(folder);
  std::erase_if(before_, [&](const auto& unsynced) {
    const std::string& path = unsynced.first;
    return FolderOf(path) == folder || (prefix.starts_with(path) && prefix[path.size()] == '/');
  });
}

void Disk::CutPower(const std::function<bool()>& survives) {
  if (kind_ != StoreKind::kLocal) return;
  for (auto& [path, node] : before_) {
    if (survives()) continue;
    nodes_.erase(path);
    if (node) nodes_.emplace(path, std::move(node));
  }
  before_.clear();
  // A folder sorts before all that it holds.
  for (auto it = nodes_.begin(); it != nodes_.end();) {
    const std::string_view folder = FolderOf(it->first);
    it = folder.empty() || nodes_.contains(folder) ? std::next(it) : nodes_.erase(it);
  }
  for (auto& [path, node] : nodes_) {
    if (node->synced || node->is_folder) continue;
    node = std::make_shared<Node>(*node);
    node->synced = true;
    const size_t size = node->bytes.size();
    node->bytes.resize(survives() ? RandomBits() % (size + 1) : 0);
    if (survives()) node->bytes.resize(size);
  }
}

}  // namespace aglet::simulation
