#include "connectors/formats/raw_decoder.h"

#include <algorithm>
#include <array>
#include <bit>
#include "connectors/formats/utf8.h"

namespace aglet::formats {
namespace {

class RawDecoder final : public RowDecoder {
 public:
  using RowDecoder::RowDecoder;

  Status Configure(FormatOptions& options) override {
    ARROW_RETURN_NOT_OK(RowDecoder::Configure(options));
    ARROW_RETURN_NOT_OK(options->GetChoice(options.Key("charset"), {"UTF-8", "UTF8"}));
    ARROW_ASSIGN_OR_RAISE(const int order,
                          options->GetChoice(options.Key("endianness"), {"big-endian", "little-endian"}));
    reversed_ = (order == 0) != (std::endian::native == std::endian::big);
    const TypeKind kind = rows_.children.size() == 1 ? rows_.children[0].type().kind : TypeKind::kNull;
    if (kind == TypeKind::kNull || kind == TypeKind::kDecimal || kind > TypeKind::kVarbinary)
      return Status::Invalid(
          "the format 'raw' needs exactly one column: text, bytes, a BOOLEAN, an integer or a float");
    rows_.children[0].skipped = false;
    return Status::OK();
  }

 private:
  Status Decode(std::string_view message) override {
    rows_.EndRow();
    Field& field = rows_.children[0];
    switch (field.type().kind) {
      case TypeKind::kBoolean: return message.size() == 1 ? field.Add(message[0] != 0) : AddNumber<1>(message, field);
      case TypeKind::kTinyInt: return AddNumber<1>(message, field);
      case TypeKind::kSmallInt: return AddNumber<2>(message, field);
      case TypeKind::kInt:
      case TypeKind::kFloat: return AddNumber<4>(message, field);
      case TypeKind::kBigInt:
      case TypeKind::kDouble: return AddNumber<8>(message, field);
      case TypeKind::kChar:
      case TypeKind::kVarchar: return IsUtf8(message) ? field.AddBytes(message) : NotUtf8();
      default: return field.AddBytes(message);
    }
  }

  template <size_t kWidth>
  Status AddNumber(std::string_view message, Field& field) const {
    if (message.size() != kWidth)
      return BadValue(field, message, fmt::format("is not the {} bytes of a {}", kWidth, field.type().ToString()));
    std::array<char, kWidth> bytes;
    std::ranges::copy(message, bytes.begin());
    if (reversed_) std::ranges::reverse(bytes);
    return field.Add(bytes);
  }

  bool reversed_ = false;
};

}  // namespace

std::unique_ptr<RowDecoder> MakeRawDecoder(const FormatRequest& request) {
  return std::make_unique<RawDecoder>(request);
}

}  // namespace aglet::formats
