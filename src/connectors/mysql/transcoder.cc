#include "connectors/mysql/transcoder.h"

#include <absl/strings/str_replace.h>
#include <iconv.h>

#include <algorithm>
#include <cstdint>
#include <utility>

#include "base/ascii.h"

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

// Where MySQL means another character than iconv.
struct Correction {
  std::string_view charset;
  std::string_view iconvs;
  std::string_view mysqls;
};
constexpr Correction kCorrections[] = {
    {"greek", "\u2018", "\u02BD"}, {"greek", "\u2019", "\u02BC"}, {"hebrew", "\u00AF", "\u203E"},
    {"cp866", "\u2116", "\u207F"}, {"cp866", "\u00A4", "\u00B2"}, {"koi8u", "\u2219", "\u2022"},
    {"sjis", "\uFF3C", "\\"},      {"cp932", "\u301C", "\uFF5E"}, {"cp932", "\u2016", "\u2225"},
    {"cp932", "\u2212", "\uFF0D"}, {"cp932", "\u00A2", "\uFFE0"}, {"cp932", "\u00A3", "\uFFE1"},
    {"cp932", "\u00AC", "\uFFE2"}};

// MySQL's big5 has these from 0xF9D6 on, in three bytes of UTF-8 each.
constexpr std::string_view kBig5Extension = "\u7881\u92B9\u88CF\u58BB\u6052\u7CA7\u5AFA";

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
      has_controls_(charset == "latin1" || charset == "tis620"),
      is_big5_(charset == "big5") {
  for (const Correction& it : kCorrections) {
    if (it.charset == charset) corrections_.emplace_back(it.iconvs, it.mysqls);
  }
}

Transcoder::~Transcoder() { iconv_close(static_cast<iconv_t>(converter_)); }

std::optional<std::string_view> Transcoder::ToUtf8(std::string_view text) {
  if (extends_ascii_ && IsAscii(text)) return text;
  buffer_.resize(std::max(buffer_.size(), text.size() * 3));
  char* in = const_cast<char*>(text.data());
  char* out = buffer_.data();
  size_t in_left = text.size();
  size_t out_left = buffer_.size();
  while (iconv(static_cast<iconv_t>(converter_), &in, &in_left, &out, &out_left) == SIZE_MAX) {
    const char control[] = {'\xC2', *in};
    std::string_view character;
    if (has_controls_ && (*in & 0xE0) == 0x80) character = {control, 2};
    if (is_big5_ && in_left >= 2 && *in == '\xF9' && in[1] >= '\xD6' && in[1] <= '\xDC') {
      character = kBig5Extension.substr(static_cast<size_t>(in[1] - '\xD6') * 3, 3);
    }
    if (character.empty()) return std::nullopt;
    out = std::ranges::copy(character, out).out;
    out_left -= character.size();
    in += is_big5_ ? 2 : 1;
    in_left -= is_big5_ ? 2 : 1;
  }
  const std::string_view utf8(buffer_.data(), out);
  if (corrections_.empty()) return utf8;
  return corrected_ = absl::StrReplaceAll(utf8, corrections_);
}

}  // namespace aglet::mysql
