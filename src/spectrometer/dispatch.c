#include "spectrometer/convert.h"
#include "spectrometer/expand.h"
#include "spectrometer/filter_kernels.h"
#include "spectrometer/kernels.h"
#include "spectrometer/separate.h"
#include "spectrometer/voltage_kernels.h"

TW_DEFINE_DISPATCH(tw_convert_kernels)
TW_DEFINE_DISPATCH(tw_expand_kernels)
TW_DEFINE_DISPATCH(tw_filter_kernels)
TW_DEFINE_DISPATCH(tw_separate_kernels)
TW_DEFINE_DISPATCH(tw_spectrometer_kernels)
TW_DEFINE_DISPATCH(tw_voltage_kernels)
