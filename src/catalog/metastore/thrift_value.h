// Thrift's values without generated code. Each is held in the binary protocol's encoding and decoded on demand, so a
// message takes little more memory than it did on the wire, and fields that we do not know go back as they came.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace apache::thrift::protocol {
class TProtocol;
}

namespace aglet::metastore {

constexpr int kMostMessageBytes = 100 << 20;  // The default limit of Hive's servers too.

class ThriftValue;
using ThriftStruct = std::map<int16_t, ThriftValue>;  // by field id

class ThriftValue {
 public:
  // Absent. A struct leaves such fields out.
  ThriftValue() = default;

  static ThriftValue Bool(bool value);
  static ThriftValue Int16(int16_t value);
  static ThriftValue Int32(int32_t value);
  static ThriftValue Text(const std::string& text);
  static ThriftValue Texts(const std::vector<std::string>& texts);
  static ThriftValue TextMap(const std::map<std::string, std::string>& entries);
  static ThriftValue Struct(const ThriftStruct& fields);
  static ThriftValue Structs(const std::vector<ThriftStruct>& structs);
  // From what bytes() gave for a struct. Absent if they are empty.
  static ThriftValue StructFromBytes(std::string bytes);

  // These throw libthrift's exceptions.
  static ThriftValue ReadStruct(apache::thrift::protocol::TProtocol& in);
  void Write(apache::thrift::protocol::TProtocol& out) const;

  bool present() const { return !bytes_.empty(); }
  const std::string& bytes() const { return bytes_; }

  // Each is empty if the value is absent or of another type.
  std::string AsText() const;
  std::vector<std::string> AsTexts() const;
  std::map<std::string, std::string> AsTextMap() const;
  ThriftStruct AsStruct() const;
  std::vector<ThriftValue> AsList() const;

 private:
  class Encoder;
  class Decoder;

  int8_t type_ = 0;  // libthrift's TType
  std::string bytes_;
};

}  // namespace aglet::metastore
