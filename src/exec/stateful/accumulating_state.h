#pragma once

#include <cstdint>
#include <string_view>

#include "exec/stateful/keyed_state.h"

namespace aglet::exec {

// One that works on a key by loading its whole entry into its own members, and that lets it expire as a whole.
class AccumulatingState : public KeyedState {
 protected:
  using KeyedState::KeyedState;

  // Gives whether the key has an entry, and if so sets `stamp_`.
  virtual bool Load(std::string_view key) = 0;
  // Empties what is loaded, and frees what that keeps in the store.
  virtual void Clear() = 0;

  // Removes the key, which must be the loaded one.
  void Drop(std::string_view key) {
    Clear();
    store().Erase(key);
  }

  int64_t stamp_ = 0;  // of what is loaded

 private:
  void Expire(std::string_view key) final {
    if (Load(key) && Expired(stamp_)) Drop(key);
  }
};

}  // namespace aglet::exec
