# How all of the project's C is compiled.

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include_directories(${PROJECT_SOURCE_DIR}/include)
add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64)

# Kernels say where they fuse a multiply and an add, so that their bits do not depend on the compiler.
add_compile_options(-ffp-contract=off -Wall -Wextra -Wconversion -Wshadow -Wvla
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
# A project that embeds Twite may have chosen no build type, which would mean no optimisation.
add_compile_options($<$<CONFIG:>:-O2>)
if(TWITE_WERROR)
  add_compile_options(-Werror)
endif()

if(TWITE_SANITIZE)
  add_compile_definitions(TW_SANITIZED)
  add_compile_options(-fsanitize=${TWITE_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  add_link_options(-fsanitize=${TWITE_SANITIZE})
endif()
