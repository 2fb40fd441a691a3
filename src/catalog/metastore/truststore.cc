#include "catalog/metastore/truststore.h"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>

#include <fstream>
#include <memory>
#include <string_view>

namespace aglet::metastore {
namespace {

using Certificates = std::vector<std::string>;

constexpr size_t kMostFileBytes = 4 << 20;
constexpr std::string_view kJksMagic = "\xFE\xED\xFE\xED";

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
Certificates ReadJks(std::string_view bytes) {
  JksReader in{bytes};
  in.Take(8);
  Certificates certificates;
  for (size_t entries = in.Number(4); entries > 0 && !in.rest.empty(); --entries) {
    const bool is_key = in.Number(4) == 1;
    in.Sized(2);
    in.Take(8);
    if (is_key) in.Sized(4);
    for (size_t chain = is_key ? in.Number(4) : 1; chain > 0 && !in.rest.empty(); --chain) {
      in.Sized(2);
      if (const std::string_view der = in.Sized(4); !der.empty()) certificates.emplace_back(der);
    }
  }
  return certificates;
}

void AppendAndFree(X509* certificate, Certificates& certificates) {
  unsigned char* der = nullptr;
  const int size = i2d_X509(certificate, &der);
  if (size > 0) certificates.emplace_back(reinterpret_cast<const char*>(der), size);
  OPENSSL_free(der);
  X509_free(certificate);
}

Certificates ReadPkcs12OrPem(std::string_view bytes, const std::string& password) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> in(BIO_new_mem_buf(bytes.data(), bytes.size()), BIO_free);
  Certificates certificates;
  if (PKCS12* store = d2i_PKCS12_bio(in.get(), nullptr)) {
    STACK_OF(X509)* found = nullptr;
    PKCS12_parse(store, password.c_str(), nullptr, nullptr, &found);
    while (X509* certificate = sk_X509_pop(found)) AppendAndFree(certificate, certificates);
    sk_X509_free(found);
    PKCS12_free(store);
  } else {
    BIO_reset(in.get());
    while (X509* certificate = PEM_read_bio_X509(in.get(), nullptr, nullptr, nullptr)) {
      AppendAndFree(certificate, certificates);
    }
  }
  ERR_clear_error();
  return certificates;
}

}  // namespace

Result<Certificates> ReadTruststore(const std::string& path, const std::string& password) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return Status::Invalid("cannot read ", path);
  std::string bytes(kMostFileBytes, '\0');
  bytes.resize(file.read(bytes.data(), kMostFileBytes).gcount());
  Certificates certificates = bytes.starts_with(kJksMagic) ? ReadJks(bytes) : ReadPkcs12OrPem(bytes, password);
  if (certificates.empty()) {
    return Status::Invalid("found no certificate in ", path,
                           "; it must be JKS, PEM, or PKCS #12 opened by hive.metastore.truststore.password ",
                           "(older Javas encrypt that with RC2: turn it into PEM with keytool -list -rfc)");
  }
  return certificates;
}

}  // namespace aglet::metastore
