/** Twite: real-time, low-energy signal processing. This header includes all the others. */
#ifndef TWITE_TWITE_H
#define TWITE_TWITE_H

#include "twite/core.h"
#include "twite/energy.h"
#include "twite/fft.h"
#include "twite/image.h"
#include "twite/offload.h"
#include "twite/roofline.h"
#include "twite/spectrometer.h"

#endif
