/* Wisdom as opaque text: a list in parentheses, whose words name the build of FFTW that can read
 * it, and whose inner lists are the entries. */
#ifndef TW_FFTW_WISDOM_TEXT_H
#define TW_FFTW_WISDOM_TEXT_H

#include <stdbool.h>

/* Returns the next character, or EOF. */
typedef int tw_wisdom_reader(void *source);

typedef enum tw_wisdom_outcome {
    TW_WISDOM_READ,
    TW_WISDOM_BLANK, /* Nothing but white space. */
    TW_WISDOM_MALFORMED,
    TW_WISDOM_NO_MEMORY
} tw_wisdom_outcome;

/* Reads up to the closing parenthesis, and no further. If that succeeds, the caller frees `*text`,
 * which runs from one parenthesis to the other. Otherwise it is NULL. */
tw_wisdom_outcome tw_wisdom_read(tw_wisdom_reader *read, void *source, char **text);

/* The rest take texts from tw_wisdom_read() or tw_wisdom_merge(). */

/* Whether the second word is `label`, which tells the precision. */
bool tw_wisdom_has_label(const char *text, const char *label);

bool tw_wisdom_same_build(const char *a, const char *b);

/* `base` unchanged, but for those entries of `more` that it lacks. NULL if memory ran out. */
char *tw_wisdom_merge(const char *base, const char *more);

#endif
