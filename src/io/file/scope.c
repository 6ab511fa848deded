#include "io/file/scope.h"

static tw_watch default_watch;
static _Thread_local const tw_watch *own_watch;

tw_scope tw_scope_enter(const tw_watch *watch) {
    tw_scope before = {own_watch, uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0))};
    own_watch = watch;
    return before;
}

void tw_scope_leave(tw_scope before) {
    own_watch = before.watch;
    locale_t own = uselocale(before.locale);
    if (own != before.locale)
        freelocale(own);
}

void tw_scope_set_default(tw_watch watch) {
    default_watch = watch;
}

bool tw_cancelled(void) {
    return tw_is_abandoned(own_watch ? own_watch : &default_watch);
}
