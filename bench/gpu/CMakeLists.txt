# `make gpu-check`. These need the core library and its OpenCL module, and nothing else.
foreach(program check race)
  add_executable(gpu_${program} ${program}.c)
  target_link_libraries(gpu_${program} PRIVATE twite ${CMAKE_DL_LIBS} m)
  add_dependencies(gpu_${program} twite_opencl)
endforeach()

find_program(NVCC nvcc PATHS /usr/local/cuda/bin)
if(TWITE_GPU_CHECK AND NVCC)
  set(peer ${PROJECT_BINARY_DIR}/libpeer_cufft.so)
  add_custom_command(OUTPUT ${peer} DEPENDS peer_cufft.cu trial.h
                     COMMAND ${NVCC} -O3 -arch=native -shared -Xcompiler -fPIC -I${PROJECT_SOURCE_DIR}/src
                             ${CMAKE_CURRENT_SOURCE_DIR}/peer_cufft.cu -lcufft -o ${peer})
  target_sources(gpu_race PRIVATE ${peer})
  target_compile_definitions(gpu_race PRIVATE PEER_LIBRARY="${peer}")
endif()
