#pragma once

#include <string_view>

#include "base/change_batch.h"

namespace aglet {

inline std::string_view RowKindText(RowKind kind) {
  constexpr std::string_view kTexts[] = {"+I", "-U", "+U", "-D"};
  return kTexts[static_cast<int>(kind)];
}

}  // namespace aglet
