#include "fft/scrambled/kernels.h"

TW_DEFINE_DISPATCH(tw_scrambled_kernels)
