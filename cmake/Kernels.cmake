# Compiles kernel sources once for each instruction set. src/core/isa.h lists the same sets.

set(isa_flags_generic "")
set(isa_flags_neon "")
set(isa_flags_avx2 -mavx2 -mfma)
set(isa_flags_avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)

include(CheckSymbolExists)
check_symbol_exists(__x86_64__ "" TWITE_TARGET_X86_64)
check_symbol_exists(__aarch64__ "" TWITE_TARGET_AARCH64)
set(twite_isas generic)
if(TWITE_TARGET_X86_64)
  list(APPEND twite_isas avx2 avx512)
elseif(TWITE_TARGET_AARCH64)
  list(APPEND twite_isas neon)
endif()

# Sets `objects` to the object files of the sources that follow.
function(twite_add_kernels name objects)
  set(all "")
  foreach(isa IN LISTS twite_isas)
    string(TOUPPER ${isa} upper)
    add_library(${name}_${isa} OBJECT ${ARGN})
    target_compile_definitions(${name}_${isa} PRIVATE TW_SIMD_${upper})
    # The templates need the optimiser in every build type.
    target_compile_options(${name}_${isa} PRIVATE -O3 ${isa_flags_${isa}})
    list(APPEND all $<TARGET_OBJECTS:${name}_${isa}>)
  endforeach()
  set(${objects} ${all} PARENT_SCOPE)
endfunction()
