#include "app/image/formats/source.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "app/cli/interrupt.h"
#include "app/image/formats/spool.h"
#include "core/error.h"
#include "core/integer.h"

enum { BUFFER_BYTES = 256 << 10 };

twite_status tw_source_peek(tw_source *source, size_t bytes) {
    tw_input_file *file = &source->file;
    while (tw_source_ready(source) < bytes && !file->ended) {
        tw_input_consume(file, source->used);
        source->used = 0;
        TW_TRY(tw_input_read_some(file, BUFFER_BYTES));
        /* After the read, since Ctrl-C also ends the program that feeds a pipe. */
        if (tw_interrupted())
            return TW_FAIL(TWITE_ERROR_STOPPED, "%s: interrupted", file->name);
    }
    return TWITE_OK;
}

twite_status tw_source_need(tw_source *source) {
    TW_TRY(tw_source_peek(source, 1));
    if (tw_source_ready(source) > 0)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: is cut short after %" PRIu64 " bytes; copy or save it again",
                   source->file.name, tw_source_offset(source));
}

twite_status tw_source_read(tw_source *source, void *to, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        TW_TRY(tw_source_need(source));
        size_t count = tw_min(bytes - done, tw_source_ready(source));
        memcpy((char *)to + done, tw_source_next(source), count);
        source->used += count;
        done += count;
    }
    return TWITE_OK;
}

twite_status tw_source_seek(tw_source *source, uint64_t offset) {
    if (offset == tw_source_offset(source))
        return TWITE_OK;
    source->used = 0;
    return tw_input_read_from(&source->file, offset, BUFFER_BYTES);
}

twite_status tw_source_check_size(const tw_source *source, uint64_t bytes) {
    if (!source->file.seekable || source->file.size >= bytes)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_DATA,
                   "%s: is cut short, with %" PRIu64 " bytes where its header calls for %" PRIu64
                   " at least; copy or save it again",
                   source->file.name, source->file.size, bytes);
}

static twite_status replace_by_copy(tw_source *source, tw_spool *copy) {
    tw_input_file *file = &source->file;
    TW_TRY(tw_spool_open(copy, UINT64_MAX));
    while (tw_source_ready(source) > 0) {
        TW_TRY(tw_spool_write(copy, tw_source_next(source), tw_source_ready(source)));
        source->used = file->buffered;
        TW_TRY(tw_source_peek(source, 1));
    }
    TW_TRY(tw_spool_rewind(copy));
    if (dup2(fileno(copy->file), file->descriptor) < 0)
        return TW_FAIL(TWITE_ERROR_IO, "%s: cannot open its temporary copy", file->name);
    file->size = tw_source_offset(source);
    file->origin = 0;
    file->seekable = true;
    return TWITE_OK;
}

twite_status tw_source_make_seekable(tw_source *source) {
    tw_spool copy = {0};
    bool direct = source->file.seekable && source->file.origin == 0;
    twite_status status = direct ? TWITE_OK : replace_by_copy(source, &copy);
    tw_spool_close(&copy);
    lseek(source->file.descriptor, 0, SEEK_SET);
    return status;
}
