# Builds the C examples against an installed Twite:
#   cmake -S examples -B build/examples && cmake --build build/examples
cmake_minimum_required(VERSION 3.16)
project(twite_examples LANGUAGES C)

if(NOT TARGET twite::twite)
  find_package(twite 0.2 REQUIRED)
endif()

foreach(example convolve strongest_line)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE twite::twite)
endforeach()

if(TARGET twite::io)
  foreach(example own_sink own_source to_filterbank)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE twite::io)
  endforeach()
endif()
