// Digests, character sets, base 64 and other spellings of bytes, and addresses.
#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <bit>

#include "base/calendar.h"
#include "base/java_hash.h"
#include "base/utf8.h"
#include "base/value_text.h"
#include "sql/characters.h"
#include "sql/functions/function.h"

namespace aglet::sql {
namespace {

using std::string;
using std::string_view;
using MaybeText = std::optional<string_view>;

constexpr size_t kNone = string_view::npos;

template <bool kCapitals>
void AppendHex(string& out, string_view bytes) {
  constexpr string_view kDigits = kCapitals ? "0123456789ABCDEF" : "0123456789abcdef";
  for (const uint8_t byte : bytes) (out += kDigits[byte >> 4]) += kDigits[byte & 15];
}

bool ReadHex(string& out, string_view digits) {
  string bytes;
  // Flink reads a first digit that has no partner as zero.
  if (digits.size() % 2 != 0 && !absl::ascii_isxdigit(digits[0])) return false;
  if (!absl::HexStringToBytes(digits.substr(digits.size() % 2), &bytes)) return false;
  out.append(digits.size() % 2, '\0') += bytes;
  return true;
}

struct Digest {
  std::shared_ptr<EVP_MD> algorithm;
  std::shared_ptr<EVP_MD_CTX> context;

