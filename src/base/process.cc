#include "base/process.h"

#include <arrow/memory_pool.h>
#include <arrow/util/config.h>
#include <sys/resource.h>

#include <cstdlib>

namespace aglet {

void PrepareForJobs() {
#ifdef ARROW_JEMALLOC
  // For the same CPU time, loads peak up to a quarter lower than with Arrow's default, mimalloc. Arrow reads the
  // variable once, and another copy of it in the process is not to see it.
  constexpr char kPoolVariable[] = "ARROW_DEFAULT_MEMORY_POOL";
  if (std::getenv(kPoolVariable) == nullptr) {
    setenv(kPoolVariable, "jemalloc", /*overwrite=*/0);
    arrow::default_memory_pool();
    unsetenv(kPoolVariable);
  }
#endif
  // A table with many partitions has a file open in each.
  if (rlimit files{}; getrlimit(RLIMIT_NOFILE, &files) == 0) {
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
  }
}

}  // namespace aglet
