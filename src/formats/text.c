#include "formats/text.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* The length of the UTF-8 sequence at `bytes`, or 0 if it is not a valid one. */
static size_t decode(const unsigned char *bytes, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    *code = bytes[0];
    if (*code < 0x80)
        return 1;
    if (*code < 0xC0 || *code > 0xF7)
        return 0;
    size_t length = *code < 0xE0 ? 2 : *code < 0xF0 ? 3 : 4;
    *code &= 0x7FU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = *code >= 0xD800 && *code <= 0xDFFF;
    return *code < least[length] || *code > 0x10FFFF || surrogate ? 0 : length;
}

/* Controls, and the non-characters that XML and cairo refuse. */
static bool is_unprintable(uint32_t code) {
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code & 0xFFFE) == 0xFFFE ||
           (code >= 0xFDD0 && code <= 0xFDEF);
}

char *tw_clean_text(char *clean, size_t size, const char *text) {
    size_t used = 0;
    for (const unsigned char *from = (const unsigned char *)text; *from;) {
        uint32_t code = 0;
        size_t taken = decode(from, &code);
        unsigned char latin1[2] = {(unsigned char)(0xC0 | *from >> 6), *from & 0xBF};
        const void *character = taken ? from : latin1;
        size_t length = taken ? taken : sizeof latin1;
        if (is_unprintable(taken ? code : *from)) {
            character = "?";
            length = 1;
        }
        if (used + length >= size)
            break;
        memcpy(clean + used, character, length);
        used += length;
        from += taken ? taken : 1;
    }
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

static void append_note(tw_notes *notes, const char *line) {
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
        append_note(notes, line);
    else if (alike == MOST_ALIKE)
        tw_note_each(notes, "likewise for more files%s", remark);
}

void tw_note_each(tw_notes *notes, const char *format, ...) {
    char line[TW_NOTE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    append_note(notes, line);
}
