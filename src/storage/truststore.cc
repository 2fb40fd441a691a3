#include "storage/truststore.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/sha.h>

#include <fstream>
#include <memory>

namespace aglet {
namespace {

using Certificates = std::vector<std::string>;
using Bio = std::unique_ptr<BIO, decltype(&BIO_free)>;
using Key = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;

constexpr size_t kMostFileBytes = 4 << 20;
constexpr std::string_view kJksMagic = "\xFE\xED\xFE\xED";
constexpr std::string_view kOldCipher = "(older Javas encrypt that with RC2: write it anew with a newer keytool)";

struct Store {
  Certificates certificates;  // all of them
  Key key{nullptr, EVP_PKEY_free};
  Certificates chain;  // of the key
};

const unsigned char* BytesOf(std::string_view text) { return reinterpret_cast<const unsigned char*>(text.data()); }

std::string TextOf(BIO* memory) {
  char* text = nullptr;
  const size_t size = BIO_get_mem_data(memory, &text);
  return {text, size};
}

std::string Sha1(std::string_view bytes) {
  std::string digest(SHA_DIGEST_LENGTH, '\0');
  SHA1(BytesOf(bytes), bytes.size(), reinterpret_cast<unsigned char*>(digest.data()));
  return digest;
}

// An X509_SIG whose bytes are salt:20, the PKCS #8 key xor a chain of digests of the password, and a digest:20.
EVP_PKEY* OpenJksKey(std::string_view protected_key, const std::string& password) {
  const unsigned char* in = BytesOf(protected_key);
  const std::unique_ptr<X509_SIG, decltype(&X509_SIG_free)> info(d2i_X509_SIG(nullptr, &in, std::ssize(protected_key)),
                                                                 X509_SIG_free);
  if (!info) return nullptr;
  const ASN1_OCTET_STRING* octets = nullptr;
  X509_SIG_get0(info.get(), nullptr, &octets);
  const std::string_view bytes(reinterpret_cast<const char*>(ASN1_STRING_get0_data(octets)),
                               ASN1_STRING_length(octets));
  constexpr size_t kDigestBytes = SHA_DIGEST_LENGTH;
  if (bytes.size() < 2 * kDigestBytes) return nullptr;

  std::string utf16;  // keytool takes only ASCII passwords
  for (const char character : password) (utf16 += '\0') += character;
  std::string pad(bytes.substr(0, kDigestBytes));
  std::string key(bytes.substr(kDigestBytes, bytes.size() - 2 * kDigestBytes));
  for (size_t i = 0; i < key.size(); ++i) {
    if (i % kDigestBytes == 0) pad = Sha1(pad.insert(0, utf16));
    key[i] = static_cast<char>(key[i] ^ pad[i % kDigestBytes]);
  }
  in = BytesOf(key);
  return bytes.ends_with(Sha1(utf16 + key)) ? d2i_AutoPrivateKey(nullptr, &in, std::ssize(key)) : nullptr;
}

// Takes big-endian numbers, and strings that follow their lengths. Past the end, they are zero and empty.
struct JksReader {
  std::string_view rest;