  static Result<Digest> Make(string_view name) {
    Digest digest{{EVP_MD_fetch(nullptr, string(name).c_str(), nullptr), EVP_MD_free},
                  {EVP_MD_CTX_new(), EVP_MD_CTX_free}};
    if (!digest.algorithm) return Status::Invalid("there is no digest ", name);
    return digest;
  }
};

Status AppendDigest(const Result<Digest>& digest, string_view bytes, string& out) {
  ARROW_RETURN_NOT_OK(digest);
  EVP_MD_CTX* context = digest->context.get();
  uint8_t sum[EVP_MAX_MD_SIZE];
  unsigned size = 0;
  if (EVP_DigestInit_ex2(context, digest->algorithm.get(), nullptr) != 1 ||
      EVP_DigestUpdate(context, bytes.data(), bytes.size()) != 1 || EVP_DigestFinal_ex(context, sum, &size) != 1) {
    return Status::IOError("OpenSSL failed");
  }
  AppendHex<false>(out, {reinterpret_cast<const char*>(sum), size});
  return Status::OK();
}

// MD5 for no bits.
template <int kBits>
Result<Vector> Hash(const Call& call) {
  Memo<Digest::Make> memo;
  const Result<Digest>& digest = memo.For(kBits == 0 ? "MD5" : fmt::format("SHA{}", kBits));
  return Map(call, [&](string& out, string_view bytes) { return AppendDigest(digest, bytes, out); });
}

Result<Vector> Sha2(const Call& call) {
  Memo<Digest::Make> memo;
  return Map(call, [&](string& out, string_view bytes, int64_t bits) {
    return AppendDigest(memo.For(fmt::format("SHA{}", bits)), bytes, out);
  });
}

// Bytes are read as text. Of a byte and the continuation bytes after it, only the first character counts.
int64_t HashText(string_view bytes) {
  string text;
  if (!IsUtf8(bytes)) {
    while (!bytes.empty()) {
      const size_t start = text.size();
      ReplaceMalformed(start, text += FirstCharacters(TakeCharacter(bytes), 1));
    }
    bytes = text;
  }
  return std::abs(int64_t{static_cast<int32_t>(JavaHash(bytes))});
}

uint64_t Halves(uint64_t bits) { return bits ^ bits >> 32; }

// Java's hashCode of what Flink holds the value in.
Result<Vector> HashScalar(const Call& call) {
  const SqlType& type = call.TypeOf(0);
  if (IsTimestamp(type)) {
    return Map(call, [&](int64_t ticks) {
      const Moment moment = ToMoment(ticks, type);
      return 31 * Halves(moment.seconds * 1000 + moment.nanos / 1'000'000) + moment.nanos % 1'000'000;
    });
  }
  switch (type.kind) {
    case TypeKind::kBoolean: return Map(call, [](int64_t truth) { return truth != 0 ? 1231 : 1237; });
    case TypeKind::kBigInt: return Map(call, Halves);
    case TypeKind::kFloat:
      return Map(call, [](double real) { return std::bit_cast<int32_t>(static_cast<float>(real)); });
    case TypeKind::kDouble: return Map(call, [](double real) { return Halves(std::bit_cast<uint64_t>(real)); });
    case TypeKind::kDecimal:
      return Map(call, [&](Int128 digits) {
        uint32_t hash = 0;
        for (int shift = 96; shift >= 0; shift -= 32)
          hash = hash * 31 + static_cast<uint32_t>(Magnitude(digits) >> shift);
        return 31 * (digits < 0 ? -hash : hash) + type.scale;
      });
    default: return Map(call, [](int64_t value) { return value; });
  }
}

Status AppendUuid(string& out) {
  thread_local uint8_t pool[4096];
  thread_local size_t used = sizeof pool;
  if (used == sizeof pool && RAND_bytes(pool, sizeof pool) != 1) return Status::IOError("OpenSSL has no random bytes");
  uint8_t* bytes = pool + used % sizeof pool;
  used = used % sizeof pool + 16;
  bytes[6] = (bytes[6] & 0x0F) | 0x40;
  bytes[8] = (bytes[8] & 0x3F) | 0x80;
  for (int i = 0; i < 16; i += 2) {
    if (i >= 4 && i <= 10) out += '-';
    AppendHex<false>(out, {reinterpret_cast<const char*>(bytes + i), 2});
  }
  return Status::OK();
}

Status FromBase64(string& out, string_view text) {
  string bytes;
  if (text.find_first_of(" \t\r\n.") != kNone || !absl::Base64Unescape(text, &bytes)) {
    return Status::Invalid("'", FirstCharacters(text, 40), "' is not base 64");
  }
  ReplaceMalformed(0, bytes);
  out += bytes;
  return Status::OK();
}

Result<std::shared_ptr<UConverter>> OpenCharset(string_view name) {
  UErrorCode error = U_ZERO_ERROR;
  // Java's UTF-16 is big-endian after a byte order mark. ICU reads options, and the paths of files, from a name.
  const string known = absl::EqualsIgnoreCase(name, "UTF-16") ? "UTF-16BE,version=1" : string(name);
  const bool plain = !name.empty() && name.find_first_of(",/\\") == kNone;
  std::shared_ptr<UConverter> converter(plain ? ucnv_open(known.c_str(), &error) : nullptr, ucnv_close);
  if (!converter) return Status::Invalid("there is no character set '", name, "'");
  ucnv_setSubstString(converter.get(), u"?", 1, &error);
  return converter;
}

Result<Vector> Encode(const Call& call) {
  Memo<OpenCharset> charsets;
  return Map(call, [&](string& out, string_view text, string_view charset) -> Status {
    const auto& converter = charsets.For(charset);
    ARROW_RETURN_NOT_OK(converter);
    const icu::UnicodeString units = icu::UnicodeString::fromUTF8(text);
    UErrorCode error = U_ZERO_ERROR;
    string bytes(units.extract(nullptr, 0, converter->get(), error), 0);
    error = U_ZERO_ERROR;
    units.extract(bytes.data(), static_cast<int32_t>(bytes.size()), converter->get(), error);
    out += bytes;
    return Status::OK();
  });
}

Result<Vector> Decode(const Call& call) {
  Memo<OpenCharset> charsets;
  return Map(call, [&](string& out, string_view bytes, string_view charset) -> Status {
    const bool little_endian = absl::EqualsIgnoreCase(charset, "UTF-16") && absl::ConsumePrefix(&bytes, "\xFF\xFE");
    const auto& converter = charsets.For(little_endian ? "UTF-16LE" : charset);
    ARROW_RETURN_NOT_OK(converter);
    UErrorCode error = U_ZERO_ERROR;
    icu::UnicodeString(bytes.data(), static_cast<int32_t>(bytes.size()), converter->get(), error).toUTF8String(out);
    return Status::OK();
  });
}

void UrlEncode(string& out, string_view text) {
  for (const char& byte : text) {
    if (absl::ascii_isalnum(byte) || absl::StrContains("-_.* ", byte)) {
      out += byte == ' ' ? '+' : byte;
    } else {
      AppendHex<true>(out += '%', {&byte, 1});
    }
  }
}

bool UrlDecode(string& out, string_view text) {
  string bytes;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '%') {
      bytes += text[at] == '+' ? ' ' : text[at];
    } else if (at += 2; at >= text.size() || !ReadHex(bytes, text.substr(at - 1, 2))) {
      return false;
    }
  }
  ReplaceMalformed(0, bytes);
  out += bytes;
  return true;
}

