#include "connectors/mysql/transcoder.h"

#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <utility>

namespace aglet::mysql {
namespace {

// MySQL's name, and iconv's.
constexpr std::pair<std::string_view, const char*> kCharsets[] = {{"ascii", "ASCII"},
                                                                  {"latin1", "CP1252"},
                                                                  {"latin2", "ISO-8859-2"},
                                                                  {"latin5", "ISO-8859-9"},
                                                                  {"latin7", "ISO-8859-13"},
                                                                  {"greek", "ISO-8859-7"},
                                                                  {"hebrew", "ISO-8859-8"},
                                                                  {"cp1250", "CP1250"},
                                                                  {"cp1251", "CP1251"},
                                                                  {"cp1256", "CP1256"},
                                                                  {"cp1257", "CP1257"},
                                                                  {"cp850", "CP850"},
                                                                  {"cp866", "CP866"},
                                                                  {"koi8r", "KOI8-R"},
                                                                  {"koi8u", "KOI8-U"},
                                                                  {"tis620", "TIS-620"},
                                                                  {"gbk", "GBK"},
                                                                  {"gb2312", "EUC-CN"},
                                                                  {"gb18030", "GB18030"},
                                                                  {"big5", "BIG5"},
                                                                  {"sjis", "CP932"},
                                                                  {"cp932", "CP932"},
                                                                  {"ujis", "EUC-JP"},
                                                                  {"euckr", "CP949"},
                                                                  {"ucs2", "UCS-2BE"},
                                                                  {"utf16", "UTF-16BE"},
                                                                  {"utf16le", "UTF-16LE"},
                                                                  {"utf32", "UTF-32BE"}};

bool IsAscii(std::string_view text) {
  uint8_t bits = 0;
  for (const char byte : text) bits |= byte;
  return bits < 0x80;
}

}  // namespace

Result<std::unique_ptr<Transcoder>> Transcoder::Make(std::string_view charset) {
  if (charset.starts_with("utf8")) return nullptr;
  for (const auto& [name, iconv_name] : kCharsets) {
    if (name != charset) continue;
    iconv_t converter = iconv_open("UTF-8", iconv_name);
    if (reinterpret_cast<intptr_t>(converter) == -1) break;
    return std::unique_ptr<Transcoder>(new Transcoder(converter, charset));
  }
  return Status::NotImplemented("the character set ", charset, " is not supported");
}

Transcoder::Transcoder(void* converter, std::string_view charset)
    : converter_(converter),
      extends_ascii_(charset != "ucs2" && !charset.starts_with("utf")),
      is_latin1_(charset == "latin1") {}

Transcoder::~Transcoder() { iconv_close(static_cast<iconv_t>(converter_)); }

std::optional<std::string_view> Transcoder::ToUtf8(std::string_view text) {
  if (extends_ascii_ && IsAscii(text)) return text;
  buffer_.resize(std::max(buffer_.size(), text.size() * 3));
  char* in = const_cast<char*>(text.data());
  char* out = buffer_.data();
  size_t in_left = text.size();
  size_t out_left = buffer_.size();
  while (iconv(static_cast<iconv_t>(converter_), &in, &in_left, &out, &out_left) == SIZE_MAX) {
    if (!is_latin1_) return std::nullopt;
    // MySQL's latin1 gives the five bytes that CP1252 leaves out the code points of the same number.
    *out++ = '\xC2';
    *out++ = *in++;
    out_left -= 2;
    --in_left;
  }
  return std::string_view(buffer_.data(), out);
}

}  // namespace aglet::mysql
