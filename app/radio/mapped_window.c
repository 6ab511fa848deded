#include "app/radio/mapped_window.h"

#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#include "core/error.h"

/* Linux maps 64 kB around a fault or, where the window is aligned, a whole huge page. */
enum { FAULT_AROUND = 64 << 10, HUGE_PAGE = 2 << 20 };

static _Thread_local sigjmp_buf escape;
static _Thread_local volatile uintptr_t window_start, window_bytes;
static struct sigaction previous;

static void on_bus_error(int number, siginfo_t *fault, void *context) {
    (void)context;
    if ((uintptr_t)fault->si_addr - window_start < window_bytes)
        siglongjmp(escape, 1);
    sigaction(number, &previous, NULL);
    raise(number);
}

static void catch_bus_errors(void) {
    struct sigaction ours = {.sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO};
    sigemptyset(&ours.sa_mask);
    sigaction(SIGBUS, &ours, &previous);
}

static twite_status use_window(const tw_input_file *file, const char *window, size_t lead,
                               tw_window_user *use, void *context) {
    if (sigsetjmp(escape, 1) != 0)
        return TW_FAIL(TWITE_ERROR_IO, "%s: the file shrank or failed while it was being read",
                       file->name);
    /* A prefetch skips a page that is not mapped yet. */
    for (size_t i = lead - lead % FAULT_AROUND; i < window_bytes; i += FAULT_AROUND)
        (void)((const volatile char *)window)[i];
    return use(context, window + lead);
}

twite_status tw_with_mapped_window(const tw_input_file *file, uint64_t offset, size_t bytes,
                                   tw_window_user *use, void *context) {
    int descriptor = tw_input_locate(file, &offset, bytes);
    size_t lead = (size_t)(offset % HUGE_PAGE);
    char *window =
        mmap(NULL, lead + bytes, PROT_READ, MAP_SHARED, descriptor, (off_t)(offset - lead));
    if (window == MAP_FAILED)
        return TWITE_OK;
    madvise(window, lead + bytes, MADV_SEQUENTIAL);
    window_start = (uintptr_t)window;
    window_bytes = lead + bytes;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, catch_bus_errors);
    twite_status status = use_window(file, window, lead, use, context);
    window_bytes = 0;
    munmap(window, lead + bytes);
    return status;
}
