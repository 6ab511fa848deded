# The package is put together in python/twite/ of the build folder, where the tests import it.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
set(package ${CMAKE_CURRENT_BINARY_DIR}/twite)

function(twite_add_extension target name)
  list(TRANSFORM ARGN PREPEND extension/)
  add_library(${target} MODULE extension/call.c extension/support.c ${ARGN})
  target_compile_definitions(${target} PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
  target_link_libraries(${target} PRIVATE tw_core Python::Module)
  # Another libtwite in the same process must not take the place of this copy.
  target_link_options(${target} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} PREFIX "" SUFFIX .abi3.so
                        LIBRARY_OUTPUT_DIRECTORY ${package})
  if(SKBUILD)
    install(TARGETS ${target} DESTINATION twite)
  endif()
endfunction()

twite_add_extension(twite_python _core energy.c fft.c image.c module.c spectrometer.c)
target_link_libraries(twite_python PRIVATE tw_image twite_static)
if(TWITE_IO)
  twite_add_extension(twite_python_io _files io.c recording.c run.c spectra.c)
  target_link_libraries(twite_python_io PRIVATE twite_io_static)
  add_dependencies(twite_python twite_python_io)
endif()

if(NOT SKBUILD)
  file(MAKE_DIRECTORY ${package}/fft)
  file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/twite twite/*.py)
  foreach(module IN LISTS modules)
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/twite/${module} ${package}/${module} SYMBOLIC)
  endforeach()
endif()
