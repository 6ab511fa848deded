#include "jobs/numbered_files.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"

/* A tuning that is too short for a spectrum leaves its number out. */
enum { MOST_NUMBERS_LEFT_OUT = 16 };

static int put_number(const char *path, size_t number, char **name) {
    const char *dot = strrchr(tw_base_name(path), '.');
    int stem = (int)(dot ? (size_t)(dot - path) : strlen(path));
    return asprintf(name, "%.*s_%04zu%s", stem, path, number, path + stem);
}

twite_status tw_numbered_name(const char *path, size_t tuning, char **name) {
    if ((tuning ? put_number(path, tuning, name) : asprintf(name, "%s", path)) >= 0)
        return TWITE_OK;
    *name = NULL;
    return TW_OUT_OF_MEMORY();
}

bool tw_remove_output(const char *path, const char *suffix, const tw_claims *claims) {
    char name[PATH_MAX];
    struct stat file;
    return snprintf(name, sizeof name, "%s%s", path, suffix) < (int)sizeof name &&
           stat(name, &file) == 0 && S_ISREG(file.st_mode) && !tw_claims_find(claims, &file) &&
           unlink(name) == 0;
}

static bool is_older(const struct stat *a, const struct stat *b) {
    return a->st_mtim.tv_sec != b->st_mtim.tv_sec ? a->st_mtim.tv_sec < b->st_mtim.tv_sec
                                                  : a->st_mtim.tv_nsec < b->st_mtim.tv_nsec;
}

void tw_remove_later_tunings(const char *path, const char *side_suffix, const tw_claims *claims,
                             tw_notes *notes) {
    struct stat before;
    size_t removed = 0;
    bool goes_on = stat(path, &before) == 0;
    for (size_t number = 0, last = 0; goes_on && number <= last + MOST_NUMBERS_LEFT_OUT; number++) {
        char *name = NULL;
        if (put_number(path, number, &name) < 0)
            break;
        struct stat file;
        if (stat(name, &file) == 0) {
            goes_on = number > 0 && !is_older(&file, &before) && tw_remove_output(name, "", claims);
            if (goes_on && side_suffix)
                tw_remove_output(name, side_suffix, claims);
            removed += goes_on;
            last = number;
            before = file;
        }
        free(name);
    }
    if (removed > 0)
        tw_note(notes, "%s: --force also removed the %zu numbered file%s of the run before", path,
                removed, removed == 1 ? "" : "s");
}
