#pragma once

#include <cstdint>
#include <string>

#include "hudi/format/byte_buffer.h"
#include "hudi/format/stored_rows.h"

namespace aglet::hudi {

// Counts "<instant>_<task>_0", "<instant>_<task>_1" and on, printing only once for every ten.
class SequenceNumbers {
 public:
  explicit SequenceNumbers(const DataFileSpec& spec) : stem_(spec.instant + "_" + std::to_string(spec.task) + "_") {}

  int64_t next_size() const { return std::ssize(stem_) + 1; }
  // No later number is longer.
  int64_t max_size() const { return next_size() + 20; }

  // Writes next_size() bytes and returns their end.
  char* PutNext(char* out) {
    out = PutBytes(out, stem_);
    *out++ = last_digit_;
    if (last_digit_++ == '9') Carry();
    return out;
  }

 private:
  void Carry() {
    last_digit_ = '0';
    size_t digit = stem_.size() - 1;
    for (; stem_[digit] == '9'; --digit) stem_[digit] = '0';
    if (stem_[digit] == '_') {
      stem_.insert(digit + 1, "1");
    } else {
      ++stem_[digit];
    }
  }

  std::string stem_;  // all but the last digit
  char last_digit_ = '0';
};

}  // namespace aglet::hudi
