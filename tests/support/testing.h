/* cmocka, after the headers that it needs. */
#ifndef TEST_C_TESTING_H
#define TEST_C_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#include "support/reference.h"

/* ThreadSanitizer cannot start a thread in a child, so there only the parent's side is checked. */
#if defined(__SANITIZE_THREAD__)
#define THREADS_AFTER_FORK false
#else
#define THREADS_AFTER_FORK true
#endif

#define TEST(name) static void name(void **state __attribute__((unused)))

#define assert_ok(call) assert_int_equal(call, TWITE_OK)

/* The call fails with `status`, and the message holds `words`. */
#define assert_fails(call, status, words)                                                          \
    do {                                                                                           \
        assert_int_equal(call, status);                                                            \
        assert_non_null(strstr(twite_error_message(), words));                                     \
    } while (0)

#endif
