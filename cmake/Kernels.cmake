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

# The templates need the optimiser in every build type.
set(kernel_flags -O3)
if(TWITE_SANITIZE MATCHES address)
  # Unrolled kernels have so many accesses that inline checks take minutes to compile. They keep
  # their bounds checks, as calls.
  set(kernel_flags -O1 -fno-sanitize=pointer-overflow,null,alignment,object-size
      -fno-sanitize-address-use-after-scope
      $<$<C_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
endif()

# Sets `objects` to the object files of a layer's sources that follow FLOAT and DOUBLE.
function(twite_add_kernels objects layer)
  cmake_parse_arguments(PARSE_ARGV 2 sources "" "" "FLOAT;DOUBLE")
  set(all "")
  foreach(isa IN LISTS twite_isas)
    foreach(precision FLOAT DOUBLE)
      if(NOT sources_${precision})
        continue()
      endif()
      string(TOUPPER ${isa} upper)
      string(TOLOWER ${layer}_${isa}_${precision} target)
      add_library(${target} OBJECT EXCLUDE_FROM_ALL ${sources_${precision}})
      target_link_libraries(${target} PRIVATE ${layer})
      target_compile_definitions(${target} PRIVATE TW_SIMD_${upper} TW_SIMD_${precision})
      target_compile_options(${target} PRIVATE ${kernel_flags} ${isa_flags_${isa}})
      list(APPEND all $<TARGET_OBJECTS:${target}>)
    endforeach()
  endforeach()
  set(${objects} ${all} PARENT_SCOPE)
endfunction()
