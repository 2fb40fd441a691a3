#pragma once

#include "base/options.h"

namespace aglet {

// Both, with the second winning.
inline Options Overlay(Options general, const Options& specific) {
  for (const auto& [key, value] : specific.entries()) general.Set(key, value);
  return general;
}

}  // namespace aglet
