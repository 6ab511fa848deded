#include "formats/log/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/integer.h"

/* UTF-8 takes at most three bytes for two of UTF-16. */
enum { READ_BYTES = 1 << 16, TEXT_BYTES = TW_LONGEST_LINE + 2 * READ_BYTES };

static twite_status configure_serial(tw_lines *lines, uint64_t baud) {
    int descriptor = lines->file.descriptor;
    lines->is_serial = tcgetattr(descriptor, &lines->serial_settings) == 0;
    if (!lines->is_serial && baud)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "--baud: %s is not a serial device", lines->file.name);
    if (!lines->is_serial)
        return TWITE_OK;
    /* As it is, the device would get its own lines echoed back. */
    struct termios raw = lines->serial_settings;
    cfmakeraw(&raw);
    raw.c_cflag |= CLOCAL | CREAD;
    if (baud && (baud > UINT32_MAX || cfsetspeed(&raw, (speed_t)baud) != 0))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--baud: %" PRIu64 " is not a standard speed, such as 115200", baud);
    if (tcsetattr(descriptor, TCSANOW, &raw) != 0)
        return TW_FAIL(TWITE_ERROR_IO, "%s: cannot set it up: %s", lines->file.name,
                       strerror(errno));
    return TWITE_OK;
}

twite_status tw_lines_open(tw_lines *lines, const char *path, uint64_t baud) {
    *lines = (tw_lines){.text = malloc(TEXT_BYTES + 1)};
    if (!lines->text)
        return TW_OUT_OF_MEMORY();
    TW_TRY(tw_input_open_at_once(&lines->file, path));
    return configure_serial(lines, baud);
}

void tw_lines_close(tw_lines *lines) {
    if (lines->is_serial)
        tcsetattr(lines->file.descriptor, TCSANOW, &lines->serial_settings);
    if (lines->is_utf16)
        iconv_close(lines->converter);
    tw_input_close(&lines->file);
    free(lines->text);
    *lines = (tw_lines){0};
}

static twite_status recognise_encoding(tw_lines *lines) {
    tw_input_file *file = &lines->file;
    lines->knows_encoding = true;
    if (strncmp(file->buffer, "\xEF\xBB\xBF", 3) == 0)
        tw_input_consume(file, 3);
    if (strncmp(file->buffer, "\xFF\xFE", 2) != 0 && strncmp(file->buffer, "\xFE\xFF", 2) != 0)
        return TWITE_OK;
    lines->converter = iconv_open("UTF-8", "UTF-16");
    lines->is_utf16 = (intptr_t)lines->converter != -1;
    if (!lines->is_utf16)
        return TW_FAIL(TWITE_ERROR_UNSUPPORTED, "%s: cannot read UTF-16 here; save it as UTF-8",
                       file->name);
    return TWITE_OK;
}

static twite_status decode(tw_lines *lines) {
    tw_input_file *file = &lines->file;
    char *from = file->buffer;
    char *to = lines->text + lines->end;
    size_t left = lines->is_utf16 ? file->buffered : 0;
    size_t room = TEXT_BYTES - lines->end;
    if (!lines->is_utf16)
        to = mempcpy(to, from, file->buffered);
    else if (iconv(lines->converter, &from, &left, &to, &room) == (size_t)-1 && errno == EILSEQ)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: damaged UTF-16 after line %" PRIu64, file->name,
                       lines->number);
    /* A power cut can leave NULs, which would hide the rest of their line. */
    for (char *next = lines->text + lines->end; (next = memchr(next, 0, (size_t)(to - next)));)
        *next = '?';
    *to = '\0';
    lines->end = (size_t)(to - lines->text);
    tw_input_consume(file, file->buffered - left);
    return TWITE_OK;
}

twite_status tw_lines_fill(tw_lines *lines) {
    tw_input_file *file = &lines->file;
    lines->end -= lines->start;
    memmove(lines->text, lines->text + lines->start, lines->end);
    lines->text[lines->end] = '\0';
    lines->start = 0;
    if (lines->end > TW_LONGEST_LINE)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: line %" PRIu64 " is longer than %d bytes; a log is text, a row a line",
                       file->name, lines->number + 1, TW_LONGEST_LINE);
    twite_status status = tw_input_read_some(file, READ_BYTES);
    /* That is how a serial device ends when it is unplugged. */
    if (status == TWITE_ERROR_IO && lines->is_serial)
        file->ended = true;
    else
        TW_TRY(status);
    if (!lines->knows_encoding && file->buffered < 3 && !file->ended)
        return TWITE_OK;
    if (!lines->knows_encoding)
        TW_TRY(recognise_encoding(lines));
    return decode(lines);
}

char *tw_lines_next(tw_lines *lines) {
    if (lines->after_return && lines->start < lines->end) {
        lines->start += lines->text[lines->start] == '\n';
        lines->after_return = false;
    }
    if (lines->start == lines->end)
        return NULL;
    char *line = lines->text + lines->start;
    size_t length = strcspn(line, "\r\n");
    if (!line[length] && !lines->file.ended)
        return NULL;
    lines->unterminated = !line[length];
    lines->after_return = line[length] == '\r';
    line[length] = '\0';
    lines->start = tw_min(lines->start + length + 1, lines->end);
    lines->number++;
    return line;
}
