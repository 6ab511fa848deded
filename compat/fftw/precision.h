/* The names that differ between float and double, for files that are compiled once for each. */
#ifndef TW_FFTW_PRECISION_H
#define TW_FFTW_PRECISION_H

#if TW_FFTW_BITS == 32
typedef float number;
#define PRECISION TWITE_F32
#define FFTW(name) fftwf_##name
#define FORTRAN_NAME(name) sfftw_##name
#define PRIVATE_NAME(name) tw_fftw_##name##_f32
#else
typedef double number;
#define PRECISION TWITE_F64
#define FFTW(name) fftw_##name
#define FORTRAN_NAME(name) dfftw_##name
#define PRIVATE_NAME(name) tw_fftw_##name##_f64
#endif

#endif