  std::string_view Take(size_t size) {
    const std::string_view taken = size <= rest.size() ? rest.substr(0, size) : "";
    rest.remove_prefix(std::min(size, rest.size()));
    return taken;
  }
  size_t Number(size_t size) {
    size_t number = 0;
    for (const char byte : Take(size)) number = number << 8 | static_cast<uint8_t>(byte);
    return number;
  }
  std::string_view Sized(size_t length_size) { return Take(Number(length_size)); }
};

// magic:4 version:4 count:4, then for each entry tag:4 alias:2+ date:8 and
//   tag 1, a private key:          key:4+ count:4 certificate...
//   tag 2, a trusted certificate:  certificate
// where a certificate is type:2+ der:4+.
Store ReadJks(std::string_view bytes, const std::string& key_password) {
  JksReader in{bytes};
  in.Take(8);
  Store store;
  for (size_t entries = in.Number(4); entries > 0 && !in.rest.empty(); --entries) {
    const bool is_key = in.Number(4) == 1;
    in.Sized(2);
    in.Take(8);
    const std::string_view key = is_key ? in.Sized(4) : "";
    Certificates chain;
    for (size_t count = is_key ? in.Number(4) : 1; count > 0 && !in.rest.empty(); --count) {
      in.Sized(2);
      if (const std::string_view der = in.Sized(4); !der.empty()) chain.emplace_back(der);
    }
    store.certificates.insert(store.certificates.end(), chain.begin(), chain.end());
    if (!is_key || store.key) continue;
    store.key.reset(OpenJksKey(key, key_password));
    store.chain = std::move(chain);
  }
  return store;
}

void AppendAndFree(X509* certificate, Certificates& certificates) {
  unsigned char* der = nullptr;
  const int size = i2d_X509(certificate, &der);
  if (size > 0) certificates.emplace_back(reinterpret_cast<const char*>(der), size);
  OPENSSL_free(der);
  X509_free(certificate);
}

Store ReadPkcs12OrPem(std::string_view bytes, const std::string& password, std::string key_password) {
  const auto open = [&] { return Bio(BIO_new_mem_buf(bytes.data(), static_cast<int>(bytes.size())), BIO_free); };
  Store store;
  if (PKCS12* file = d2i_PKCS12_bio(open().get(), nullptr)) {
    EVP_PKEY* key = nullptr;
    X509* own = nullptr;
    STACK_OF(X509)* others = nullptr;
    PKCS12_parse(file, password.c_str(), &key, &own, &others);
    store.key.reset(key);
    if (own != nullptr) AppendAndFree(own, store.certificates);
    while (X509* certificate = sk_X509_shift(others)) AppendAndFree(certificate, store.certificates);
    sk_X509_free(others);
    PKCS12_free(file);
  } else {
    for (const Bio in = open(); X509* certificate = PEM_read_bio_X509(in.get(), nullptr, nullptr, nullptr);) {
      AppendAndFree(certificate, store.certificates);
    }
    store.key.reset(PEM_read_bio_PrivateKey(open().get(), nullptr, nullptr, key_password.data()));
  }
  store.chain = store.certificates;
  return store;
}

Result<Store> ReadStore(const std::string& path, const std::string& password, const std::string& key_password) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return Status::Invalid("cannot read ", path);
  std::string bytes(kMostFileBytes, '\0');
  bytes.resize(file.read(bytes.data(), kMostFileBytes).gcount());
  Store store =
      bytes.starts_with(kJksMagic) ? ReadJks(bytes, key_password) : ReadPkcs12OrPem(bytes, password, key_password);
  ERR_clear_error();
  return store;
}

}  // namespace

Result<Certificates> ReadTruststore(const std::string& path, const std::string& password,
                                    std::string_view password_option) {
  ARROW_ASSIGN_OR_RAISE(Store store, ReadStore(path, password, password));
  if (!store.certificates.empty()) return std::move(store.certificates);
  return Status::Invalid("found no certificate in ", path, "; it must be JKS, PEM, or PKCS #12 opened by ",
                         password_option, " ", kOldCipher);
}

Result<Identity> ReadKeystore(const std::string& path, const std::string& password, const std::string& key_password) {
  ARROW_ASSIGN_OR_RAISE(Store store, ReadStore(path, password, key_password));
  if (!store.key || store.chain.empty()) {
    return Status::Invalid("found no private key and certificate in ", path,
                           " that its passwords open; it must be JKS, PEM or PKCS #12 ", kOldCipher);
  }
  const Bio out(BIO_new(BIO_s_mem()), BIO_free);
  PEM_write_bio_PrivateKey(out.get(), store.key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  return Identity{TextOf(out.get()), std::move(store.chain)};
}

std::string CertificatesAsPem(std::span<const std::string> certificates) {
  const Bio out(BIO_new(BIO_s_mem()), BIO_free);
  for (const std::string& der : certificates)
    PEM_write_bio(out.get(), PEM_STRING_X509, "", BytesOf(der), std::ssize(der));
  return TextOf(out.get());
}

}  // namespace aglet
