cmake_minimum_required(VERSION 3.28)
project(aglet LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers -Wno-maybe-uninitialized)
add_link_options(-Wl,--as-needed)
# The same objects go into the program and into Python's module, which must share no symbol with other modules.
add_compile_options(-fPIC -fvisibility=hidden -fvisibility-inlines-hidden -fno-semantic-interposition)

find_package(Arrow REQUIRED)
find_package(Parquet REQUIRED)
find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(CURL REQUIRED)
find_package(fmt REQUIRED)
find_package(GTest REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(pugixml REQUIRED)
find_package(yaml-cpp REQUIRED)
find_package(ZLIB REQUIRED)
find_library(AWS_CORE_LIBRARY aws-cpp-sdk-core REQUIRED)
find_library(AWS_CRT_LIBRARY aws-crt-cpp REQUIRED)
find_library(GSSAPI_LIBRARY gssapi_krb5 REQUIRED)
find_library(ICONV_LIBRARY iconv REQUIRED)
find_library(ICU_LIBRARY icuuc REQUIRED)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
find_library(SIMDJSON_LIBRARY simdjson REQUIRED)
find_library(RDKAFKA_LIBRARY rdkafka REQUIRED)
find_library(SASL_LIBRARY sasl2 REQUIRED)
find_library(THRIFT_LIBRARY thrift REQUIRED)
find_library(MARIADB_LIBRARY mariadb PATH_SUFFIXES mariadb REQUIRED)

# What every layer may use. One precompiled header serves them all, so all compile with these flags alone.
add_library(aglet_common INTERFACE)
target_include_directories(aglet_common INTERFACE src)
target_link_libraries(aglet_common INTERFACE
  Arrow::arrow_shared fmt::fmt nlohmann_json::nlohmann_json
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

add_layer(base FOLDERS base USES ${PCRE2_LIBRARY} ${CMAKE_DL_LIBS})
add_layer(storage FOLDERS storage USES aglet_base CURL::libcurl OpenSSL::SSL pugixml::pugixml ${AWS_CORE_LIBRARY}
  ${AWS_CRT_LIBRARY} ${GSSAPI_LIBRARY})
add_layer(hudi_format FOLDERS hudi/format USES aglet_storage Parquet::parquet_shared)
add_layer(hudi FOLDERS hudi/read hudi/write hudi/services USES aglet_hudi_format)
add_layer(metastore FOLDERS catalog/metastore USES aglet_storage ${THRIFT_LIBRARY} OpenSSL::SSL)
add_layer(catalog FOLDERS catalog USES aglet_metastore)
add_layer(hive FOLDERS catalog/hive USES aglet_hudi aglet_metastore)
add_layer(mysql FOLDERS connectors/mysql connectors/mysql/binlog connectors/mysql/schema connectors/jdbc
  USES aglet_base ${MARIADB_LIBRARY} OpenSSL::SSL ZLIB::ZLIB ${ICONV_LIBRARY})
add_layer(formats FOLDERS connectors/formats USES aglet_base ${SIMDJSON_LIBRARY})
add_layer(kafka FOLDERS connectors/kafka USES aglet_formats aglet_storage ${RDKAFKA_LIBRARY} ${SASL_LIBRARY})
add_layer(files FOLDERS connectors/files USES aglet_formats aglet_hudi_format)
add_layer(connectors FOLDERS connectors connectors/datagen connectors/hudi connectors/hudi/catalog connectors/memory
  USES aglet_hive aglet_catalog aglet_mysql aglet_kafka aglet_files)
add_layer(sql FOLDERS sql sql/functions sql/optimizer sql/query
  USES aglet_catalog OpenSSL::Crypto ${ICU_LIBRARY} ${SIMDJSON_LIBRARY})
add_layer(stateful FOLDERS exec/stateful USES aglet_sql)
add_layer(bounded FOLDERS exec/bounded USES aglet_sql)
add_layer(saving FOLDERS exec/saving USES aglet_storage Parquet::parquet_shared)
add_layer(exec FOLDERS exec USES aglet_saving aglet_stateful aglet_bounded aglet_connectors)
add_layer(client FOLDERS client USES aglet_exec)
add_layer(pipeline FOLDERS pipeline USES aglet_client yaml-cpp::yaml-cpp)
add_layer(verify FOLDERS verify USES aglet_client)
find_library(EDIT_LIBRARY edit REQUIRED)
add_layer(cli FOLDERS cli USES aglet_pipeline aglet_verify ${EDIT_LIBRARY})
add_layer(fuzz FOLDERS fuzz USES aglet_sql aglet_hudi_format aglet_mysql aglet_formats)

add_executable(aglet src/cli/main.cc)
target_link_libraries(aglet PRIVATE aglet_cli)
target_precompile_headers(aglet REUSE_FROM aglet_precompiled)

# The native half of the Python package, for the Python whose headers are in HEADERS.
find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.SABIModule)
set(nanobind ${Python_SITELIB}/nanobind)
file(GLOB python_sources CONFIGURE_DEPENDS src/python/*.cc)
set_source_files_properties(${nanobind}/src/nb_combined.cpp PROPERTIES
  COMPILE_OPTIONS "-w;-fno-strict-aliasing" SKIP_PRECOMPILE_HEADERS ON)
function(add_python_module name headers suffix)
  add_library(${name} MODULE EXCLUDE_FROM_ALL ${python_sources} ${nanobind}/src/nb_combined.cpp)
  target_include_directories(${name} SYSTEM PRIVATE ${headers} ${nanobind}/include ${nanobind}/ext/robin_map/include)
  target_compile_definitions(${name} PRIVATE NB_DOMAIN=aglet)
  target_link_libraries(${name} PRIVATE aglet_client)
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL)
  target_precompile_headers(${name} REUSE_FROM aglet_precompiled)
  set_target_properties(${name} PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .${suffix}.so)
endfunction()

# For Python 3.12 and later. It is left in python/aglet, so that the package imports from the checkout.
add_python_module(python_module ${Python_INCLUDE_DIRS} abi3)
target_compile_definitions(python_module PRIVATE Py_LIMITED_API=0x030C0000)
set_target_properties(python_module PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_SOURCE_DIR}/python/aglet)
# nanobind has no stable ABI for earlier ones. `./dev wheel` installs their headers.
foreach(minor 10 11)
  add_python_module(python_module_3.${minor} ${CMAKE_PREFIX_PATH}/../peers/python-3.${minor}/include/python3.${minor}
    cpython-3${minor}-${CMAKE_SYSTEM_PROCESSOR}-linux-gnu)
  set_target_properties(python_module_3.${minor} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()

add_layer(simulation FOLDERS simulation USES aglet_hudi aglet_saving)
add_executable(simulate EXCLUDE_FROM_ALL src/simulation/main.cc)
target_link_libraries(simulate PRIVATE aglet_simulation)
target_precompile_headers(simulate REUSE_FROM aglet_precompiled)
add_dependencies(unit_tests simulate)

add_executable(metastore_driver EXCLUDE_FROM_ALL src/catalog/metastore/main.cc)
target_link_libraries(metastore_driver PRIVATE aglet_metastore aglet_testing)
target_precompile_headers(metastore_driver REUSE_FROM aglet_precompiled_testing)
add_dependencies(unit_tests metastore_driver)

# Links only in the build that `./dev fuzz` makes.
add_executable(fuzzer EXCLUDE_FROM_ALL src/fuzz/main.cc)
target_link_libraries(fuzzer PRIVATE aglet_fuzz)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
target_precompile_headers(fuzzer REUSE_FROM aglet_precompiled)
