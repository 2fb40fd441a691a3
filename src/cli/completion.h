#pragma once

#include <CLI/CLI.hpp>
#include <span>
#include <string>

namespace aglet::cli {

// What the last of `words`, the arguments up to the cursor, may become: on each line a word, a tab and its description.
// With no line, the scripts in packaging/ offer files.
std::string Completions(const CLI::App& app, std::span<const std::string> words);

}  // namespace aglet::cli
