// The one door to a table's files.
#pragma once

#include <arrow/io/type_fwd.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "base/options.h"
#include "base/result.h"

namespace aglet {

struct FileEntry {
  std::string name;  // within its folder
  bool is_folder = false;
  int64_t size = 0;
  TimePoint modified;  // by the store's clock, and on some to the second
};

enum class Durability {
  kSynced,    // survives a power cut once the call has returned
  kUnsynced,  // for files whose loss is harmless: locks, heartbeats, markers
};

struct StorageTraits {
  // Each call is a round trip, so calls are best made side by side. Nothing is ever unsynced.
  bool remote = false;
  // Hudi's Java writers append to the files that they find.
  bool appendable = false;
};

// A folder tree. Paths are relative to its root ("" is the root), separated by "/"; one that could leave the root is
// refused. Writing a file makes its folders. Errors name the file; a missing one is a KeyError. Thread-safe.
class Storage {
 public:
  virtual ~Storage() = default;

  // The root as Hudi and its users name it: an absolute path or a URI, without a trailing "/".
  virtual const std::string& location() const = 0;
  virtual StorageTraits traits() const { return {}; }
  // How far the store's clock is ahead of ours, as of its latest answer.
  virtual Duration clock_offset() const { return {}; }

  virtual Result<std::shared_ptr<arrow::io::RandomAccessFile>> Open(std::string_view path) = 0;
  virtual Result<std::string> Read(std::string_view path);
  virtual Result<FileEntry> Stat(std::string_view path) = 0;
  // Sorted by name. A missing folder is empty.
  virtual Result<std::vector<FileEntry>> List(std::string_view folder) = 0;

  // Streams a new file, which may be seen half written, or not at all until Close has returned; then it is durable. If
  // there is one already, this or Close fails with AlreadyExists.
  virtual Result<std::shared_ptr<arrow::io::OutputStream>> Create(std::string_view path) = 0;
  // The file appears whole or not at all. Of several callers one succeeds and the rest get AlreadyExists. After any
  // other error the file may exist all the same.
  virtual Status CreateIfAbsent(std::string_view path, std::string_view content, Durability durability) = 0;
  // Readers see the old content or the new.
  virtual Status Replace(std::string_view path, std::string_view content, Durability durability) = 0;
  // For a folder that must exist while it is empty. On an object store any other goes with its last file.
  virtual Status MakeFolder(std::string_view folder) = 0;

  // Deleting what does not exist succeeds.
  virtual Status Delete(std::string_view path, Durability durability) = 0;
  virtual Status DeleteFolder(std::string_view folder) = 0;

  Result<bool> Exists(std::string_view path);
  // For messages.
  std::string Describe(std::string_view path) const;

  // How many threads to give to work that mostly waits for this storage, if `local_threads` suit a local one.
  int Threads(int local_threads = 1) const;
  // Does steps that do not depend on each other: side by side if it is remote, else in order until one fails. Returns
  // the error of the first in the list that failed.
  Status Together(std::initializer_list<std::function<Status()>> steps) const;
};

// The storage at a path or URI, which need not exist yet. `options` say how to reach it (access_options.h). No server
// is asked yet. Unknown schemes are refused by name.
Result<std::shared_ptr<Storage>> OpenStorage(std::string_view text, const Options& options = {});

// "folder/name", or whichever of the two is not empty.
std::string JoinPath(std::string_view folder, std::string_view name);

}  // namespace aglet
