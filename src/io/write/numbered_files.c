#include "io/write/numbered_files.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/integer.h"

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

static bool is_unused_file(char name[PATH_MAX], const char *path, const char *suffix,
                           const tw_claims *claims) {
    struct stat file;
    return snprintf(name, PATH_MAX, "%s%s", path, suffix) < PATH_MAX && stat(name, &file) == 0 &&
           S_ISREG(file.st_mode) && !tw_claims_find(claims, &file);
}

void tw_remove_side_file(const char *path, const char *suffix, const tw_claims *claims) {
    char name[PATH_MAX];
    if (is_unused_file(name, path, suffix, claims))
        unlink(name);
}

void tw_set_aside(const char *path, const tw_claims *claims, tw_notes *notes) {
    static const char *const suffixes[] = {"", ".json", ".scales.npy"};
    for (size_t i = 0; i < TW_COUNT(suffixes); i++) {
        char name[PATH_MAX];
        char aside[PATH_MAX + 32];
        if (!is_unused_file(name, path, suffixes[i], claims))
            continue;
        snprintf(aside, sizeof aside, "%s.old", name);
        for (size_t count = 2; access(aside, F_OK) == 0; count++)
            snprintf(aside, sizeof aside, "%s.old%zu", name, count);
        if (rename(name, aside) == 0 && i == 0)
            tw_note(notes, "%s: is not of this run, so --force renamed it to end in .old", name);
    }
}

static bool is_older(const struct stat *a, const struct stat *b) {
    return a->st_mtim.tv_sec != b->st_mtim.tv_sec ? a->st_mtim.tv_sec < b->st_mtim.tv_sec
                                                  : a->st_mtim.tv_nsec < b->st_mtim.tv_nsec;
}

void tw_set_aside_later_tunings(const char *path, size_t last_tuning, const tw_claims *claims,
                                tw_notes *notes) {
    struct stat first;
    bool has_first = stat(path, &first) == 0;
    bool goes_on = true;
    for (size_t number = 0, last = last_tuning; goes_on && number <= last + MOST_NUMBERS_LEFT_OUT;
         number++) {
        char *name = NULL;
        if (put_number(path, number, &name) < 0)
            break;
        struct stat file;
        if (stat(name, &file) == 0) {
            goes_on = number > 0 && !(has_first && is_older(&file, &first));
            if (goes_on && number > last_tuning)
                tw_set_aside(name, claims, notes);
            last = tw_max(last, number);
        }
        free(name);
    }
}
