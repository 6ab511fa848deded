/* What follows "fpga-sim:" in a device's name. */
#ifndef TW_OFFLOAD_FPGA_SETTINGS_H
#define TW_OFFLOAD_FPGA_SETTINGS_H

#include "twite/core.h"

typedef struct tw_fpga_settings {
    double megahertz, latency_ns;
    double gbs; /* Each way; 0 for no limit. */
} tw_fpga_settings;

/* NULL gives the defaults. */
twite_status tw_fpga_settings_parse(const char *text, tw_fpga_settings *settings);

#endif
