// DuckDB's C API. The library is loaded at first use, because linking it would slow the start of every statement.
#pragma once

#include <duckdb.h>

#include <memory>
#include <type_traits>

#include "base/result.h"

// clang-format off
#define AGLET_DUCKDB_FUNCTIONS(X)                                                                                     \
  X(create_config) X(set_config) X(destroy_config) X(open_ext) X(close) X(connect) X(disconnect) X(interrupt) X(free) \
  X(prepare) X(prepare_error) X(destroy_prepare) X(execute_prepared_streaming) X(fetch_chunk) X(result_error)         \
  X(destroy_result)                                                                                                   \
  X(create_logical_type) X(create_list_type) X(create_struct_type) X(destroy_logical_type)                            \
  X(data_chunk_get_size) X(data_chunk_set_size) X(data_chunk_get_vector) X(destroy_data_chunk)                        \
  X(vector_size) X(vector_get_data) X(vector_get_validity) X(vector_ensure_validity_writable)                         \
  X(unsafe_vector_assign_string_element_len) X(struct_vector_get_child)                                               \
  X(list_vector_get_child) X(list_vector_reserve) X(list_vector_set_size)                                             \
  X(create_scalar_function) X(destroy_scalar_function) X(register_scalar_function) X(scalar_function_set_name)        \
  X(scalar_function_add_parameter) X(scalar_function_set_return_type) X(scalar_function_set_function)                 \
  X(scalar_function_set_special_handling) X(scalar_function_set_volatile) X(scalar_function_set_extra_info)           \
  X(scalar_function_get_extra_info) X(scalar_function_set_error)                                                      \
  X(create_table_function) X(destroy_table_function) X(register_table_function) X(table_function_set_name)            \
  X(table_function_set_extra_info) X(table_function_supports_projection_pushdown) X(table_function_set_bind)          \
  X(table_function_set_init) X(table_function_set_local_init) X(table_function_set_function)                          \
  X(bind_get_extra_info) X(bind_add_result_column) X(bind_set_cardinality)                                            \
  X(init_get_extra_info) X(init_get_column_count) X(init_get_column_index) X(init_set_init_data)                      \
  X(init_set_max_threads) X(init_set_error)                                                                           \
  X(function_get_extra_info) X(function_get_local_init_data) X(function_set_error)
// clang-format on

namespace aglet::exec::bounded {

// The functions, without their prefix.
struct Library {
#define AGLET_DECLARE(name) decltype(&duckdb_##name) name;
  AGLET_DUCKDB_FUNCTIONS(AGLET_DECLARE)
#undef AGLET_DECLARE
};

Status LoadLibrary();

// Only after LoadLibrary.
const Library& Duck();

template <auto kDestroy>
struct Destroy {
  template <typename Handle>
  void operator()(Handle handle) const {
    (Duck().*kDestroy)(&handle);
  }
};

template <typename Handle, auto kDestroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Destroy<kDestroy>>;

using Chunk = Owned<duckdb_data_chunk, &Library::destroy_data_chunk>;
using LogicalType = Owned<duckdb_logical_type, &Library::destroy_logical_type>;

}  // namespace aglet::exec::bounded
