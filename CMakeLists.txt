cmake_minimum_required(VERSION 3.28)
project(aglet VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -Wno-maybe-uninitialized)
add_link_options(-Wl,--as-needed)

find_package(Arrow REQUIRED)
find_package(ArrowCompute REQUIRED)
find_package(Parquet REQUIRED)
find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_library(ROCKSDB_LIBRARY rocksdb REQUIRED)
find_library(MARIADB_LIBRARY mariadb PATH_SUFFIXES mariadb REQUIRED)

# What every layer may use. One precompiled header serves them all, so all compile with these flags alone.
add_library(aglet_common INTERFACE)
target_include_directories(aglet_common INTERFACE src)
target_compile_definitions(aglet_common INTERFACE AGLET_VERSION="${PROJECT_VERSION}")
target_link_libraries(aglet_common INTERFACE
  Arrow::arrow_shared ArrowCompute::arrow_compute_shared fmt::fmt nlohmann_json::nlohmann_json
  absl::flat_hash_map absl::strings absl::time)

file(CONFIGURE OUTPUT precompiled.cc CONTENT "")
add_library(aglet_precompiled OBJECT ${CMAKE_BINARY_DIR}/precompiled.cc)
target_link_libraries(aglet_precompiled PRIVATE aglet_common)
target_precompile_headers(aglet_precompiled PRIVATE src/precompiled.h)

# Tests are not optimised, because they take longer to compile than to run.
add_library(aglet_testing INTERFACE)
target_link_libraries(aglet_testing INTERFACE aglet_common GTest::gtest_main GTest::gmock)
target_compile_options(aglet_testing INTERFACE -O0)
add_library(aglet_precompiled_testing OBJECT EXCLUDE_FROM_ALL ${CMAKE_BINARY_DIR}/precompiled.cc)
target_link_libraries(aglet_precompiled_testing PRIVATE aglet_testing)
target_precompile_headers(aglet_precompiled_testing PRIVATE src/precompiled.h <gmock/gmock.h>)

enable_testing()
add_custom_target(unit_tests)

# A layer is a library of the sources in its FOLDERS, which may use only the libraries named after USES.
# Its *_test.cc files become the program <name>_test.
function(add_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "FOLDERS;USES")
  list(TRANSFORM layer_FOLDERS REPLACE "(.+)" "src/\\1/*.cc")
  file(GLOB sources CONFIGURE_DEPENDS ${layer_FOLDERS})
  set(tests ${sources})
  list(FILTER tests INCLUDE REGEX "_test\\.cc$")
  list(FILTER sources EXCLUDE REGEX "(_test|/main)\\.cc$")

  add_library(aglet_${name} STATIC ${sources} ${CMAKE_BINARY_DIR}/precompiled.cc)
  target_link_libraries(aglet_${name} PUBLIC aglet_common ${layer_USES})
  target_precompile_headers(aglet_${name} REUSE_FROM aglet_precompiled)
  if(tests)
    add_executable(${name}_test EXCLUDE_FROM_ALL ${tests})
    target_link_libraries(${name}_test PRIVATE aglet_${name} aglet_testing)
    target_precompile_headers(${name}_test REUSE_FROM aglet_precompiled_testing)
    add_dependencies(unit_tests ${name}_test)
    add_test(NAME ${name} COMMAND ${name}_test)
  endif()
endfunction()

add_layer(base FOLDERS base USES ${ROCKSDB_LIBRARY})
add_layer(storage FOLDERS storage USES aglet_base)
add_layer(hudi_format FOLDERS hudi/format USES aglet_storage Parquet::parquet_shared)
add_layer(hudi FOLDERS hudi/read hudi/write hudi/services USES aglet_hudi_format)
add_layer(catalog FOLDERS catalog USES aglet_base)
add_layer(mysql FOLDERS connectors/mysql USES aglet_base ${MARIADB_LIBRARY})
add_layer(connectors FOLDERS connectors connectors/datagen connectors/hudi USES aglet_hudi aglet_mysql)
add_layer(sql FOLDERS sql USES aglet_catalog)
add_layer(exec FOLDERS exec USES aglet_sql aglet_connectors)
add_layer(client FOLDERS client USES aglet_exec)
add_layer(cli FOLDERS cli USES aglet_client)

add_executable(aglet src/cli/main.cc)
target_link_libraries(aglet PRIVATE aglet_cli)
target_precompile_headers(aglet REUSE_FROM aglet_precompiled)
