# libtwite, from the bottom up. It needs only the C library.
find_package(Threads REQUIRED)

twite_add_layer(core EXCEPT shared_error.c)
twite_add_layer(simd USES core)
twite_add_layer(fft USES simd
                KERNELS kernels/kernels.c kernels/real_kernels.c kernels/residue_kernels.c q15/kernels.c
                        scrambled/kernels.c
                DOUBLE kernels/kernels.c kernels/real_kernels.c kernels/residue_kernels.c)
twite_add_layer(image USES fft
                KERNELS kernels/features.c kernels/pointwise.c kernels/rolling.c kernels/separable.c)
twite_add_layer(measure USES simd KERNELS roofline/chain_kernels.c DOUBLE roofline/chain_kernels.c)
twite_add_layer(unpack USES simd KERNELS convert_kernels.c expand_kernels.c separate_kernels.c)
twite_add_layer(stream USES unpack)
twite_add_layer(radio/filterbank USES stream fft KERNELS filter_kernels.c store_kernels.c)
twite_add_layer(radio/dedisperse USES radio/filterbank KERNELS kernels.c)
twite_add_layer(radio/power USES radio/dedisperse KERNELS kernels.c fixed/kernel_table.c)
twite_add_layer(radio/voltage USES radio/dedisperse)
twite_add_layer(radio/fold USES radio/power)
twite_add_layer(offload USES radio/power measure EXCEPT "opencl/|fpga/|module.c")
twite_layer_objects(objects core fft image measure unpack stream radio/filterbank radio/dedisperse
                    radio/power radio/voltage radio/fold offload)

add_library(twite SHARED ${objects})
add_library(twite_static STATIC ${objects})
add_library(twite::twite ALIAS twite)
add_library(twite::static ALIAS twite_static)
set_target_properties(twite PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(twite_static PROPERTIES OUTPUT_NAME twite EXPORT_NAME static)
foreach(library twite twite_static)
  target_include_directories(${library} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  target_link_libraries(${library} PRIVATE Threads::Threads m ${CMAKE_DL_LIBS})
endforeach()

if(CMAKE_INSTALL_LIBDIR)
  file(RELATIVE_PATH modules ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_source_files_properties(core/module.c PROPERTIES COMPILE_DEFINITIONS TW_MODULES="${modules}/")
endif()

# A shared library on top of libtwite cannot see its internals, so it takes its own copy of core from
# here. Error messages alone stay libtwite's.
file(GLOB core_copies CONFIGURE_DEPENDS core/*.c)
list(FILTER core_copies EXCLUDE REGEX "/(error|version).c$")
add_library(twite_core_copy STATIC EXCLUDE_FROM_ALL ${core_copies})
target_link_libraries(twite_core_copy PRIVATE tw_core twite Threads::Threads)

if(TWITE_MPI)
  add_subdirectory(mpi)
endif()
add_library(twite_module OBJECT EXCLUDE_FROM_ALL offload/module.c)
target_link_libraries(twite_module PUBLIC tw_offload)
if(TWITE_OPENCL)
  add_subdirectory(offload/opencl)
endif()
if(TWITE_FPGA)
  add_subdirectory(offload/fpga)
endif()
if(TWITE_IO)
  add_subdirectory(io)
endif()
