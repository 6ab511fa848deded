#include "app/energy/log/lines.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "core/error.h"

twite_status tw_lines_open(tw_lines *lines, const char *path, uint64_t baud) {
    *lines = (tw_lines){0};
    TW_TRY(tw_input_open_at_once(&lines->file, path));
    const tw_input_file *file = &lines->file;
    lines->is_serial = tcgetattr(file->descriptor, &lines->serial_settings) == 0;
    if (!lines->is_serial)
        return baud ? TW_FAIL(TWITE_ERROR_ARGUMENT, "--baud: %s is not a serial device", file->name)
                    : TWITE_OK;
    /* As it is, the device would get its own lines echoed back. */
    struct termios raw = lines->serial_settings;
    cfmakeraw(&raw);
    raw.c_cflag |= CLOCAL | CREAD;
    if (baud && (baud > UINT32_MAX || cfsetspeed(&raw, (speed_t)baud) != 0))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "--baud: %" PRIu64 " is not a standard speed, such as 115200", baud);
    if (tcsetattr(file->descriptor, TCSANOW, &raw) != 0)
        return TW_FAIL(TWITE_ERROR_IO, "%s: cannot set it up: %s", file->name, strerror(errno));
    return TWITE_OK;
}

void tw_lines_close(tw_lines *lines) {
    if (lines->is_serial)
        tcsetattr(lines->file.descriptor, TCSANOW, &lines->serial_settings);
    tw_input_close(&lines->file);
    *lines = (tw_lines){0};
}

twite_status tw_lines_fill(tw_lines *lines) {
    tw_input_file *file = &lines->file;
    tw_input_consume(file, lines->start);
    lines->start = 0;
    if (file->buffered > TW_LONGEST_LINE)
        return TW_FAIL(TWITE_ERROR_DATA,
                       "%s: line %" PRIu64 " is longer than %d bytes; a log is text, a row a line",
                       file->name, lines->number + 1, TW_LONGEST_LINE);
    twite_status status = tw_input_read_some(file, 2 * (size_t)TW_LONGEST_LINE);
    /* That is how a serial device ends when it is unplugged. */
    if (status == TWITE_ERROR_IO && lines->is_serial)
        file->ended = true;
    else
        TW_TRY(status);
    /* A power cut can leave NULs, which would hide the rest of their line. */
    for (char *next = file->buffer; (next += strlen(next)) < file->buffer + file->buffered;)
        *next = '?';
    return TWITE_OK;
}

char *tw_lines_next(tw_lines *lines) {
    char *line = lines->file.buffer + lines->start;
    if (lines->after_return && *line == '\n') {
        lines->after_return = false;
        lines->start++;
        line++;
    }
    size_t length = strcspn(line, "\r\n");
    if (!*line || (!line[length] && !lines->file.ended))
        return NULL;
    lines->unterminated = !line[length];
    lines->after_return = line[length] == '\r';
    line[length] = '\0';
    lines->start += length + !lines->unterminated;
    lines->number++;
    return line;
}
