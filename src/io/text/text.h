/* Text from files and flags. */
#ifndef TW_IO_TEXT_TEXT_H
#define TW_IO_TEXT_TEXT_H

#include <stdbool.h>
#include <stddef.h>

/* Copies whole characters into `size` bytes as one line of valid UTF-8, which is safe in a
 * terminal, JSON or a figure. Control characters and bytes that are not UTF-8 become '?'.
 * Returns `clean`. */
char *tw_clean_text(char *clean, size_t size, const char *text);

/* The part of a path after its last slash. */
const char *tw_base_name(const char *path);

/* Whether the path ends in a dot and `extension`, in any letter case. */
bool tw_has_extension(const char *path, const char *extension);

/* The place of `word` in a list that ends with NULL, in any letter case; -1 if it is not there. */
int tw_find_word(const char *const *words, const char *word);

/* Remarks for the user that are not errors. All zeros is an empty list. */
enum { TW_MOST_NOTES = 64, TW_NOTE_BYTES = 512 };

typedef struct tw_notes {
    size_t count;
    char lines[TW_MOST_NOTES][TW_NOTE_BYTES];
} tw_notes;

/* A note that is there already is not added again. Of those that differ only in the file name
 * before their first colon, three are kept and one more stands for the rest. */
void tw_note(tw_notes *notes, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* As tw_note, but every name is kept: for meters, devices and points, which are few. */
void tw_note_each(tw_notes *notes, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
