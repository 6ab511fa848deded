# tests/run.py runs every program that is built into this folder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test-programs)

add_library(test_support STATIC support/image_reference.c support/mixed_radix.c support/reference.c)
# Most of the tests' time is spent here, on one thread.
set_source_files_properties(support/image_reference.c support/mixed_radix.c
                            PROPERTIES COMPILE_OPTIONS -fno-sanitize=thread)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC twite_static m)

# It needs no cmocka, so that it can be built for another CPU.
add_executable(kernels kernels/check.c kernels/dft.c kernels/dft_plans.c kernels/dft_stages.c
               kernels/q15.c kernels/scrambled.c kernels/power.c kernels/spectrometer.c
               kernels/convert.c kernels/expand.c kernels/filter.c kernels/separate.c
               kernels/voltages.c kernels/image.c kernels/chain.c kernels/dedisperse.c
               kernels/fixed_links.c)
target_link_libraries(kernels PRIVATE test_support)

set(conformance_sources mpi/conformance.c mpi/collectives.c mpi/messages.c)
add_executable(mpi_conformance ${conformance_sources})
target_include_directories(mpi_conformance PRIVATE .)
target_link_libraries(mpi_conformance PRIVATE twite_mpi_static)
if(TWITE_CLUSTER)
  # The Python tests start it with mpirun.
  add_executable(cluster_conformance ${conformance_sources})
  set_target_properties(cluster_conformance PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(cluster_conformance PRIVATE .)
  target_link_libraries(cluster_conformance PRIVATE MPI::MPI_C)
endif()

if(CMAKE_CROSSCOMPILING)
  return()
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

function(twite_add_test path)
  get_filename_component(name ${path} NAME)
  add_executable(${name} ${path}.c)
  target_link_libraries(${name} PRIVATE test_support PkgConfig::CMOCKA Threads::Threads ${ARGN})
endfunction()

add_library(fft_trial STATIC fft/fft_problems.c fft/fft_trial.c)
target_link_libraries(fft_trial PUBLIC test_support PkgConfig::CMOCKA)
add_library(spectrometer_trial STATIC radio/spectrometer_trial.c)
target_link_libraries(spectrometer_trial PUBLIC test_support PkgConfig::CMOCKA)

twite_add_test(core/core)
twite_add_test(measure/energy)
twite_add_test(fft/fft_contract fft_trial)
twite_add_test(fft/fft_fixed fft_trial)
twite_add_test(fft/fft_kinds)
twite_add_test(fft/fft_layouts fft_trial)
twite_add_test(fft/fft_properties fft_trial)
twite_add_test(fft/fft_threads fft_trial)
twite_add_test(image/image_features)
twite_add_test(image/image_pipeline)
twite_add_test(mpi/mpi_failures twite_mpi_static)
twite_add_test(offload/offload_plans)
twite_add_test(offload/offload_queue)
twite_add_test(measure/roofline)
twite_add_test(radio/channelizer)
twite_add_test(radio/spectrometer_contract spectrometer_trial)
twite_add_test(radio/spectrometer_results spectrometer_trial)
twite_add_test(core/allocation -Wl,--wrap=calloc,--wrap=malloc,--wrap=realloc,--wrap=posix_memalign,--wrap=free,--wrap=mmap64,--wrap=munmap)
target_link_options(allocation PRIVATE -Wl,--wrap=scandir64)
if(TWITE_FPGA)
  add_subdirectory(rtl)
endif()
if(TWITE_OPENCL)
  add_library(opencl_faults MODULE offload/opencl_faults.c)
  set_target_properties(opencl_faults PROPERTIES C_VISIBILITY_PRESET default)
  target_compile_definitions(opencl_faults PRIVATE CL_TARGET_OPENCL_VERSION=200)
  target_link_libraries(opencl_faults PRIVATE ${CMAKE_DL_LIBS})
endif()
if(TWITE_COMMANDS)
  twite_add_test(io/public/io_contract twite_io_static)
  twite_add_test(io/text/text twite_app)
  twite_add_test(app/bench/load twite_app)
  twite_add_test(app/image/row_seeking twite_app)
endif()

# So that the linters see them. The Python tests build them again, against an installed Twite.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
add_subdirectory(../examples ${PROJECT_BINARY_DIR}/examples)
