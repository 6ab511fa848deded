#include "fuzzing.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* What a pipe holds with no reader. */
enum { PIPE_BYTES = 64 << 10 };

void require_at(bool holds, const char *condition) {
    if (!holds) {
        fprintf(stderr, "does not hold: %s\n", condition);
        abort();
    }
}

const char *offer(const char *name, bool piped, const void *data, size_t size) {
    int ends[2] = {-1, -1};
    piped = piped && size <= PIPE_BYTES;
    if (piped)
        REQUIRE(pipe2(ends, O_CLOEXEC) == 0 && dup2(ends[0], STDIN_FILENO) >= 0 &&
                close(ends[0]) == 0);
    else
        ends[1] = open(name, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    REQUIRE(write(ends[1], data, size) == (ssize_t)size);
    REQUIRE((piped || ftruncate(ends[1], (off_t)size) == 0) && close(ends[1]) == 0);
    return piped ? "-" : name;
}
