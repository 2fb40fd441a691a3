#include "connectors/files/shares.h"

#include <algorithm>
#include <utility>

namespace aglet::files {
namespace {

// Each share leaves files of its own in the table.
constexpr int64_t kLeastShareBytes = int64_t{32} << 20;

}  // namespace

std::vector<std::deque<FileTask>> DivideIntoShares(std::vector<ListedFile> files, int most, bool cuts_files) {
  int64_t total = 0;
  for (const ListedFile& file : files) total += file.size;
  std::vector<std::deque<FileTask>> shares(std::clamp<int64_t>(total / kLeastShareBytes, 1, most));
  const int64_t share_bytes = total / std::ssize(shares) + 1;
  int64_t before = 0;
  for (ListedFile& file : files) {
    const int64_t begin = std::exchange(before, before + file.size);
    if (!cuts_files || file.size < kLeastShareBytes) {
      shares[(begin + file.size / 2) / share_bytes].push_back({std::move(file)});
      continue;
    }
    const auto fraction_at = [&](int64_t share) {
      return std::clamp(static_cast<double>(share * share_bytes - begin) / static_cast<double>(file.size), 0.0, 1.0);
    };
    for (int64_t share = begin / share_bytes; share * share_bytes < before; ++share) {
      shares[share].push_back({.file = file, .begin = fraction_at(share), .end = fraction_at(share + 1)});
    }
  }
  std::erase_if(shares, [](const auto& share) { return share.empty(); });
  if (shares.empty()) shares.emplace_back();
  return shares;
}

}  // namespace aglet::files
