find_package(Threads REQUIRED)

add_library(twite_fftw3_common OBJECT
  engine/copy.c
  engine/describe.c
  engine/execute.c
  engine/lanes.c
  engine/plan.c
  engine/planning.c
  engine/problem.c
  engine/staged.c
  wisdom/store.c
  wisdom/text.c)
target_include_directories(twite_fftw3_common PRIVATE .)
target_link_libraries(twite_fftw3_common PRIVATE tw_core)
set(objects $<TARGET_OBJECTS:twite_fftw3_common>)

# These include precision.h, and are compiled once for float and once for double.
foreach(bits 32 64)
  add_library(twite_fftw3_f${bits} OBJECT
    api/fortran.c
    api/planners.c
    api/plans.c
    api/support.c
    api/wisdom.c)
  target_compile_definitions(twite_fftw3_f${bits} PRIVATE TW_FFTW_BITS=${bits})
  target_include_directories(twite_fftw3_f${bits} PRIVATE .)
  target_link_libraries(twite_fftw3_f${bits} PRIVATE tw_core)
  list(APPEND objects $<TARGET_OBJECTS:twite_fftw3_f${bits}>)
endforeach()
set(twite_fftw3_objects ${objects} PARENT_SCOPE)

set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
add_library(twite_fftw3 SHARED ${objects})
target_link_libraries(twite_fftw3 PRIVATE twite_static Threads::Threads m)
# The Fortran names must call our functions, also where the real FFTW was loaded first.
target_link_options(twite_fftw3 PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions)
set_target_properties(twite_fftw3 PROPERTIES
  EXPORT_NAME fftw3 LINK_DEPENDS ${exports} VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
