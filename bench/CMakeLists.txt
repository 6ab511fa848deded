find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3f)

add_executable(fftw_loop fftw_loop.c)
target_link_libraries(fftw_loop PRIVATE PkgConfig::FFTW m)
# The peer gets its best shot: its own loops are built for this very CPU, at full vector width.
# With -fPIC, the version string is that of whichever FFTW is loaded.
target_compile_options(fftw_loop PRIVATE -O3 -march=native -ffp-contract=fast -fPIC)
if(TWITE_TARGET_X86_64)
  target_compile_options(fftw_loop PRIVATE -mprefer-vector-width=512)
endif()

add_library(bench_repeat MODULE repeat.c)

add_executable(fixed_steps fixed_steps.c)
target_link_libraries(fixed_steps PRIVATE twite_static m)

add_executable(clock_rate clock_rate.c)
target_link_libraries(clock_rate PRIVATE m)

add_executable(threaded_exchange mpi_exchange.c)
target_link_libraries(threaded_exchange PRIVATE twite_mpi)
if(TWITE_CLUSTER)
  add_executable(cluster_exchange mpi_exchange.c)
  target_link_libraries(cluster_exchange PRIVATE MPI::MPI_C)
endif()

if(TWITE_OPENCL)
  add_executable(offload_race offload_race.c)
  target_include_directories(offload_race SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR})
  target_compile_options(offload_race PRIVATE -O0)
  target_link_libraries(offload_race PRIVATE twite OpenCL::OpenCL m)
endif()
