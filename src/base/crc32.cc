// Takes the place of Arrow's function, also for Parquet's page checksums, in a program that exports it. Arrow's works
// from tables, and takes up to a twelfth of a load's time.
#include <arrow/util/crc32.h>
#include <libdeflate.h>

uint32_t arrow::internal::crc32(uint32_t prev, const void* data, size_t length) {
  // To libdeflate, a null pointer asks for the initial value.
  return length == 0 ? prev : libdeflate_crc32(prev, data, length);
}
