# Each folder of src/ and app/ is a layer: a target that sees its own headers and those of the layers
# that it uses, and no others. So an upward include does not compile.
#
#   twite_add_layer(FOLDER [USES layer|target...] [EXCEPT regex] [KERNELS file...] [DOUBLE file...])
#
# FOLDER is how includes name it, as io/text or app/cli. Every .c file in it and below it is compiled,
# but for those that match EXCEPT. KERNELS are compiled once for each instruction set, and DOUBLE
# ones again in double precision.
function(twite_add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "EXCEPT" "USES;KERNELS;DOUBLE")
  twite_layer_targets(name ${folder})
  set(path ${PROJECT_SOURCE_DIR}/${folder})
  if(NOT folder MATCHES "^app/")
    set(path ${PROJECT_SOURCE_DIR}/src/${folder})
  endif()

  # The layer's include path is a folder that holds nothing but a link to it.
  set(root ${PROJECT_BINARY_DIR}/layers/${name})
  get_filename_component(parent ${root}/${folder} DIRECTORY)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${path} ${root}/${folder} SYMBOLIC)
  add_library(${name} INTERFACE)
  target_include_directories(${name} INTERFACE ${root})
  twite_layer_targets(used ${layer_USES})
  target_link_libraries(${name} INTERFACE ${used})

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${path} ${path}/*.c)
  if(layer_EXCEPT)
    list(FILTER sources EXCLUDE REGEX "^(${layer_EXCEPT})")
  endif()
  list(TRANSFORM sources PREPEND ${path}/)
  list(TRANSFORM layer_KERNELS PREPEND ${path}/)
  list(TRANSFORM layer_DOUBLE PREPEND ${path}/)
  list(REMOVE_ITEM sources "" ${layer_KERNELS})
  twite_add_kernels(objects ${name} FLOAT ${layer_KERNELS} DOUBLE ${layer_DOUBLE})
  if(sources)
    add_library(${name}_objects OBJECT EXCLUDE_FROM_ALL ${sources})
    target_link_libraries(${name}_objects PRIVATE ${name})
    list(APPEND objects $<TARGET_OBJECTS:${name}_objects>)
  endif()
  set_property(GLOBAL PROPERTY ${name}_objects ${objects})
endfunction()

# Sets `result` to the targets of these layers. A name with :: is a target already.
function(twite_layer_targets result)
  list(TRANSFORM ARGN REPLACE "/" "_" OUTPUT_VARIABLE names)
  list(TRANSFORM names PREPEND tw_ REGEX "^[^:]*$")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

# Sets `result` to the object files of these layers.
function(twite_layer_objects result)
  twite_layer_targets(names ${ARGN})
  set(all "")
  foreach(name IN LISTS names)
    get_property(objects GLOBAL PROPERTY ${name}_objects)
    list(APPEND all ${objects})
  endforeach()
  set(${result} ${all} PARENT_SCOPE)
endfunction()

# Lets the target's sources include the bytes of each file as an initialiser, from "NAME.inc".
function(twite_embed target)
  foreach(file IN LISTS ARGN)
    get_filename_component(name ${file} NAME)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(READ ${file} hex HEX)
    string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
    file(GENERATE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.inc CONTENT "${bytes}")
  endforeach()
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)
endfunction()
