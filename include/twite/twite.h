/** Twite: real-time FFTs, radio spectrometry and image kernels. It includes all of libtwite. */
#ifndef TWITE_TWITE_H
#define TWITE_TWITE_H

#include "twite/channelizer.h"
#include "twite/core.h"
#include "twite/energy.h"
#include "twite/fft.h"
#include "twite/folder.h"
#include "twite/image.h"
#include "twite/offload.h"
#include "twite/roofline.h"
#include "twite/spectrometer.h"

#endif
