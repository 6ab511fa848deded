#include "fft/q15/kernels.h"

extern const tw_q15_kernels TW_ISA_TABLES(tw_q15_kernels);

const tw_q15_kernels *tw_q15_kernels_for(tw_isa isa) {
    static const tw_q15_kernels *const tables[TW_ISA_COUNT] = {TW_ISA_TABLE_LIST(tw_q15_kernels)};
    return tables[isa];
}
