# The module links the OpenCL loader. libtwite opens the module at run time, so it needs neither.
foreach(kernels chain.cl fft.cl units.cl)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernels})
  file(READ ${kernels} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${kernels}.inc CONTENT "${bytes}")
endforeach()

add_library(twite_opencl MODULE $<TARGET_OBJECTS:twite_module> context.c devices.c kernel.c transfers.c transform.c)
set_target_properties(twite_opencl PROPERTIES OUTPUT_NAME twite-opencl)
target_include_directories(twite_opencl PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(twite_opencl SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR})
target_compile_definitions(twite_opencl PRIVATE CL_TARGET_OPENCL_VERSION=200
                           CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_link_libraries(twite_opencl PRIVATE tw_offload OpenCL::OpenCL m)
# VkFFT is 30000 lines that print a kernel once. Optimising them would take minutes.
set_source_files_properties(transform.c PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")
