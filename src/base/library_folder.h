#pragma once

#include <dlfcn.h>

#include <filesystem>

namespace aglet {

// The folder of the shared library that defines `function`. Plugins are looked for beside their library, because the
// path that is compiled into it is wrong once it has been moved.
std::filesystem::path FolderOfLibrary(auto* function) {
  Dl_info library{.dli_fname = ""};
  dladdr(reinterpret_cast<void*>(function), &library);
  return std::filesystem::path(library.dli_fname).parent_path();
}

}  // namespace aglet
