/* The core takes and gives complex rows. These make real ones so, and back. */
#ifndef TW_OFFLOAD_FPGA_ROWS_H
#define TW_OFFLOAD_FPGA_ROWS_H

#include "twite/fft.h"

/* For one row. The caller's side may have any alignment. */
void tw_widen_real_row(const twite_fft_options *options, const char *source, float *pairs);
void tw_narrow_real_row(const twite_fft_options *options, float *pairs, char *target);

#endif
