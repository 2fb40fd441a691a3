#pragma once

#include <string>
#include <vector>

#include "base/source.h"

namespace aglet {

// An endless source whose rows come from splits that each have their own order and pace, as Kafka's partitions do.
// Event time is then followed in each.
class SplitSource : public Source {
 public:
  struct Split {
    std::string name;      // the same in every run
    bool drained = false;  // all that it is known to have has been given
  };

  // Called before the first stage. Every batch gets one more column, an INT: the index of its row's split.
  virtual void NumberSplits() = 0;

  // Those so far. A new one comes last.
  virtual std::vector<Split> Splits() const = 0;
};

}  // namespace aglet
