#include "measure/roofline/chain.h"

extern const tw_chain_kernels TW_ISA_TABLES(tw_chain_floats), TW_ISA_TABLES(tw_chain_doubles);

const tw_chain_kernels *tw_chain_kernels_for(tw_isa isa, bool doubles) {
    static const tw_chain_kernels *const tables[2][TW_ISA_COUNT] = {
        {TW_ISA_TABLE_LIST(tw_chain_floats)}, {TW_ISA_TABLE_LIST(tw_chain_doubles)}};
    return tables[doubles][isa];
}
