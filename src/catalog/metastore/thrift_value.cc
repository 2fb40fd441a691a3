#include "catalog/metastore/thrift_value.h"

#include <thrift/protocol/TBinaryProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <memory>
#include <utility>

namespace aglet::metastore {
namespace {

namespace protocol = apache::thrift::protocol;
using apache::thrift::transport::TMemoryBuffer;
using protocol::TProtocol;
using protocol::TProtocolException;
using protocol::TType;

constexpr int kMostNesting = 32;

template <typename T>
void CopyScalar(TProtocol& in, uint32_t (TProtocol::*read)(T&), TProtocol& out, auto write) {
  T value{};
  (in.*read)(value);
  (out.*write)(value);
}

// Reads one value in one protocol and writes it in another.
void Copy(TType type, TProtocol& in, TProtocol& out, int depth = 0) {
  if (depth > kMostNesting) throw TProtocolException(TProtocolException::DEPTH_LIMIT);
  TType key = protocol::T_STOP;
  TType item = protocol::T_STOP;
  uint32_t size = 0;
  switch (type) {
    case protocol::T_BOOL: CopyScalar<bool>(in, &TProtocol::readBool, out, &TProtocol::writeBool); return;
    case protocol::T_BYTE: CopyScalar(in, &TProtocol::readByte, out, &TProtocol::writeByte); return;
    case protocol::T_I16: CopyScalar(in, &TProtocol::readI16, out, &TProtocol::writeI16); return;
    case protocol::T_I32: CopyScalar(in, &TProtocol::readI32, out, &TProtocol::writeI32); return;
    case protocol::T_I64: CopyScalar(in, &TProtocol::readI64, out, &TProtocol::writeI64); return;
    case protocol::T_DOUBLE: CopyScalar(in, &TProtocol::readDouble, out, &TProtocol::writeDouble); return;
    case protocol::T_STRING: CopyScalar(in, &TProtocol::readBinary, out, &TProtocol::writeBinary); return;
    case protocol::T_STRUCT: {
      std::string name;
      int16_t id = 0;
      in.readStructBegin(name);
      out.writeStructBegin("");
      for (in.readFieldBegin(name, item, id); item != protocol::T_STOP; in.readFieldBegin(name, item, id)) {
        out.writeFieldBegin("", item, id);
        Copy(item, in, out, depth + 1);
      }
      in.readStructEnd();
      out.writeFieldStop();
      out.writeStructEnd();
      return;
    }
    case protocol::T_MAP:
      in.readMapBegin(key, item, size);
      out.writeMapBegin(key, item, size);
      for (; size > 0; --size) {
        Copy(key, in, out, depth + 1);
        Copy(item, in, out, depth + 1);
      }
      return;
    case protocol::T_SET:  // Both protocols encode it as they do a list.
    case protocol::T_LIST:
      in.readListBegin(item, size);
      out.writeListBegin(item, size);
      for (; size > 0; --size) Copy(item, in, out, depth + 1);
      return;
    default: throw TProtocolException(TProtocolException::INVALID_DATA);
  }
}

// libthrift's own limit would count a value's bytes again each time it is decoded. The wire enforces ours.
std::shared_ptr<apache::thrift::TConfiguration> NoLimit() {
  static const auto kConfiguration = std::make_shared<apache::thrift::TConfiguration>(INT32_MAX, INT32_MAX);
  return kConfiguration;
}

}  // namespace

class ThriftValue::Encoder : public protocol::TBinaryProtocolT<TMemoryBuffer> {
 public:
  Encoder() : TBinaryProtocolT(std::make_shared<TMemoryBuffer>(NoLimit())) {}

  ThriftValue Take(TType type) {
    ThriftValue value;
    value.type_ = static_cast<int8_t>(type);
    value.bytes_ = trans_->getBufferAsString();
    trans_->resetBuffer();
    return value;
  }

  ThriftValue Take(TType type, TProtocol& in) {
    Copy(type, in, *this);
    return Take(type);
  }

  void WriteStruct(const ThriftStruct& fields) {
    for (const auto& [id, value] : fields) {
      if (!value.present()) continue;
      writeFieldBegin("", static_cast<TType>(value.type_), id);
      trans_->write(reinterpret_cast<const uint8_t*>(value.bytes_.data()), value.bytes_.size());
    }
    writeFieldStop();
  }
};

class ThriftValue::Decoder : public protocol::TBinaryProtocolT<TMemoryBuffer> {
 public:
  explicit Decoder(const ThriftValue& value)
      : TBinaryProtocolT(
            std::make_shared<TMemoryBuffer>(reinterpret_cast<uint8_t*>(const_cast<char*>(value.bytes_.data())),
                                            value.bytes_.size(), TMemoryBuffer::OBSERVE, NoLimit())) {}

