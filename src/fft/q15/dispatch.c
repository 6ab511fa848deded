#include "fft/q15/kernels.h"

TW_DEFINE_DISPATCH(tw_q15_kernels)
