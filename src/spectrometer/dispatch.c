#include "spectrometer/kernels.h"
#include "spectrometer/voltage_kernels.h"

extern const tw_spectrometer_kernels TW_ISA_TABLES(tw_spectrometer_kernels);

const tw_spectrometer_kernels *tw_spectrometer_kernels_for(tw_isa isa) {
    static const tw_spectrometer_kernels *const tables[TW_ISA_COUNT] = {
        TW_ISA_TABLE_LIST(tw_spectrometer_kernels)};
    return tables[isa];
}

extern const tw_voltage_kernels TW_ISA_TABLES(tw_voltage_kernels);

const tw_voltage_kernels *tw_voltage_kernels_for(tw_isa isa) {
    static const tw_voltage_kernels *const tables[TW_ISA_COUNT] = {
        TW_ISA_TABLE_LIST(tw_voltage_kernels)};
    return tables[isa];
}
