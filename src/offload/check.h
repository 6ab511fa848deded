/* The known-answer check: a compiler or a driver may give wrong results without a word. */
#ifndef TW_OFFLOAD_CHECK_H
#define TW_OFFLOAD_CHECK_H

#include "offload/device.h"

/* Runs the kernel on noise, and compares each row with the CPU's. */
twite_status tw_check_kernel(twite_device *device, const tw_problem *problem, void *kernel);

#endif
