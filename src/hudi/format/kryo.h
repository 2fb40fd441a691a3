// As much of Kryo 4 as delete blocks need. delete_block.h has the layout.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "hudi/format/avro_binary.h"

namespace aglet::hudi {

void AppendKryoVarint(std::string& out, uint64_t value);
void AppendKryoLong(std::string& out, int64_t value);
void AppendKryoString(std::string& out, std::string_view text);
// A class that has not appeared before.
void AppendKryoClassName(std::string& out, int number, std::string_view name);

// Fails as AvroInput does. What it returns is valid while it and its bytes are.
class KryoInput : public AvroInput {
 public:
  using AvroInput::AvroInput;

  // The classes that every Kryo registers, as they are written.
  enum Tag { kNull, kByName, kInt, kString, kFloat, kBoolean, kByte, kChar, kShort, kLong, kDouble, kVoid };
  struct Class {
    uint64_t tag = kNull;
    std::string_view name;  // for kByName
  };
  Class ReadClass();

  // A long takes all 8 bits of its ninth byte.
  uint64_t ReadVarLong();
  std::string_view ReadString();

  // An object that cannot be null, and holds others.
  void BeginContainer();
  // An object that holds no others. `read(input)` reads its content: here, or where it first appeared.
  template <typename Read>
  auto ReadObject(Read read) -> std::optional<decltype(read(*this))> {
    const uint64_t reference = ReadVarint();
    if (reference == 0) return std::nullopt;
    if (reference == 1) {
      objects_.push_back(*this);
      return read(*this);
    }
    if (reference - 2 >= objects_.size()) {
      Fail();
      return std::nullopt;
    }
    const AvroInput here = std::exchange<AvroInput>(*this, objects_[reference - 2]);
    auto value = read(*this);
    if (ok()) static_cast<AvroInput&>(*this) = here;
    return value;
  }

 private:
  std::vector<AvroInput> objects_;  // where each begins
  std::vector<std::string_view> class_names_;
  std::deque<std::string> strings_;  // those that are not stored as they read
};

}  // namespace aglet::hudi
