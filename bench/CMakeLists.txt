find_package(PkgConfig REQUIRED)
pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3f)

# The peers get their best shot: their own loops are built for this very CPU, at full vector width.
add_library(peer_loop OBJECT peer_loop.c)
target_compile_options(peer_loop PRIVATE -O3 -march=native -ffp-contract=fast)
if(TWITE_TARGET_X86_64)
  target_compile_options(peer_loop PRIVATE -mprefer-vector-width=512)
endif()

add_executable(fftw_loop peer_fftw.c)
target_link_libraries(fftw_loop PRIVATE peer_loop PkgConfig::FFTW m)
# With -fPIC, the version string is that of whichever FFTW is loaded.
target_compile_options(fftw_loop PRIVATE -fPIC)

add_executable(ipp_loop peer_ipp.c)
target_link_libraries(ipp_loop PRIVATE peer_loop ${CMAKE_DL_LIBS} m)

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