  std::string ReadText() {
    std::string text;
    readString(text);
    return text;
  }
};

ThriftValue ThriftValue::Bool(bool value) {
  Encoder out;
  out.writeBool(value);
  return out.Take(protocol::T_BOOL);
}

ThriftValue ThriftValue::Int16(int16_t value) {
  Encoder out;
  out.writeI16(value);
  return out.Take(protocol::T_I16);
}

ThriftValue ThriftValue::Int32(int32_t value) {
  Encoder out;
  out.writeI32(value);
  return out.Take(protocol::T_I32);
}

ThriftValue ThriftValue::Text(const std::string& text) {
  Encoder out;
  out.writeString(text);
  return out.Take(protocol::T_STRING);
}

ThriftValue ThriftValue::Texts(const std::vector<std::string>& texts) {
  Encoder out;
  out.writeListBegin(protocol::T_STRING, texts.size());
  for (const std::string& text : texts) out.writeString(text);
  return out.Take(protocol::T_LIST);
}

ThriftValue ThriftValue::TextMap(const std::map<std::string, std::string>& entries) {
  Encoder out;
  out.writeMapBegin(protocol::T_STRING, protocol::T_STRING, entries.size());
  for (const auto& [key, value] : entries) {
    out.writeString(key);
    out.writeString(value);
  }
  return out.Take(protocol::T_MAP);
}

ThriftValue ThriftValue::Struct(const ThriftStruct& fields) {
  Encoder out;
  out.WriteStruct(fields);
  return out.Take(protocol::T_STRUCT);
}

ThriftValue ThriftValue::Structs(const std::vector<ThriftStruct>& structs) {
  Encoder out;
  out.writeListBegin(protocol::T_STRUCT, structs.size());
  for (const ThriftStruct& fields : structs) out.WriteStruct(fields);
  return out.Take(protocol::T_LIST);
}

ThriftValue ThriftValue::StructFromBytes(std::string bytes) {
  ThriftValue value;
  value.type_ = bytes.empty() ? protocol::T_STOP : protocol::T_STRUCT;
  value.bytes_ = std::move(bytes);
  return value;
}

ThriftValue ThriftValue::ReadStruct(TProtocol& in) { return Encoder().Take(protocol::T_STRUCT, in); }

void ThriftValue::Write(TProtocol& out) const {
  Decoder in(*this);
  Copy(static_cast<TType>(type_), in, out);
}

std::string ThriftValue::AsText() const { return type_ == protocol::T_STRING ? bytes_.substr(sizeof(int32_t)) : ""; }

std::vector<std::string> ThriftValue::AsTexts() const {
  std::vector<std::string> texts;
  for (const ThriftValue& item : AsList()) texts.push_back(item.AsText());
  return texts;
}

std::map<std::string, std::string> ThriftValue::AsTextMap() const {
  if (type_ != protocol::T_MAP) return {};
  Decoder in(*this);
  TType key_type = protocol::T_STOP;
  TType value_type = protocol::T_STOP;
  uint32_t size = 0;
  in.readMapBegin(key_type, value_type, size);
  std::map<std::string, std::string> entries;
  for (; size > 0 && key_type == protocol::T_STRING && value_type == protocol::T_STRING; --size) {
    std::string key = in.ReadText();
    entries[std::move(key)] = in.ReadText();
  }
  return entries;
}

ThriftStruct ThriftValue::AsStruct() const {
  if (type_ != protocol::T_STRUCT) return {};
  Decoder in(*this);
  Encoder out;
  ThriftStruct fields;
  std::string name;
  TType type = protocol::T_STOP;
  int16_t id = 0;
  for (in.readFieldBegin(name, type, id); type != protocol::T_STOP; in.readFieldBegin(name, type, id)) {
    fields[id] = out.Take(type, in);
  }
  return fields;
}

std::vector<ThriftValue> ThriftValue::AsList() const {
  if (type_ != protocol::T_LIST) return {};
  Decoder in(*this);
  Encoder out;
  TType type = protocol::T_STOP;
  uint32_t size = 0;
  in.readListBegin(type, size);
  std::vector<ThriftValue> items;
  for (; size > 0; --size) items.push_back(out.Take(type, in));
  return items;
}

}  // namespace aglet::metastore
