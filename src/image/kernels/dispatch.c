#include "image/kernels/features.h"
#include "image/kernels/pointwise.h"
#include "image/kernels/rolling.h"
#include "image/kernels/separable.h"

TW_DEFINE_DISPATCH(tw_feature_kernels)
TW_DEFINE_DISPATCH(tw_pointwise_kernels)
TW_DEFINE_DISPATCH(tw_rolling_kernels)
TW_DEFINE_DISPATCH(tw_separable_kernels)
