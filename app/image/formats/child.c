#include "app/image/formats/child.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "core/error.h"
#include "core/integer.h"

static bool transfer(int socket, void *data, size_t bytes, bool sends) {
    for (size_t done = 0; done < bytes;) {
        char *next = (char *)data + done;
        ssize_t count = sends ? send(socket, next, bytes - done, MSG_NOSIGNAL)
                              : recv(socket, next, bytes - done, 0);
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return false;
    }
    return true;
}

static void limit_growth(size_t bytes) {
    FILE *sizes = fopen("/proc/self/statm", "r");
    char pages[32];
    struct rlimit limit;
    if (sizes && fgets(pages, sizeof pages, sizes) && getrlimit(RLIMIT_AS, &limit) == 0) {
        size_t used = strtoul(pages, NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
        limit.rlim_cur = tw_min(limit.rlim_cur, tw_saturating_sum(used, bytes));
        setrlimit(RLIMIT_AS, &limit);
    }
    if (sizes)
        fclose(sizes);
}

static _Noreturn void serve(const tw_child *child, int socket) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (child->memory)
        limit_growth(child->memory);
    /* A crash leaves no core file, and no words from the C library. */
    prctl(PR_SET_DUMPABLE, 0);
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    for (size_t question = 0; transfer(socket, &question, sizeof question, false);) {
        child->call(child->context, question);
        transfer(socket, child->answer, child->answer_bytes, true);
    }
    _exit(0);
}

static twite_status cannot_start(const char *name, int error) {
    return TW_FAIL(TWITE_ERROR_IO, "%s: cannot start a process to decode it: %s", name,
                   strerror(error));
}

twite_status tw_child_start(tw_child *child, const char *name) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_start(name, errno);
    pid_t id = fork();
    int error = errno;
    if (id == 0) {
        close(ends[0]);
        serve(child, ends[1]);
    }
    close(ends[1]);
    if (id < 0) {
        close(ends[0]);
        return cannot_start(name, error);
    }
    child->id = id;
    child->socket = ends[0];
    return TWITE_OK;
}

bool tw_child_ask(const tw_child *child, size_t question) {
    return transfer(child->socket, &question, sizeof question, true) &&
           transfer(child->socket, child->answer, child->answer_bytes, false);
}

void tw_child_stop(tw_child *child) {
    if (child->id == 0)
        return;
    /* Closing alone would not end it while a later child holds a copy of the socket. */
    shutdown(child->socket, SHUT_RDWR);
    close(child->socket);
    while (waitpid(child->id, NULL, 0) < 0 && errno == EINTR)
        continue;
    child->id = 0;
}
