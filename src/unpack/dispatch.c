#include "unpack/convert.h"
#include "unpack/expand.h"
#include "unpack/separate.h"

TW_DEFINE_DISPATCH(tw_convert_kernels)
TW_DEFINE_DISPATCH(tw_expand_kernels)
TW_DEFINE_DISPATCH(tw_separate_kernels)
