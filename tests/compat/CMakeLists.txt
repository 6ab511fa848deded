find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3 fftw3f)

# One program, written against the system's fftw3.h and linked twice.
add_library(fftw_client OBJECT client.c)
target_include_directories(fftw_client PRIVATE .. ${FFTW_INCLUDE_DIRS})
target_link_libraries(fftw_client PUBLIC PkgConfig::CMOCKA Threads::Threads m)

add_executable(fftw_relinked)
target_link_libraries(fftw_relinked PRIVATE fftw_client twite_fftw3)
set_target_properties(fftw_relinked PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)

# test_fftw_clients.py runs this one, as it is and under LD_PRELOAD.
add_executable(fftw_original)
target_link_directories(fftw_original PRIVATE ${FFTW_LIBRARY_DIRS})
target_link_libraries(fftw_original PRIVATE fftw_client fftw3_threads PkgConfig::FFTW)

add_executable(fftw_allocation allocation.c ${twite_fftw3_objects})
target_include_directories(fftw_allocation PRIVATE .. ${FFTW_INCLUDE_DIRS})
target_link_libraries(fftw_allocation PRIVATE twite_static PkgConfig::CMOCKA Threads::Threads m
  -Wl,--wrap=calloc,--wrap=posix_memalign,--wrap=mmap64)
set_target_properties(fftw_allocation PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)
