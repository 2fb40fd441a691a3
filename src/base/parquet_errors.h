#pragma once

#include <parquet/exception.h>

#include <exception>

#include "base/result.h"

namespace aglet {

// The Status or Result of `work`, in which the Parquet library may throw.
template <typename Work>
auto CatchParquet(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const parquet::ParquetStatusException& error) {
    return error.status();
  } catch (const std::exception& error) {
    return Status::IOError(error.what());
  }
}

}  // namespace aglet
