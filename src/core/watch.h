/* Lets a caller give up long work, as after Ctrl-C. */
#ifndef TW_CORE_WATCH_H
#define TW_CORE_WATCH_H

#include <stdbool.h>

/* Every thread that shares the work calls `abandoned` often, and the thread that asked for the work
 * also does while it waits for the others. Once it is true, it must stay so until the work has
 * returned, whose result is then worthless. All zeros is a watch that never gives up. */
typedef struct tw_watch {
    bool (*abandoned)(void *context);
    void *context;
} tw_watch;

static inline bool tw_is_abandoned(const tw_watch *watch) {
    return watch->abandoned && watch->abandoned(watch->context);
}

#endif
