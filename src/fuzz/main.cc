// libFuzzer's entries. `fuzzer TARGET FOLDER [FLAGS]` adds the target's seeds to the folder and mutates what is there;
// with a file in place of the folder it runs that one input. Alone, it lists the targets.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "fuzz/target.h"

namespace {

aglet::fuzz::Target chosen;

}  // namespace

extern "C" int LLVMFuzzerInitialize(int* count, char*** arguments) {
  char** const words = *arguments;
  const auto targets = aglet::fuzz::AllTargets();
  const auto target = std::ranges::find(targets, *count > 2 ? words[1] : "", &aglet::fuzz::Target::name);
  if (target == targets.end()) {
    for (const auto& known : targets) fmt::println("{}", known.name);
    std::exit(*count == 1 ? 0 : 2);
  }
  chosen = *target;
  if (std::filesystem::is_directory(words[2])) {
    int number = 0;
    for (const std::string& seed : chosen.seeds()) std::ofstream(fmt::format("{}/seed-{}", words[2], ++number)) << seed;
  }
  words[1] = words[0];
  --*count;
  ++*arguments;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen.run({reinterpret_cast<const char*>(data), size});
  return 0;
}
