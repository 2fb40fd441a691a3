// Java's trust and key stores: JKS and PKCS #12, and PEM in their place.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace aglet {

// The certificates, in DER. There is at least one. Only PKCS #12 needs the password, which the named option gives.
Result<std::vector<std::string>> ReadTruststore(const std::string& path, const std::string& password,
                                                std::string_view password_option);

struct Identity {
  std::string key_pem;             // not encrypted
  std::vector<std::string> chain;  // in DER, its own first
};

// The first private key of the store.
Result<Identity> ReadKeystore(const std::string& path, const std::string& password, const std::string& key_password);

std::string CertificatesAsPem(std::span<const std::string> certificates);

}  // namespace aglet
