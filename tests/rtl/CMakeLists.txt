# No instruction set matters to them, so the Python tests run them, once.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

twite_verilate(arithmetic arithmetic ${CMAKE_CURRENT_SOURCE_DIR}/arithmetic.v)
add_executable(rtl_arithmetic arithmetic.cpp)
target_link_libraries(rtl_arithmetic PRIVATE verilated_arithmetic)

twite_add_design(narrow_fft -GKERNEL=0 -GLOG_LANES=1 -GLOG_POINTS=12)
add_executable(rtl_accelerator accelerator.c)
target_link_libraries(rtl_accelerator PRIVATE test_support PkgConfig::CMOCKA twite_board design_fft
                      design_narrow_fft design_chain_f32 design_chain_f64 design_spectrometer)

twite_verilate(fixed fixed ${CMAKE_CURRENT_SOURCE_DIR}/fixed.v)
add_executable(rtl_fixed fixed.cpp)
target_link_libraries(rtl_fixed PRIVATE verilated_fixed)
