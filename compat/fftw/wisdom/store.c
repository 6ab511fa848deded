#include "wisdom/store.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The wisdom of one build of FFTW. We cannot tell which build the user has, so we keep them all. */
typedef struct build {
    struct build *next;
    char *text;
    tw_wisdom_origin origin;
} build;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static build *builds[2]; /* By precision, with the one to export first. */

int tw_wisdom_read_file(void *file) {
    return fgetc(file);
}

/* The link to the build of `text`, or to the end of the list. */
static build **find(twite_precision precision, const char *text) {
    build **link = &builds[precision];
    while (*link && !tw_wisdom_same_build((*link)->text, text))
        link = &(*link)->next;
    return link;
}

static bool keep(twite_precision precision, const char *text, tw_wisdom_origin origin) {
    build **link = find(precision, text);
    char *merged = *link ? tw_wisdom_merge((*link)->text, text) : strdup(text);
    if (merged && !*link)
        *link = calloc(1, sizeof **link);
    build *kept = *link;
    if (!merged || !kept) {
        free(merged);
        return false;
    }
    free(kept->text);
    kept->text = merged;
    if (origin >= builds[precision]->origin) {
        kept->origin = origin;
        *link = kept->next;
        kept->next = builds[precision];
        builds[precision] = kept;
    }
    return true;
}

bool tw_wisdom_import(twite_precision precision, tw_wisdom_reader *read, void *source,
                      tw_wisdom_origin origin) {
    char *text = NULL;
    tw_wisdom_outcome outcome = tw_wisdom_read(read, source, &text);
    if (outcome != TW_WISDOM_READ)
        return outcome == TW_WISDOM_BLANK;
    pthread_mutex_lock(&lock);
    bool kept =
        tw_wisdom_has_label(text, precision == TWITE_F32 ? "fftwf_wisdom" : "fftw_wisdom") &&
        keep(precision, text, origin);
    pthread_mutex_unlock(&lock);
    free(text);
    return kept;
}

char *tw_wisdom_export(twite_precision precision) {
    char *text = NULL;
    pthread_mutex_lock(&lock);
    const build *first = builds[precision];
    int length = first ? asprintf(&text, "%s\n", first->text) : asprintf(&text, "%s", "");
    pthread_mutex_unlock(&lock);
    return length < 0 ? NULL : text;
}

void tw_wisdom_forget(twite_precision precision) {
    pthread_mutex_lock(&lock);
    while (builds[precision]) {
        build *first = builds[precision];
        builds[precision] = first->next;
        free(first->text);
        free(first);
    }
    pthread_mutex_unlock(&lock);
}

static bool overwrite(const char *path, const char *text) {
    FILE *file = fopen(path, "we");
    if (!file)
        return false;
    bool written = fprintf(file, "%s\n", text) >= 0;
    return fclose(file) == 0 && written;
}

/* Writes `text` and what is left of `old`, with the permissions of `old`. Closes `descriptor`. */
static bool fill(int descriptor, const char *text, FILE *old) {
    FILE *file = fdopen(descriptor, "w");
    if (!file) {
        close(descriptor);
        return false;
    }
    struct stat status;
    bool written = fstat(fileno(old), &status) == 0 &&
                   fchmod(descriptor, status.st_mode & ACCESSPERMS) == 0 && fputs(text, file) >= 0;
    for (int character = fgetc(old); written && character != EOF; character = fgetc(old))
        written = fputc(character, file) != EOF;
    return fclose(file) == 0 && written && !ferror(old);
}

/* By way of a new file, so that a full disk leaves the old one whole. */
static bool replace(const char *path, const char *text, FILE *old) {
    char *target = realpath(path, NULL);
    char *temporary = NULL;
    if (!target || access(target, W_OK) != 0 || asprintf(&temporary, "%s.XXXXXX", target) < 0) {
        free(target);
        return false;
    }
    int descriptor = mkstemp(temporary);
    bool replaced =
        descriptor >= 0 && fill(descriptor, text, old) && rename(temporary, target) == 0;
    if (descriptor >= 0 && !replaced)
        unlink(temporary);
    free(temporary);
    free(target);
    return replaced;
}

static bool add_to_file(twite_precision precision, const char *path, FILE *file) {
    char *old = NULL;
    tw_wisdom_outcome outcome = tw_wisdom_read(tw_wisdom_read_file, file, &old);
    if (outcome != TW_WISDOM_READ)
        return outcome != TW_WISDOM_NO_MEMORY && !ferror(file) &&
               overwrite(path, builds[precision]->text);
    const build *ours = *find(precision, old);
    char *merged = ours ? tw_wisdom_merge(old, ours->text) : NULL;
    bool saved = merged && (strcmp(merged, old) == 0 || replace(path, merged, file));
    free(merged);
    free(old);
    return saved;
}

static bool save(twite_precision precision, const char *path) {
    struct stat status;
    if (stat(path, &status) != 0 ? errno == ENOENT : !S_ISREG(status.st_mode))
        return overwrite(path, builds[precision]->text);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool saved = add_to_file(precision, path, file);
    fclose(file);
    return saved;
}

bool tw_wisdom_export_to_path(twite_precision precision, const char *path) {
    pthread_mutex_lock(&lock);
    bool saved = !builds[precision] || save(precision, path);
    pthread_mutex_unlock(&lock);
    return saved;
}
