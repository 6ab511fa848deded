#include "measure/energy/sysfs.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"

__attribute__((format(printf, 2, 0))) static tw_sysfs_path
join(const char *folder, const char *format, va_list arguments) {
    tw_sysfs_path path;
    size_t used = (size_t)snprintf(path.text, sizeof path.text, "%s/", folder);
    if (used < sizeof path.text)
        used += (size_t)vsnprintf(path.text + used, sizeof path.text - used, format, arguments);
    if (used >= sizeof path.text)
        path.text[0] = '\0';
    return path;
}

static int read_line(const char *path, tw_sysfs_word *line) {
    *line = (tw_sysfs_word){""};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return errno;
    int error = read(descriptor, line->text, sizeof line->text - 1) < 0 ? errno : 0;
    close(descriptor);
    line->text[strcspn(line->text, "\r\n")] = '\0';
    return error == EINTR ? EAGAIN : error;
}

tw_sysfs_path tw_sysfs_file(const char *folder, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    tw_sysfs_path path = join(folder, format, arguments);
    va_end(arguments);
    return path;
}

tw_sysfs_word tw_sysfs_text(const char *folder, const char *format, ...) {
    tw_sysfs_word line;
    va_list arguments;
    va_start(arguments, format);
    read_line(join(folder, format, arguments).text, &line);
    va_end(arguments);
    return line;
}

bool tw_sysfs_exists(const char *path) {
    return access(path, F_OK) == 0;
}

int tw_sysfs_number(const char *path, int64_t *value) {
    tw_sysfs_word line;
    int error = read_line(path, &line);
    if (error)
        return error;
    char *end = NULL;
    errno = 0;
    *value = strtoll(line.text, &end, 10);
    return end == line.text || *end ? EAGAIN : errno;
}

twite_status tw_sysfs_each(const char *folder, tw_sysfs_visitor *visit, void *context) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, versionsort);
    if (count < 0)
        return errno == ENOMEM ? TW_OUT_OF_MEMORY() : TWITE_OK;
    twite_status status = TWITE_OK;
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (status == TWITE_OK && *name != '.')
            status = visit(context, tw_sysfs_file(folder, "%s", name).text, name);
        free(entries[i]);
    }
    free(entries);
    return status;
}
