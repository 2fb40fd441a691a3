// The column that a decoder is filling.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <arrow/buffer_builder.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/types.h"

namespace aglet::formats {

// How a producer writes a value where its text does not tell.
struct Encoding {
  int64_t ticks_per_second = 0;  // of a time that is given as a number; zero if that is unknown
  bool epoch_days = false;       // a date may be given as a number
  bool base64_digits = false;    // a decimal in quotes is its digits as a big-endian number, in base64
  int scale = 0;                 // of those digits
};

// Finds the fields of a ROW by the keys of objects, which mostly come in the same order each time.
class FieldNames {
 public:
  struct Match {
    int field = -1;     // none
    bool exact = true;  // else letter case or the space around it differs
  };

  explicit FieldNames(const std::vector<Column>& fields);

  // `position` is the key's place in its object.
  Match Find(std::string_view key, size_t position) {
    return position < last_.size() && last_[position].key == key ? last_[position].match : Search(key, position);
  }

 private:
  struct Seen {
    std::string key;
    Match match;
  };

  Match Search(std::string_view key, size_t position);

  absl::flat_hash_map<std::string, int> exact_;
  absl::flat_hash_map<std::string, int> folded_;
  std::vector<Seen> last_;
  std::string scratch_;
};

// Values go straight into Arrow's buffers, and the last ones can be taken back.
class Field {
 public:
  // `path` names it in messages.
  Field(std::string path, SqlType type);

  const std::string& path() const { return path_; }
  const SqlType& type() const { return type_; }
  bool is_text() const { return type_.kind == TypeKind::kVarchar || type_.kind == TypeKind::kChar; }
  int64_t size() const { return size_; }

  // As in SqlType::children. Their values are added before the list or row that holds them is ended.
  std::vector<Field> children;
  std::unique_ptr<FieldNames> names;  // of a ROW
  Encoding encoding;
  bool skipped = false;  // nobody wants it, so it is given no values

  // Fails if the type is NOT NULL.
  Status AddNull();
  // `T` is the Arrow type's own, or bool.
  template <typename T>
  Status Add(T value) {
    ++size_;
    return values_.Append(&value, sizeof(value));
  }
  Status AddBytes(std::string_view bytes) {
    ARROW_RETURN_NOT_OK(bytes_.Append(bytes.data(), static_cast<int64_t>(bytes.size())));
    return EndRun(bytes_.length());
  }
  Status EndList() { return EndRun(children[0].size_); }
  void EndRow() { ++size_; }

  std::string_view BytesAt(int64_t index) const;

  // Leaves the first `size` values, and nothing of one that was begun after them.
  void Truncate(int64_t size);
  // Gives the values, and starts afresh.
  Result<std::shared_ptr<arrow::ArrayData>> Finish();

 private:
  Status EndRun(int64_t end) {
    return end <= INT32_MAX ? Add(static_cast<int32_t>(end)) : Status::Invalid("a batch's values exceed 2 GB");
  }
  int32_t StartOf(int64_t index) const;
  Status Pad();
  Result<std::shared_ptr<arrow::Buffer>> TakeValidity();
  Result<std::shared_ptr<arrow::Buffer>> TakeValues();

  std::string path_;
  SqlType type_;
  std::shared_ptr<arrow::DataType> arrow_type_;
  bool has_offsets_ = false;
  int64_t width_ = 0;  // of an entry of `values_`
  int64_t size_ = 0;
  arrow::BufferBuilder values_;  // or, after a zero, where each one ends
  arrow::BufferBuilder bytes_;
  std::vector<int64_t> nulls_;  // ascending
};

}  // namespace aglet::formats
