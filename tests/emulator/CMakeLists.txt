# The CUDA back end, built for the host against a stand-in runtime. It finds faults of logic where there is no
# GPU, and says nothing of nvcc's code, of races within a barrier's span, or of speed.
if(RENDER_SANITIZE)
  message(STATUS "render: the emulated GPU is left out, as sanitizers cannot follow its fibers")
  return()
endif()

file(GLOB host_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cuda/*.c")
list(FILTER host_sources EXCLUDE REGEX "/absent\\.c$")
file(GLOB kernel_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/cuda/*.cu")
set_source_files_properties(${kernel_sources} PROPERTIES LANGUAGE CXX)

# These objects come before render_core in a link, so its own CUDA back end or stand-in is never pulled in.
add_library(emulated_cuda OBJECT allocations.c grid.c runtime.c streams.c ${host_sources} ${kernel_sources})
target_include_directories(emulated_cuda PRIVATE .)
target_compile_definitions(emulated_cuda PRIVATE RENDER_CUDA_VERSION="emulated")
# The Python tests read the arrays of the GPU with its cudaMemcpy.
set_target_properties(emulated_cuda PROPERTIES C_VISIBILITY_PRESET default)
# A misaligned access traps, as it does on a GPU.
set(kernel_flags -O1 -g1 -ffp-contract=off -fno-strict-aliasing -fno-exceptions -fsanitize=alignment
  -fsanitize-undefined-trap-on-error -Wno-unknown-pragmas -include tests/emulator/device_builtins.h)
target_compile_options(emulated_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${kernel_flags}>")
target_link_libraries(emulated_cuda PRIVATE render_settings)

# Links a program's sources and libraries again, as tests/NAME-emulated.
function(add_emulated program)
  get_target_property(folder ${program} SOURCE_DIR)
  get_target_property(sources ${program} SOURCES)
  get_target_property(libraries ${program} LINK_LIBRARIES)
  list(TRANSFORM sources PREPEND "${folder}/" REGEX "^[^/$]")
  add_executable(${program}-emulated ${sources})
  target_link_libraries(${program}-emulated PRIVATE emulated_cuda ${libraries})
  set_target_properties(${program}-emulated PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
endfunction()

add_emulated(render)
add_emulated(harness)
add_python_package(renderset-emulated "${PROJECT_BINARY_DIR}/tests/python" emulated_cuda)
add_test(NAME harness-emulated COMMAND harness-emulated gpu small)
set_tests_properties(harness-emulated PROPERTIES LABELS "native;emulated" TIMEOUT 600)
