/* The names that differ between float and double, for files that are compiled once for each. */
#ifndef TW_FFTW_PRECISION_H
#define TW_FFTW_PRECISION_H

#if TW_FFTW_BITS == 32
typedef float number;
#define PRECISION TWITE_F32
#define FFTW(name) fftwf_##name
#define FORTRAN_NAME(name) sfftw_##name
#else
typedef double number;
#define PRECISION TWITE_F64
#define FFTW(name) fftw_##name
#define FORTRAN_NAME(name) dfftw_##name
#endif

#endif
