#include "hudi/format/key_generators.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

namespace aglet::hudi {
namespace {

constexpr std::string_view kAvroTypeSuffix = "_AVRO";

struct GeneratorName {
  Generator generator;
  std::string_view class_stem;
  std::string_view type;
};
// In the order of Generator.
constexpr GeneratorName kGenerators[] = {
    {Generator::kNonpartitioned, "Nonpartitioned", "NON_PARTITION"},
    {Generator::kSimple, "Simple", "SIMPLE"},
    {Generator::kComplex, "Complex", "COMPLEX"},
    {Generator::kTimestamp, "TimestampBased", "TIMESTAMP"},
    {Generator::kCustom, "Custom", "CUSTOM"},
};

std::string ClassOf(const GeneratorName& known, bool avro) {
  return absl::StrCat(kGeneratorPackage, known.class_stem, avro ? "Avro" : "", "KeyGenerator");
}

}  // namespace

std::optional<Generator> ParseGenerator(std::string_view name) {
  for (const GeneratorName& known : kGenerators) {
    if (name == ClassOf(known, /*avro=*/true) || name == ClassOf(known, /*avro=*/false) ||
        absl::EqualsIgnoreCase(name, known.type) ||
        absl::EqualsIgnoreCase(name, absl::StrCat(known.type, kAvroTypeSuffix))) {
      return known.generator;
    }
  }
  return std::nullopt;
}

std::string AvroClassOf(Generator generator) {
  return ClassOf(kGenerators[static_cast<int>(generator)], /*avro=*/true);
}

std::string ClassOfGeneratorType(std::string_view type) {
  if (type == "SPARK_SQL") return "org.apache.spark.sql.hudi.command.SqlKeyGenerator";
  for (const GeneratorName& known : kGenerators) {
    if (absl::StripSuffix(type, kAvroTypeSuffix) == known.type) return ClassOf(known, type.ends_with(kAvroTypeSuffix));
  }
  return std::string(type);
}

bool MayFormatTimes(std::string_view name) {
  return absl::StrContainsIgnoreCase(name, "timestamp") || absl::StrContainsIgnoreCase(name, "custom");
}

}  // namespace aglet::hudi
