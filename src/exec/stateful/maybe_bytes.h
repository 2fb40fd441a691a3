#pragma once

#include <concepts>
#include <optional>
#include <string_view>

namespace aglet::exec {

// A std::optional<std::string_view> that fits in two registers. That one goes through memory at each call, which takes
// a fifth of a join's time.
class MaybeBytes {
 public:
  MaybeBytes() = default;
  MaybeBytes(std::nullopt_t /*none*/) {}
  template <std::convertible_to<std::string_view> Bytes>
  MaybeBytes(const Bytes& bytes) : bytes_(bytes) {
    if (bytes_.data() == nullptr) bytes_ = "";
  }

  bool has_value() const { return bytes_.data() != nullptr; }
  explicit operator bool() const { return has_value(); }
  // Empty if there are none.
  std::string_view operator*() const { return bytes_; }
  const std::string_view* operator->() const { return &bytes_; }

  bool operator==(const MaybeBytes& other) const { return !*this == !other && bytes_ == other.bytes_; }

 private:
  std::string_view bytes_;
};

}  // namespace aglet::exec
