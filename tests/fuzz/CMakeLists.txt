# libFuzzer targets. scripts/fuzz configures, builds and runs them.
if(NOT CMAKE_C_COMPILER_ID MATCHES "Clang" OR NOT RENDER_SANITIZE MATCHES "fuzzer-no-link")
  message(FATAL_ERROR "RENDER_FUZZ needs clang and -DRENDER_SANITIZE=address,undefined,fuzzer-no-link")
endif()

add_custom_target(fuzzers)
foreach(name IN ITEMS job expression template netpbm manifest path)
  add_executable(fuzz_${name} fuzz_${name}.c harness.c)
  target_link_libraries(fuzz_${name} PRIVATE render_core)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endforeach()
target_link_options(fuzz_job PRIVATE "LINKER:--wrap=input_file_path,--wrap=item_load,--wrap=field_from_value")
