find_package(PkgConfig REQUIRED)
pkg_check_modules(IO_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL json-c>=0.15 erfa expat libarchive zlib)

twite_add_layer(io/text USES core PkgConfig::IO_LIBRARIES)
twite_add_layer(io/file USES io/text)
twite_add_layer(io/read USES io/file unpack)
twite_add_layer(io/write USES io/read)
twite_add_layer(io/run USES io/write)
twite_add_layer(io/public USES io/run)
twite_layer_objects(objects io/text io/file io/read io/write io/run io/public)
# With these, its loops over every value of a filterbank are vectorised.
set_source_files_properties(write/levels.c PROPERTIES COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math")

add_library(twite_io_static STATIC ${objects})
target_link_libraries(twite_io_static PUBLIC twite_static PRIVATE PkgConfig::IO_LIBRARIES m)
