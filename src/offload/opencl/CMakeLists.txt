# The module links the OpenCL loader. libtwite opens the module at run time, so it needs neither.
add_library(twite_opencl MODULE $<TARGET_OBJECTS:twite_module> context.c devices.c kernel.c transfers.c transform.c)
set_target_properties(twite_opencl PROPERTIES OUTPUT_NAME twite-opencl)
twite_embed(twite_opencl chain.cl fft.cl units.cl)
target_include_directories(twite_opencl SYSTEM PRIVATE ${VKFFT_INCLUDE_DIR})
target_compile_definitions(twite_opencl PRIVATE CL_TARGET_OPENCL_VERSION=200
                           CL_USE_DEPRECATED_OPENCL_1_2_APIS)
target_link_libraries(twite_opencl PRIVATE tw_offload OpenCL::OpenCL m)
# VkFFT is 30000 lines that print a kernel once. Optimising them would take minutes.
set_source_files_properties(transform.c PROPERTIES COMPILE_OPTIONS "-O0;-fno-sanitize=all")
