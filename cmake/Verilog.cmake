# Turns the designs in rtl/ into libraries.

enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
find_package(verilator REQUIRED)
find_package(Threads REQUIRED)
file(GLOB_RECURSE rtl_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/rtl/*.v)

# Our warnings are not for Verilator's code, and more optimisation of it would take minutes.
set(verilated_options -w -O1)

add_library(verilator_runtime STATIC ${VERILATOR_ROOT}/include/verilated.cpp
            ${VERILATOR_ROOT}/include/verilated_threads.cpp)
target_include_directories(verilator_runtime SYSTEM PUBLIC ${VERILATOR_ROOT}/include
                           ${VERILATOR_ROOT}/include/vltstd)
target_link_libraries(verilator_runtime PUBLIC Threads::Threads)
set_property(TARGET verilator_runtime PROPERTY COMPILE_OPTIONS ${verilated_options})

# Makes the library verilated_NAME, with the class VNAME. Further arguments are Verilator's.
function(twite_verilate name top)
  set(folder ${PROJECT_BINARY_DIR}/verilated/${name})
  file(MAKE_DIRECTORY ${folder})
  set(extra_sources ${ARGN})
  list(FILTER extra_sources INCLUDE REGEX "\\.v$")
  # Which files Verilator writes depends on the design, so one file includes them all.
  add_custom_command(OUTPUT ${folder}/all.cc
    COMMAND sh -c "rm -f *.cpp *.h"
    COMMAND ${VERILATOR_BIN} --cc -O3 --x-assign fast --prefix V${name} --top-module ${top} --Mdir .
            --output-split 0 ${rtl_sources} ${ARGN}
    COMMAND sh -c "printf '#include \"%s\"\\n' *.cpp > all.cc"
    DEPENDS ${rtl_sources} ${extra_sources} WORKING_DIRECTORY ${folder} VERBATIM)
  add_library(verilated_${name} STATIC ${folder}/all.cc)
  target_include_directories(verilated_${name} SYSTEM PUBLIC ${folder})
  target_link_libraries(verilated_${name} PUBLIC verilator_runtime)
  set_property(TARGET verilated_${name} PROPERTY COMPILE_OPTIONS ${verilated_options})
endfunction()

# Makes the library design_NAME, with tw_design_NAME, from the accelerator's parameters.
function(twite_add_design name)
  twite_verilate(${name} twite_accelerator ${ARGN})
  add_library(design_${name} STATIC ${PROJECT_SOURCE_DIR}/src/offload/fpga/design.cpp)
  target_link_libraries(design_${name} PRIVATE tw_offload)
  target_compile_definitions(design_${name} PRIVATE DESIGN=tw_design_${name} MODEL=V${name}
                             MODEL_HEADER="V${name}.h")
  target_link_libraries(design_${name} PRIVATE verilated_${name})
endfunction()
