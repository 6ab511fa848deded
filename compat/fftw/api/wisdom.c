/* The many ways into and out of the store of wisdom. */
#include <stdlib.h>

#include "api/api.h"
#include "wisdom/store.h"

int FFTW(import_wisdom)(int (*read)(void *source), void *source) {
    return tw_wisdom_import(PRECISION, read, source, TW_WISDOM_FROM_STREAM);
}

static int import_file(FILE *file, tw_wisdom_origin origin) {
    return file && tw_wisdom_import(PRECISION, tw_wisdom_read_file, file, origin) && !ferror(file);
}

static int import_path(const char *path, tw_wisdom_origin origin) {
    FILE *file = path ? fopen(path, "re") : NULL;
    int imported = import_file(file, origin);
    if (file)
        fclose(file);
    return imported;
}

int FFTW(import_wisdom_from_file)(FILE *file) {
    return import_file(file, TW_WISDOM_FROM_STREAM);
}

int FFTW(import_wisdom_from_filename)(const char *path) {
    return import_path(path, TW_WISDOM_FROM_STREAM);
}

int FFTW(import_system_wisdom)(void) {
    static const char *const paths[] = {
        [TWITE_F32] = "/etc/fftw/wisdomf", [TWITE_F64] = "/etc/fftw/wisdom"};
    return import_path(paths[PRECISION], TW_WISDOM_FROM_SYSTEM);
}

static int read_string(void *source) {
    const char **cursor = source;
    return **cursor ? (unsigned char)*(*cursor)++ : EOF;
}

int FFTW(import_wisdom_from_string)(const char *text) {
    return text && tw_wisdom_import(PRECISION, read_string, (void *)&text, TW_WISDOM_FROM_STRING);
}

void FFTW(export_wisdom)(void (*write)(char character, void *sink), void *sink) {
    char *text = tw_wisdom_export(PRECISION);
    for (const char *cursor = text; cursor && *cursor; cursor++)
        write(*cursor, sink);
    free(text);
}

static void write_file(char character, void *file) {
    fputc(character, file);
}

void FFTW(export_wisdom_to_file)(FILE *file) {
    FFTW(export_wisdom)(write_file, file);
}

int FFTW(export_wisdom_to_filename)(const char *path) {
    return path && tw_wisdom_export_to_path(PRECISION, path);
}

char *FFTW(export_wisdom_to_string)(void) {
    return tw_wisdom_export(PRECISION);
}

void FFTW(forget_wisdom)(void) {
    tw_wisdom_forget(PRECISION);
}
