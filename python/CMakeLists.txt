# The package is put together in python/twite/ of the build folder, where the tests import it.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
set(package ${CMAKE_CURRENT_BINARY_DIR}/twite)

add_library(twite_python MODULE extension/call.c extension/energy.c extension/fft.c
            extension/image.c extension/module.c extension/spectrometer.c)
target_compile_definitions(twite_python PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(twite_python PRIVATE tw_image twite_static Python::Module)
# Another libtwite in the same process must not take the place of this copy.
target_link_options(twite_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(twite_python PROPERTIES OUTPUT_NAME _core PREFIX "" SUFFIX .abi3.so
                      LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  install(TARGETS twite_python DESTINATION twite)
else()
  file(MAKE_DIRECTORY ${package}/fft)
  file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/twite twite/*.py)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/twite/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
