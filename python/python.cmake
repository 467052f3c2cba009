# The Python package: the library with dlpack.c as one module, beside the .py files.
file(GLOB package_files CONFIGURE_DEPENDS python/renderset/*.py python/renderset/py.typed)

# Lays the package out in FOLDER/renderset, from where it can be imported. Further arguments are linked first.
function(add_python_package target folder)
  add_library(${target} MODULE "${PROJECT_SOURCE_DIR}/python/dlpack.c")
  target_link_libraries(${target} PRIVATE ${ARGN} render_api render_core)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME renderset LIBRARY_OUTPUT_DIRECTORY "${folder}/renderset")
  set(stamp "${folder}/copied")
  add_custom_command(OUTPUT "${stamp}" DEPENDS ${package_files}
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}/renderset"
    COMMAND "${CMAKE_COMMAND}" -E copy ${package_files} "${folder}/renderset"
    COMMAND "${CMAKE_COMMAND}" -E touch "${stamp}" VERBATIM)
  target_sources(${target} PRIVATE "${stamp}")
endfunction()

add_python_package(renderset "${PROJECT_BINARY_DIR}/python")
export_only_the_interface(renderset)

if(SKBUILD)
  install(TARGETS renderset LIBRARY DESTINATION renderset)
  install(TARGETS render RUNTIME DESTINATION "${SKBUILD_SCRIPTS_DIR}")
endif()
