# A test that lacks a GPU or an outside tool exits with this, and shows as skipped.
set(skipped_status 77)

option(RENDER_FUZZ "Build the libFuzzer targets instead of the tests" OFF)
if(RENDER_FUZZ)
  add_subdirectory(fuzz)
  return()
endif()

add_subdirectory(native)
add_subdirectory(emulator)

set(RENDER_PYTHON "" CACHE STRING "A Python that has pytest; found if left empty")
set(test_python "")
foreach(candidate ${RENDER_PYTHON} $ENV{RENDER_PYTHON} /usr/bin/python3 python3)
  execute_process(COMMAND "${candidate}" -c "import pytest" RESULT_VARIABLE status OUTPUT_QUIET ERROR_QUIET)
  if(status EQUAL 0)
    set(test_python "${candidate}")
    break()
  endif()
endforeach()
if(NOT test_python)
  message(STATUS "render: the Python tests are left out, because no Python has pytest; set RENDER_PYTHON")
  return()
endif()

set(environment "RENDER=$<TARGET_FILE:render>" PYTHONDONTWRITEBYTECODE=1)
if(RENDER_SANITIZE)
  list(APPEND environment RENDER_SANITIZED=1)
endif()
file(GLOB folders RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS */test_*.py)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
# These need a running Slurm; scripts/test-slurm starts one.
list(REMOVE_ITEM folders cluster)
foreach(folder IN LISTS folders)
  add_test(NAME ${folder} COMMAND "${test_python}" -m pytest -q -rs -p no:cacheprovider tests/${folder}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
  # The expression matches pytest's last line when it ran nothing but skips.
  set_tests_properties(${folder} PROPERTIES ENVIRONMENT "${environment}" LABELS python TIMEOUT 1500
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in [0-9.]+s")
endforeach()
