/* Twite's header for programs that are written for FFTW 3.3, in float and double. It was written
 * from FFTW's manual, which describes every call. docs/fftw.md says what differs. */
#ifndef FFTW3_H
#define FFTW3_H

#include <stddef.h>
#include <stdio.h>

#define FFTW_FORWARD (-1)
#define FFTW_BACKWARD 1
#define FFTW_NO_TIMELIMIT (-1.0)

/* Twite takes every flag, and none changes a plan. */
#define FFTW_MEASURE 0U
#define FFTW_DESTROY_INPUT 0x1U
#define FFTW_UNALIGNED 0x2U
#define FFTW_CONSERVE_MEMORY 0x4U
#define FFTW_EXHAUSTIVE 0x8U
#define FFTW_PRESERVE_INPUT 0x10U
#define FFTW_PATIENT 0x20U
#define FFTW_ESTIMATE 0x40U
#define FFTW_WISDOM_ONLY 0x200000U

enum twite_fftw_kind {
    FFTW_R2HC,
    FFTW_HC2R,
    FFTW_DHT,
    FFTW_REDFT00,
    FFTW_REDFT01,
    FFTW_REDFT10,
    FFTW_REDFT11,
    FFTW_RODFT00,
    FFTW_RODFT01,
    FFTW_RODFT10,
    FFTW_RODFT11
};

/* A length, and its strides in the input and the output. */
struct twite_fftw_iodim {
    int n, is, os;
};

struct twite_fftw_iodim64 {
    ptrdiff_t n, is, os;
};

/* A C program that has included <complex.h> first gets C's own complex numbers. */
#if defined(_Complex_I) && defined(complex) && defined(I) && !defined(__cplusplus) &&              \
    !defined(FFTW_NO_Complex)
typedef double _Complex fftw_complex;
typedef float _Complex fftwf_complex;
#else
typedef double fftw_complex[2];
typedef float fftwf_complex[2];
#endif

#ifdef __cplusplus
extern "C" {
#endif

#define TWITE_FFTW_REAL double
#define TWITE_FFTW(name) fftw_##name
#include "twite-fftw-calls.h"

#define TWITE_FFTW_REAL float
#define TWITE_FFTW(name) fftwf_##name
#include "twite-fftw-calls.h"

#ifdef __cplusplus
}
#endif

#endif
