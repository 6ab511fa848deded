/** Status codes, error messages and facts about the library.
 *
 * The library needs no init call, and never prints, exits or aborts.
 */
#ifndef TWITE_CORE_H
#define TWITE_CORE_H

#define TWITE_VERSION "0.2.0"
#define TWITE_MAX_THREADS 1024

#if defined(__GNUC__)
#define TWITE_API __attribute__((visibility("default")))
#else
#define TWITE_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** The result of a call. Later versions may add failures, so compare with TWITE_OK. */
typedef enum twite_status {
    TWITE_OK = 0,
    TWITE_ERROR_ARGUMENT = 1,    /**< An argument or option is invalid or past its limit. */
    TWITE_ERROR_MEMORY = 2,      /**< Memory ran out. */
    TWITE_ERROR_UNSUPPORTED = 3, /**< The request is valid, but this build cannot serve it. */
    TWITE_ERROR_STOPPED = 4,     /**< A callback asked to stop. */
    TWITE_ERROR_DATA = 5,        /**< Input data are damaged or incomplete. */
    TWITE_ERROR_IO = 6,          /**< A read or write failed. */
    TWITE_ERROR_DEADLOCK = 7,    /**< The ranks of a threaded MPI job all wait for each other. */
    TWITE_ERROR_BUSY = 8,        /**< A device has no room for another job just now. */
    TWITE_ERROR_TIMEOUT = 9,     /**< A job has not ended in the time given. */
    TWITE_ERROR_DEVICE = 10      /**< A device or its driver has failed, or gives wrong results. */
} twite_status;

typedef enum twite_precision {
    TWITE_F32 = 0,
    TWITE_F64 = 1,
    TWITE_Q15 = 2 /**< int16_t with exponents. */
} twite_precision;

/** One line on the calling thread's last failure, valid until its next one. Never NULL. */
TWITE_API const char *twite_error_message(void);

/** For libraries on top of this one: sets the calling thread's message, or with NULL clears it. */
TWITE_API void twite_set_error_message(const char *text);

/** The version of the library that is running, in the form of TWITE_VERSION. */
TWITE_API const char *twite_version(void);

/** The instruction set that new objects use: "generic", "avx2", "avx512" or "neon".
 *
 * It is the best that the CPU has, capped by the environment variable TWITE_ISA.
 * NULL, with an error message, if TWITE_ISA holds none of these names.
 */
TWITE_API const char *twite_isa(void);

#ifdef __cplusplus
}
#endif

#endif
