/** Twite: real-time, low-energy signal and image processing. It includes all the other headers. */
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
