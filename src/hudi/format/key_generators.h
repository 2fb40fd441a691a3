// The names of Hudi's own key generators: a Java class with an Avro twin, or a type with an "_AVRO" twin.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace aglet::hudi {

constexpr std::string_view kGeneratorPackage = "org.apache.hudi.keygen.";

enum class Generator { kNonpartitioned, kSimple, kComplex, kTimestamp, kCustom };

// By any of its names.
std::optional<Generator> ParseGenerator(std::string_view name);
std::string AvroClassOf(Generator generator);
// Hudi 1.x may record a type in place of the class. One that is not known is given back as it is.
std::string ClassOfGeneratorType(std::string_view type);

// Whether the generator of this name may spell a partition by a pattern of time, and so in some zone.
bool MayFormatTimes(std::string_view name);

}  // namespace aglet::hudi
