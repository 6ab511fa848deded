#include "wisdom/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char spaces[] = " \t\n\v\f\r";

static bool is_space(int character) {
    return character > 0 && strchr(spaces, character);
}

tw_wisdom_outcome tw_wisdom_read(tw_wisdom_reader *read, void *source, char **text) {
    *text = NULL;
    int character = read(source);
    while (is_space(character))
        character = read(source);
    if (character != '(')
        return character == EOF ? TW_WISDOM_BLANK : TW_WISDOM_MALFORMED;

    char *buffer = NULL;
    size_t capacity = 0;
    int depth = 0;
    for (size_t length = 0; character > 0 && depth <= 2; character = read(source)) {
        if (length + 2 > capacity) {
            capacity = 2 * capacity + 256;
            char *larger = realloc(buffer, capacity);
            if (!larger) {
                free(buffer);
                return TW_WISDOM_NO_MEMORY;
            }
            buffer = larger;
        }
        buffer[length++] = (char)character;
        depth += (character == '(') - (character == ')');
        if (depth == 0) {
            buffer[length] = '\0';
            *text = buffer;
            return TW_WISDOM_READ;
        }
    }
    free(buffer);
    return TW_WISDOM_MALFORMED;
}

bool tw_wisdom_has_label(const char *text, const char *label) {
    const char *word = text + strcspn(text, spaces);
    word += strspn(word, spaces);
    return strncmp(word, label, strlen(label)) == 0 && is_space(word[strlen(label)]);
}

/* Orders two lists by what precedes their next parenthesis, white space aside. */
static int compare_words(const char *a, const char *b) {
    for (;;) {
        a += 1 + strspn(a + 1, spaces);
        b += 1 + strspn(b + 1, spaces);
        int left = *a == '(' || *a == ')' ? 0 : (unsigned char)*a;
        int right = *b == '(' || *b == ')' ? 0 : (unsigned char)*b;
        if (left != right || left == 0)
            return left - right;
    }
}

bool tw_wisdom_same_build(const char *a, const char *b) {
    return compare_words(a, b) == 0;
}

static int compare_entries(const void *a, const void *b) {
    return compare_words(*(const char *const *)a, *(const char *const *)b);
}

static const char *next_entry(const char *after) {
    return strchr(after + 1, '(');
}

char *tw_wisdom_merge(const char *base, const char *more) {
    size_t count = 0;
    for (const char *entry = next_entry(base); entry; entry = next_entry(entry))
        count++;
    const char **known = calloc(count + 1, sizeof *known);
    /* An entry has at least 2 characters, and gains 3. */
    char *merged = malloc(strlen(base) + 3 * strlen(more) + 1);
    if (!known || !merged) {
        free((void *)known);
        free(merged);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        known[i] = next_entry(i ? known[i - 1] : base);
    qsort((void *)known, count, sizeof *known, compare_entries);

    char *end = mempcpy(merged, base, strlen(base) - 1);
    for (const char *entry = next_entry(more); entry; entry = next_entry(entry)) {
        if (bsearch((const void *)&entry, (void *)known, count, sizeof *known, compare_entries))
            continue;
        end = stpcpy(end, "  ");
        end = mempcpy(end, entry, strcspn(entry, ")") + 1);
        *end++ = '\n';
    }
    memcpy(end, ")", sizeof ")");
    free((void *)known);
    return merged;
}
