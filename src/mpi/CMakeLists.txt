# Threaded MPI is a library of its own. The shared one cannot see libtwite's internals, so it has
# its own copy of the few that it needs.
add_library(twite_mpi_objects OBJECT collectives.c communicators.c datatypes.c inbox.c launch.c
            point_to_point.c transfers.c waiting.c)
add_library(twite_mpi SHARED $<TARGET_OBJECTS:twite_mpi_objects> shared_error.c ../core/cpus.c
            ../core/sized.c)
add_library(twite_mpi_static STATIC $<TARGET_OBJECTS:twite_mpi_objects>)
add_library(twite::mpi ALIAS twite_mpi)
add_library(twite::mpi_static ALIAS twite_mpi_static)
set_target_properties(twite_mpi PROPERTIES EXPORT_NAME mpi INSTALL_RPATH $ORIGIN)
set_target_properties(twite_mpi_static PROPERTIES EXPORT_NAME mpi_static)
set_target_properties(twite_mpi PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
target_link_libraries(twite_mpi PUBLIC twite)
target_link_libraries(twite_mpi_static PUBLIC twite_static)
foreach(library twite_mpi twite_mpi_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME twite-mpi)
  target_include_directories(${library} INTERFACE
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include/twite-mpi>)
  target_link_libraries(${library} PRIVATE Threads::Threads)
endforeach()
