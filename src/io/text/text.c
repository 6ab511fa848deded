#include "io/text/text.h"

#include <locale.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <wchar.h>

static locale_t utf8;

static void load_utf8(void) {
    utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

/* Controls, and the codes that XML and cairo refuse. iswprint() would also refuse every character
 * that is newer than the C library. */
static bool is_unprintable(uint32_t code) {
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code & 0xFFFE) == 0xFFFE ||
           (code >= 0xFDD0 && code <= 0xFDEF) || code > 0x10FFFF;
}

char *tw_clean_text(char *clean, size_t size, const char *text) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_utf8);
    locale_t before = uselocale(utf8);
    size_t used = 0;
    while (*text) {
        wchar_t code = 0;
        size_t taken = mbrtowc(&code, text, strnlen(text, MB_CUR_MAX), &(mbstate_t){0});
        /* On a system without that locale, only ASCII is known to be valid. */
        bool is_valid = taken <= MB_CUR_MAX && (utf8 || code < 0x80);
        bool is_kept = is_valid && !is_unprintable((uint32_t)code);
        size_t length = is_kept ? taken : 1;
        if (used + length >= size)
            break;
        memcpy(clean + used, is_kept ? text : "?", length);
        used += length;
        text += is_valid ? taken : 1;
    }
    uselocale(before);
    clean[used] = '\0';
    return clean;
}

const char *tw_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool tw_has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(tw_base_name(path), '.');
    return dot && strcasecmp(dot + 1, extension) == 0;
}

int tw_find_word(const char *const *words, const char *word) {
    for (int i = 0; words[i]; i++) {
        if (strcasecmp(words[i], word) == 0)
            return i;
    }
    return -1;
}

void tw_note(tw_notes *notes, const char *format, ...) {
    enum { MOST_ALIKE = 3 };
    char line[TW_NOTE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    const char *remark = strstr(line, ": ");
    size_t alike = 0;
    for (size_t i = 0; i < notes->count; i++) {
        if (strcmp(notes->lines[i], line) == 0)
            return;
        const char *other = strstr(notes->lines[i], ": ");
        alike += remark && other && strcmp(remark, other) == 0;
    }
    if (alike < MOST_ALIKE)
        tw_note_each(notes, "%s", line);
    else if (alike == MOST_ALIKE)
        tw_note_each(notes, "likewise for more files%s", remark);
}

void tw_note_each(tw_notes *notes, const char *format, ...) {
    char line[TW_NOTE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (notes->count == TW_MOST_NOTES)
        return;
    for (size_t i = 0; i < notes->count; i++) {
        if (strcmp(notes->lines[i], line) == 0)
            return;
    }
    bool is_last = notes->count == TW_MOST_NOTES - 1;
    snprintf(notes->lines[notes->count++], TW_NOTE_BYTES, "%s",
             is_last ? "further notes are left out" : line);
}
