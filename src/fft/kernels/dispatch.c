#include "fft/kernels/kernels.h"

extern const tw_dft_kernels TW_ISA_TABLES(tw_dft_kernels_f32);
extern const tw_dft_kernels TW_ISA_TABLES(tw_dft_kernels_f64);

const tw_dft_kernels *tw_dft_kernels_for(tw_isa isa, twite_precision precision) {
    static const tw_dft_kernels *const tables[][TW_ISA_COUNT] = {
        [TWITE_F32] = {TW_ISA_TABLE_LIST(tw_dft_kernels_f32)},
        [TWITE_F64] = {TW_ISA_TABLE_LIST(tw_dft_kernels_f64)}};
    return tables[precision][isa];
}