// Takes off the first `separator` and what follows it, and gives the latter.
MaybeText CutAt(string_view& text, char separator) {
  const size_t at = text.find(separator);
  if (at == kNone) return std::nullopt;
  return std::exchange(text, text.substr(0, at)).substr(at + 1);
}

// As java.net.URL does, which knows only a few protocols.
MaybeText UrlPart(string_view url, string_view part) {
  constexpr string_view kProtocols[] = {"http", "https", "ftp", "file", "mailto"};
  url = absl::StripAsciiWhitespace(url);
  string_view rest = CutAt(url, ':').value_or("");
  const auto* protocol =
      std::ranges::find_if(kProtocols, [&](string_view it) { return absl::EqualsIgnoreCase(it, url); });
  if (protocol == std::end(kProtocols)) return std::nullopt;
  const MaybeText fragment = CutAt(rest, '#');
  MaybeText authority;
  if (absl::ConsumePrefix(&rest, "//")) {
    authority = rest.substr(0, rest.find_first_of("/?"));
    rest.remove_prefix(authority->size());
  }
  string_view user = authority.value_or("");
  const MaybeText after_user = CutAt(user, '@');
  string_view host = after_user.value_or(user);
  if (const size_t colon = host.find(':', host.starts_with('[') ? host.find(']') : 0); colon != kNone) {
    if (!std::ranges::all_of(host.substr(colon + 1), absl::ascii_isdigit)) return std::nullopt;
    host = host.substr(0, colon);
  }
  if (part == "HOST") return host;
  if (part == "FILE") return rest;
  if (part == "REF") return fragment;
  if (part == "PROTOCOL") return *protocol;
  if (part == "AUTHORITY") return authority;
  if (part == "USERINFO") return after_user ? MaybeText(user) : std::nullopt;
  const MaybeText query = CutAt(rest, '?');
  return part == "PATH" ? rest : part == "QUERY" ? query : std::nullopt;
}

MaybeText UrlParameter(string_view url, string_view part, string_view key) {
  const MaybeText query = part == "QUERY" ? UrlPart(url, part) : std::nullopt;
  for (string_view pair : absl::StrSplit(query.value_or(""), '&')) {
    if (absl::ConsumePrefix(&pair, key) && absl::ConsumePrefix(&pair, "=")) return pair;
  }
  return std::nullopt;
}

constexpr Function kFunctions[] = {
    {"MD5(string) CHAR(32)", Hash<0>},
    {"SHA1(string) CHAR(40)", Hash<1>},
    {"SHA224(string) CHAR(56)", Hash<224>},
    {"SHA256(string) CHAR(64)", Hash<256>},
    {"SHA384(string) CHAR(96)", Hash<384>},
    {"SHA512(string) CHAR(128)", Hash<512>},
    {"SHA2(string, integer) VARCHAR(128)", Sha2},
    {"HASH_CODE(string) INT", EachRow<HashText>},
    {"HASH_CODE(scalar) INT", HashScalar},
    {"UUID() CHAR(36)", EachRow<AppendUuid>, Timing::kRandom},
    {"BIN(integer) STRING", EachRow<[](string& out, uint64_t bits) { out += fmt::format("{:b}", bits); }>},
    {"HEX(integer) STRING", EachRow<[](string& out, uint64_t bits) { out += fmt::format("{:X}", bits); }>},
    {"HEX(string) STRING", EachRow<AppendHex<true>>},
    {"UNHEX(text) BYTES NULL", EachRow<ReadHex>},
    {"TO_BASE64(string) STRING", EachRow<[](string& out, string_view bytes) { out += absl::Base64Escape(bytes); }>},
    {"FROM_BASE64(string) STRING", EachRow<FromBase64>},
    {"ENCODE(text, text) BYTES NULL", Encode},
    {"DECODE(bytes, text) STRING NULL", Decode},
    {"URL_ENCODE(text) STRING NULL", EachRow<UrlEncode>},
    {"URL_DECODE(text) STRING NULL", EachRow<UrlDecode>},
    {"PARSE_URL(text, text) STRING NULL", EachRow<UrlPart>},
    {"PARSE_URL(text, text, text) STRING NULL", EachRow<UrlParameter>},
};

}  // namespace

std::span<const Function> EncodingFunctions() { return kFunctions; }

}  // namespace aglet::sql
