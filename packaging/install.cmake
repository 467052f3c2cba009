# What `cmake --install` puts in place, and the .deb that `cpack` makes of it.
include(GNUInstallDirs)

set(man_page "${PROJECT_BINARY_DIR}/generated/render.1")
set(completion "${PROJECT_BINARY_DIR}/generated/render.bash")
# With the program itself, so that a build of that alone can be installed.
add_custom_command(TARGET render POST_BUILD
  COMMAND render help --format man > "${man_page}"
  COMMAND render help --format bash > "${completion}"
  BYPRODUCTS "${man_page}" "${completion}"
  VERBATIM)

add_dependencies(render render_shared)

install(TARGETS render)
install(TARGETS render_shared EXPORT render INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(FILES include/render.h TYPE INCLUDE)
install(EXPORT render FILE render-config.cmake NAMESPACE render:: DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/render")
include(CMakePackageConfigHelpers)
write_basic_package_version_file(generated/render-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES "${PROJECT_BINARY_DIR}/generated/render-config-version.cmake"
  DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/render")
# The prefix is not known until the install, so the file finds it from its own place.
file(RELATIVE_PATH prefix_from_pkgconfig "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
configure_file(packaging/render.pc.in generated/render.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/generated/render.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES "${man_page}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${completion}" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME render)
# Side by side, because each job names its schema by a relative path.
install(DIRECTORY schemas jobs DESTINATION "${CMAKE_INSTALL_DATADIR}/render" PATTERN out EXCLUDE)
install(FILES README.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(DIRECTORY docs cluster examples DESTINATION "${CMAKE_INSTALL_DOCDIR}" USE_SOURCE_PERMISSIONS)

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The render project" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION "Draws, encodes and checksums sets of netpbm and PNG images, with the same bytes\non a CUDA GPU and on the CPU.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
# Debian's raster3d also has bin/render and its man page.
set(CPACK_DEBIAN_PACKAGE_CONFLICTS raster3d)
# For jobs/words.yaml.
set(CPACK_DEBIAN_PACKAGE_DEPENDS fonts-dejavu-core)
# cudart is static and finds a driver at run time, so the package depends on nothing from NVIDIA.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_SOURCE_GENERATOR "")
include(CPack)
