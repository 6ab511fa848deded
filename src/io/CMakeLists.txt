# libtwite-io, from the bottom up. It uses only the public calls of libtwite.
twite_add_layer(io/text USES core PkgConfig::IO_LIBRARIES)
twite_add_layer(io/file USES io/text)
twite_add_layer(io/capture USES io/text EXCEPT soapy/)
twite_add_layer(io/read USES io/file io/capture unpack)
twite_add_layer(io/container USES core EXCEPT "fits/|hdf5/")
twite_add_layer(io/write USES io/read io/container)
twite_add_layer(io/fit USES core)
twite_add_layer(io/run USES io/write)
twite_add_layer(io/public USES io/run io/fit)
twite_layer_objects(objects io/text io/file io/capture io/read io/write io/fit io/run io/public)
twite_layer_objects(unpacking unpack)
# With these, its loops over every value of a filterbank are vectorised.
set_source_files_properties(write/levels.c write/psrfits.c run/pulse.c
                            PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")

add_library(twite_io SHARED ${objects} ${unpacking})
add_library(twite_io_static STATIC ${objects})
add_library(twite::io ALIAS twite_io)
target_link_libraries(twite_io PUBLIC twite PRIVATE twite_core_copy PkgConfig::IO_LIBRARIES m)
target_link_libraries(twite_io_static PUBLIC twite_static PRIVATE PkgConfig::IO_LIBRARIES m)
target_link_options(twite_io PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(twite_io PROPERTIES OUTPUT_NAME twite-io EXPORT_NAME io INSTALL_RPATH $ORIGIN
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})

if(TWITE_SOAPY)
  pkg_check_modules(SOAPY REQUIRED IMPORTED_TARGET GLOBAL SoapySDR>=0.8)
  add_library(twite_soapy MODULE capture/soapy/module.c)
  set_target_properties(twite_soapy PROPERTIES OUTPUT_NAME twite-soapy)
  target_link_libraries(twite_soapy PRIVATE tw_io_capture PkgConfig::SOAPY)
endif()

# Each is left out where its library is missing.
function(twite_add_container name package)
  string(TOUPPER ${name} prefix)
  pkg_check_modules(${prefix} IMPORTED_TARGET GLOBAL ${package})
  if(${prefix}_FOUND)
    file(GLOB sources CONFIGURE_DEPENDS container/${name}/*.c)
    add_library(twite_${name} MODULE ${sources})
    set_target_properties(twite_${name} PROPERTIES OUTPUT_NAME twite-${name})
    target_link_libraries(twite_${name} PRIVATE tw_io_container PkgConfig::${prefix} m)
  endif()
endfunction()

twite_add_container(fits cfitsio)
# Debian's libhdf5 would bring curl and all that it links into the wheel.
if(NOT TWITE_WHEEL_LICENSES)
  twite_add_container(hdf5 hdf5>=1.10.7)
endif()
