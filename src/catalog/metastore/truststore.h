#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace aglet::metastore {

// The certificates, in DER, of a file in one of Java's formats, JKS and PKCS #12, or in PEM. There is at least one.
// Only PKCS #12 needs the password.
Result<std::vector<std::string>> ReadTruststore(const std::string& path, const std::string& password);

}  // namespace aglet::metastore
