# The commands, by product. The first two layers also serve Python.
pkg_check_modules(FIGURE_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL cairo)
twite_add_layer(app/report USES io/file PkgConfig::FIGURE_LIBRARIES)
twite_add_layer(app/look USES app/report io/run)
if(NOT TWITE_COMMANDS)
  return()
endif()

pkg_check_modules(IMAGE_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL libpng libjpeg libexif
                  libtiff-4>=4.5 cfitsio)
twite_add_layer(app/cli USES app/report io/read EXCEPT "main.c|cluster_main.c")
twite_add_layer(app/ranks USES app/cli EXCEPT "team.c|threads.c|cluster.c")
twite_add_layer(app/energy USES app/cli)
twite_add_layer(app/fft USES app/cli offload)
twite_add_layer(app/image USES app/ranks image PkgConfig::IMAGE_LIBRARIES EXCEPT ranks/)
twite_add_layer(app/radio USES app/ranks app/energy app/look stream EXCEPT ranks/)
twite_add_layer(app/bench USES app/radio app/image offload EXCEPT ranks/)
twite_layer_objects(objects app/report app/look app/cli app/ranks app/energy app/fft app/image
                    app/radio app/bench)
add_library(twite_app STATIC ${objects})
target_link_libraries(twite_app PUBLIC twite_io_static PkgConfig::IO_LIBRARIES
                      PkgConfig::FIGURE_LIBRARIES PkgConfig::IMAGE_LIBRARIES m)

# What calls MPI is compiled once for each MPI: the team, and the ranks/ folder of each product.
function(twite_add_command target name mpi main launcher)
  add_executable(${target} cli/${main} ranks/team.c ranks/${launcher})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
  foreach(product IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${product}/ranks/*.c)
    add_library(${target}_${product} OBJECT ${sources})
    target_link_libraries(${target}_${product} PRIVATE tw_app_${product} ${mpi})
    target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${product}>)
  endforeach()
  target_link_libraries(${target} PRIVATE tw_app_ranks twite_app ${mpi})
endfunction()

twite_add_command(twite_command twite twite_mpi_static main.c threads.c radio image bench)
if(TWITE_CLUSTER)
  twite_add_command(twite_cluster_command twite-mpi MPI::MPI_C cluster_main.c cluster.c radio image)
endif()
