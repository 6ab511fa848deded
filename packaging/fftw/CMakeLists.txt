# The drop-in under FFTW's names. They have a prefix of their own beside the library, in the build
# folder as when it is installed, so that nothing finds them unasked.
set(prefix ${PROJECT_BINARY_DIR}/twite-fftw)
set(fftw_version 3.3.10)
set(soname libtwite_fftw3.so.${PROJECT_VERSION_MAJOR})

foreach(header fftw3.h twite-fftw-calls.h)
  configure_file(${PROJECT_SOURCE_DIR}/compat/fftw/include/${header} ${prefix}/include/${header} COPYONLY)
endforeach()

foreach(precision "" f)
  set(name fftw3${precision})
  set(package FFTW3${precision})
  configure_file(fftw.pc.in ${prefix}/lib/pkgconfig/${name}.pc @ONLY)
  configure_file(config.cmake.in ${prefix}/lib/cmake/${name}/${package}Config.cmake @ONLY)
  write_basic_package_version_file(${prefix}/lib/cmake/${name}/${package}ConfigVersion.cmake
                                   VERSION ${fftw_version} COMPATIBILITY SameMajorVersion)
  foreach(library ${name} ${name}_threads ${name}_omp)
    file(CREATE_LINK ../../${soname} ${prefix}/lib/lib${library}.so SYMBOLIC)
    file(CREATE_LINK ../../${soname} ${prefix}/lib/lib${library}.so.3 SYMBOLIC)
  endforeach()
endforeach()
# A program that was linked here asks for this name when it runs.
file(CREATE_LINK ../../${soname} ${prefix}/lib/${soname} SYMBOLIC)

install(DIRECTORY ${prefix} DESTINATION ${CMAKE_INSTALL_LIBDIR})
