/* The definitions of the real-to-real transforms. */
#ifndef TW_FFT_KINDS_H
#define TW_FFT_KINDS_H

#include <stdbool.h>

#include "fft/roots.h"
#include "twite/fft.h"

const char *tw_kind_name(twite_fft_kind kind);
twite_fft_kind tw_kind_inverse(twite_fft_kind kind);

/* The period of the signal that `length` numbers stand for. A round trip multiplies by this. */
size_t tw_kind_period(twite_fft_kind kind, size_t length);

/* What input j is multiplied by on its way into output k. The order of `roots` is four periods. */
double tw_kind_factor(twite_fft_kind kind, bool orthogonal, const tw_roots *roots, size_t length,
                      size_t j, size_t k);

#endif
