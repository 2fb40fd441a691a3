#include "exec/bounded/library.h"

#include <arrow/config.h>
#include <dlfcn.h>
#include <gnu/lib-names.h>

#include "base/library_folder.h"

namespace aglet::exec::bounded {
namespace {

Library library;

// Looking for DuckDB's symbols in itself before all other libraries takes a quarter of the time. It would also bypass a
// malloc that the user or a sanitizer has put in place of libc's.
int BindingFlags() {
  const bool is_libcs = dlsym(dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD), "malloc") == dlsym(RTLD_DEFAULT, "malloc");
  return RTLD_LAZY | RTLD_LOCAL | (is_libcs ? RTLD_DEEPBIND : 0);
}

Status Load() {
  // By its path, since the name alone would match a copy that a Python process has already loaded.
  void* handle = dlopen((FolderOfLibrary(&arrow::GetBuildInfo) / "libduckdb.so").c_str(), BindingFlags());
  if (handle == nullptr) return Status::IOError("this query needs DuckDB's library: ", dlerror());
#define AGLET_FIND(name)                                                                   \
  library.name = reinterpret_cast<decltype(library.name)>(dlsym(handle, "duckdb_" #name)); \
  if (library.name == nullptr) return Status::IOError("DuckDB's library is too old: ", dlerror());
  AGLET_DUCKDB_FUNCTIONS(AGLET_FIND)
#undef AGLET_FIND
  return Status::OK();
}

}  // namespace

Status LoadLibrary() {
  static const Status loaded = Load();
  return loaded;
}

const Library& Duck() { return library; }

}  // namespace aglet::exec::bounded
