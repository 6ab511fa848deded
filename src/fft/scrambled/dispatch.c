#include "fft/scrambled/kernels.h"

extern const tw_fft_kernels TW_ISA_TABLES(tw_fft_kernels);

const tw_fft_kernels *tw_fft_kernels_for(tw_isa isa) {
    static const tw_fft_kernels *const tables[TW_ISA_COUNT] = {TW_ISA_TABLE_LIST(tw_fft_kernels)};
    return tables[isa];
}
