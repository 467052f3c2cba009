cmake_minimum_required(VERSION 3.22)
project(render VERSION 0.1.0 DESCRIPTION "Reproducible image sets from a YAML job" LANGUAGES C CXX)

option(RENDER_CUDA "Build the CUDA back end if nvcc is found" ON)
option(RENDER_STRICT "Treat warnings as errors" OFF)
set(RENDER_SANITIZE "" CACHE STRING "Sanitizers, as address,undefined or thread")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Optimised unless asked otherwise" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
# The same objects make the program and the shared libraries.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
# One small file is C++. The C compiler still links, since the sanitizers' runtimes must be its own.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CXX_LINKER_PREFERENCE_PROPAGATES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(TestBigEndian)
test_big_endian(big_endian)
if(big_endian OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8)
  message(FATAL_ERROR "render needs a 64-bit little-endian machine")
endif()

find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET yaml-0.1 zlib libcrypto libisal libpng libjpeg jansson freetype2 harfbuzz fribidi)
# Older distributions ship libdeflate without a .pc file.
find_library(DEFLATE_LIBRARY deflate REQUIRED)

# Each line of the registry brings in ops/NAME.c and, if they exist, the kernel body ops/NAME.h and the
# quicker ways ops/NAME_cpu*.c and ops/NAME_gpu.cuh.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ops/registry.def)
file(STRINGS ops/registry.def registry_lines REGEX "^OP\\(")
set(op_includes "")
set(gpu_includes "")
foreach(line IN LISTS registry_lines)
  string(REGEX REPLACE "^OP\\(([a-z0-9_]+),.*" "\\1" name "${line}")
  file(GLOB by_hand CONFIGURE_DEPENDS ops/${name}_cpu*.c)
  list(APPEND op_sources ops/${name}.c ${by_hand})
  if(EXISTS "${PROJECT_SOURCE_DIR}/ops/${name}.h")
    string(APPEND op_includes "#include \"ops/${name}.h\"\n")
  endif()
  file(GLOB gpu_filter CONFIGURE_DEPENDS ops/${name}_gpu.cuh)
  if(gpu_filter)
    string(APPEND gpu_includes "#include \"ops/${name}_gpu.cuh\"\n")
  endif()
endforeach()
file(CONFIGURE OUTPUT generated/op_gpu_filters.h CONTENT "#pragma once\n${gpu_includes}")
file(CONFIGURE OUTPUT generated/op_kernels.h CONTENT "#pragma once\n${op_includes}")

add_library(render_flags INTERFACE)
target_include_directories(render_flags INTERFACE "${PROJECT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/generated")
target_compile_definitions(render_flags INTERFACE _GNU_SOURCE ZLIB_CONST RENDER_VERSION="${PROJECT_VERSION}")
set(warning_flags -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wformat=2 -Wvla
  -Wno-missing-field-initializers -Wno-format-nonliteral)
if(RENDER_STRICT)
  list(APPEND warning_flags -Werror)
endif()
# No contraction: a fused multiply-add rounds once, and so gives other pixels than a machine without one.
# The next two flags change no result; they let floor, sqrt and comparisons be vectorised.
set(c_flags -ffp-contract=off -fno-math-errno -fno-trapping-math
  ${warning_flags} -Wstrict-prototypes -Wmissing-prototypes)
if(CMAKE_C_COMPILER_ID MATCHES Clang)
  # It takes "these turns are independent" as an order to vectorise, which some loops cannot be.
  list(APPEND c_flags -Wno-pass-failed)
endif()
if(RENDER_SANITIZE)
  list(APPEND c_flags -fsanitize=${RENDER_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
  target_compile_definitions(render_flags INTERFACE RENDER_SANITIZED)
  target_link_options(render_flags INTERFACE -fsanitize=${RENDER_SANITIZE})
endif()
target_compile_options(render_flags INTERFACE "$<$<COMPILE_LANGUAGE:C>:${c_flags}>")
add_library(render_settings INTERFACE)
target_link_libraries(render_settings INTERFACE render_flags PkgConfig::LIBRARIES ${DEFLATE_LIBRARY} Threads::Threads m)

file(GLOB core_sources CONFIGURE_DEPENDS pipeline/*/*.c pipeline/*/*.cpp ops/core/*.c)
list(FILTER core_sources EXCLUDE REGEX "/pipeline/(api|cli)/[^/]*$")
add_library(render_core STATIC ${core_sources} ${op_sources})
set_source_files_properties(pipeline/base/number_text.cpp PROPERTIES COMPILE_OPTIONS "-fno-exceptions;${warning_flags}")
target_link_libraries(render_core PUBLIC render_settings)
include(cuda/cuda.cmake)
# The library was declared before the list of GPUs was known.
set_target_properties(render_core PROPERTIES CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}")

# What render.h declares. It is all that the shared library and the Python package export.
file(GLOB api_sources CONFIGURE_DEPENDS pipeline/api/*.c)
add_library(render_api OBJECT ${api_sources})
target_link_libraries(render_api PUBLIC render_settings)

function(export_only_the_interface target)
  # The library's threads and fork handlers must not be unloaded under them.
  target_link_options(${target} PRIVATE
    "LINKER:--version-script=${PROJECT_SOURCE_DIR}/packaging/exports.map" "LINKER:-z,nodelete")
endfunction()

file(GLOB cli_sources CONFIGURE_DEPENDS pipeline/cli/*.c)
list(FILTER cli_sources EXCLUDE REGEX "/main\\.c$")
add_library(render_cli STATIC ${cli_sources})
target_link_libraries(render_cli PUBLIC render_core)
add_executable(render pipeline/cli/main.c)
target_link_libraries(render PRIVATE render_cli)

include(python/python.cmake)
if(SKBUILD)
  return()
endif()

add_library(render_shared SHARED)
target_link_libraries(render_shared PRIVATE render_api render_core)
set_target_properties(render_shared PROPERTIES OUTPUT_NAME render EXPORT_NAME render VERSION ${PROJECT_VERSION} SOVERSION 0)
export_only_the_interface(render_shared)

add_executable(mean_sample EXCLUDE_FROM_ALL examples/mean_sample.c)
target_include_directories(mean_sample PRIVATE include)
target_link_libraries(mean_sample PRIVATE render_shared render_flags)

include(packaging/install.cmake)
include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
add_subdirectory(bench EXCLUDE_FROM_ALL)
