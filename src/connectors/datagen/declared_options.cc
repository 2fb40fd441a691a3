#include "connectors/datagen/declared_options.h"

namespace aglet::datagen {
namespace {

constexpr DeclaredOption kOptions[] = {
    {"rows-per-second", "10000", ""},
    {"number-of-rows", "no end", ""},
    {"fields.<c>.kind", "`random`",
     "Or `sequence`, for numbers and text. `<c>` is a column, and inside a nested one goes on with `.element`, `.key`, "
     "`.value` or a field's name"},
    {"fields.<c>.start", "", "A sequence's first value"},
    {"fields.<c>.end", "", "Its last"},
    {"fields.<c>.min", "the type's least; 0 for `FLOAT`, `DOUBLE` and `DECIMAL`", "Of a random number, inclusive"},
    {"fields.<c>.max", "the type's greatest", "The same"},
    {"fields.<c>.length", "100, at most the declared length; 3 for arrays, maps and multisets",
     "Text is hexadecimal digits"},
    {"fields.<c>.var-len", "`false`", "Text or bytes of any length from 1 to `length`"},
    {"fields.<c>.max-past", "0", "Dates and times are the clock's; a timestamp goes back by up to this much"},
    {"fields.<c>.null-rate", "0", "The share of random values that are NULL"},
};

constexpr OptionList kLists[] = {{"datagen", kOptions, "scan.parallelism"}};

}  // namespace

OptionLists DeclaredOptions() { return kLists; }

}  // namespace aglet::datagen
