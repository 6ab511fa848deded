add_library(twite_board STATIC board.c memory.c)
target_link_libraries(twite_board PUBLIC tw_offload m)

twite_add_design(fft -GKERNEL=0 -GLOG_LANES=2 -GLOG_POINTS=12)
twite_add_design(chain_f32 -GKERNEL=1 -GLINKS=32)
twite_add_design(chain_f64 -GKERNEL=2 -GLINKS=16)
twite_add_design(spectrometer -GKERNEL=3 -GLOG_POINTS=14 -GTAPS=8)

add_library(twite_fpga_sim MODULE $<TARGET_OBJECTS:twite_module> driver.c rows.c settings.c units.c)
set_target_properties(twite_fpga_sim PROPERTIES OUTPUT_NAME twite-fpga-sim)
target_link_libraries(twite_fpga_sim PRIVATE twite_board design_fft design_chain_f32 design_chain_f64
                      design_spectrometer)
