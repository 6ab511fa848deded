/* What a thread's reading and writing depend on besides their arguments: the locale of numbers, and
 * who may ask them to end early. */
#ifndef TW_IO_FILE_SCOPE_H
#define TW_IO_FILE_SCOPE_H

#include <locale.h>

#include "core/watch.h"

typedef struct tw_scope {
    const tw_watch *watch;
    locale_t locale;
} tw_scope;

/* For a public call. Until it leaves, the thread has the C locale and `watch`, which may be NULL
 * for the program's. Returns what to restore. */
tw_scope tw_scope_enter(const tw_watch *watch);
void tw_scope_leave(tw_scope before);

/* Sets the program's watch, before there are other threads. */
void tw_scope_set_default(tw_watch watch);

/* Whether work is to end early. Waits on files end soon after it is. */
bool tw_cancelled(void);

#endif
