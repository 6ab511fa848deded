#include "io/write/naming.h"

#include <dirent.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/integer.h"

/* A tuning that is too short for a spectrum leaves its number out. */
enum { MOST_NUMBERS_LEFT_OUT = 16 };

/* A name that is cut to fit this is still too long for any file. */
enum { NAME_BYTES = PATH_MAX + 32 };

/* Returns `name`. */
static const char *numbered(const char *path, size_t number, char name[NAME_BYTES]) {
    const char *dot = strrchr(tw_base_name(path), '.');
    int stem = (int)(dot ? (size_t)(dot - path) : strlen(path));
    snprintf(name, NAME_BYTES, "%.*s_%04zu%s", stem, path, number, path + stem);
    return name;
}

static bool is_unused_file(char name[PATH_MAX], const char *path, const char *suffix,
                           const tw_claims *claims) {
    struct stat file;
    return snprintf(name, PATH_MAX, "%s%s", path, suffix) < PATH_MAX && stat(name, &file) == 0 &&
           S_ISREG(file.st_mode) && !tw_claims_find(claims, &file);
}

/* Renames a file that the run does not use, and those that describe it, to end in .old. It may be
 * the user's own and not an earlier run's, so it is never removed. */
static void set_aside(const tw_naming *self, const char *path) {
    static const char *const suffixes[] = {"", ".json", ".scales.npy"};
    for (size_t i = 0; i < TW_COUNT(suffixes); i++) {
        char name[PATH_MAX];
        char aside[NAME_BYTES];
        if (!is_unused_file(name, path, suffixes[i], self->rules.claims))
            continue;
        snprintf(aside, sizeof aside, "%s.old", name);
        for (size_t count = 2; access(aside, F_OK) == 0; count++)
            snprintf(aside, sizeof aside, "%s.old%zu", name, count);
        if (rename(name, aside) == 0 && i == 0)
            tw_note(self->notes, "%s: is not of this run, so `force` renamed it to end in .old",
                    name);
    }
}

static bool is_older(const struct stat *a, const struct stat *b) {
    return a->st_mtim.tv_sec != b->st_mtim.tv_sec ? a->st_mtim.tv_sec < b->st_mtim.tv_sec
                                                  : a->st_mtim.tv_nsec < b->st_mtim.tv_nsec;
}

/* Before `path` is replaced: sets aside its numbered files beyond the last tuning. A series that
 * starts at 0, or that is older than `path`, is not of the run that wrote it, and stays. */
static void set_aside_later_tunings(const tw_naming *self, const char *path) {
    struct stat first;
    bool has_first = stat(path, &first) == 0;
    for (size_t number = 0, last = self->last_tuning; number <= last + MOST_NUMBERS_LEFT_OUT;
         number++) {
        char name[NAME_BYTES];
        struct stat file;
        if (stat(numbered(path, number, name), &file) != 0)
            continue;
        if (number == 0 || (has_first && is_older(&file, &first)))
            break;
        if (number > self->last_tuning)
            set_aside(self, name);
        last = tw_max(last, number);
    }
}

/* A run of days must not end at a name that an earlier one has left. */
static twite_status check_every_number(const tw_naming *self, const char *path) {
    char name[NAME_BYTES];
    const char *base = tw_base_name(path);
    snprintf(name, sizeof name, "%.*s.", (int)(base - path), path);
    DIR *folder = opendir(name);
    twite_status status = TWITE_OK;
    for (const struct dirent *entry; folder && status == TWITE_OK && (entry = readdir(folder));) {
        const char *mark = strrchr(entry->d_name, '_');
        size_t number = mark ? strtoul(mark + 1, NULL, 10) : 0;
        if (number > 0 && strcmp(tw_base_name(numbered(path, number, name)), entry->d_name) == 0)
            status = tw_output_check_replaceable(name, self->rules);
    }
    if (folder)
        closedir(folder);
    return status;
}

twite_status tw_naming_name(const tw_naming *self, const char *path, char **name) {
    *name = NULL;
    bool direct = tw_output_is_direct(path);
    if (direct && self->tuning > 0 && strcmp(path, "/dev/null") != 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: %s after %" PRIu64
                       " samples, which starts a new output; name a file with `output`",
                       self->input_name, self->is_endless ? "has started again" : "is retuned",
                       self->steps_before);
    char room[NAME_BYTES];
    for (size_t i = 1; self->tuning == 0 && !direct && i <= self->last_tuning; i++)
        TW_TRY(tw_output_check_replaceable(numbered(path, i, room), self->rules));
    if (self->tuning == 0 && !direct && self->is_endless)
        TW_TRY(check_every_number(self, path));
    *name = strdup(self->tuning > 0 && !direct ? numbered(path, self->tuning, room) : path);
    return *name ? TWITE_OK : TW_OUT_OF_MEMORY();
}

void tw_naming_clear_earlier(const tw_naming *self, const tw_output_file *file,
                             const char *side_suffix) {
    char name[PATH_MAX];
    if (!self->rules.force || !file->part_path)
        return;
    if (self->tuning == 0 && !self->is_alone)
        set_aside_later_tunings(self, file->name);
    if (side_suffix && is_unused_file(name, file->name, side_suffix, self->rules.claims))
        unlink(name);
}

void tw_naming_leave_out(const tw_naming *self, const char *path) {
    char room[NAME_BYTES];
    if (!self->rules.force || tw_output_is_direct(path))
        return;
    if (self->tuning == 0)
        set_aside_later_tunings(self, path);
    set_aside(self, self->tuning > 0 ? numbered(path, self->tuning, room) : path);
}
