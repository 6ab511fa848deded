#include "app/image/formats/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"

enum { MOST_BYTES_IN_MEMORY = 32 << 20 };

static const char *folder(void) {
    const char *named = getenv("TMPDIR");
    return named && *named ? named : P_tmpdir;
}

static twite_status failed(void) {
    return TW_FAIL(TWITE_ERROR_IO,
                   "%s: cannot keep a temporary file there: %s; name another folder in TMPDIR",
                   folder(), strerror(errno));
}

twite_status tw_spool_open(tw_spool *spool, uint64_t most_bytes) {
    if (most_bytes <= MOST_BYTES_IN_MEMORY) {
        /* The stream ends what it holds with a NUL. */
        spool->file = fmemopen(NULL, (size_t)most_bytes + 1, "w+");
        return spool->file ? TWITE_OK : TW_OUT_OF_MEMORY();
    }
    char *path = NULL;
    if (asprintf(&path, "%s/twite-XXXXXX", folder()) < 0)
        return TW_OUT_OF_MEMORY();
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor >= 0) {
        unlink(path);
        spool->file = fdopen(descriptor, "w+");
    }
    twite_status status = spool->file ? TWITE_OK : failed();
    if (descriptor >= 0 && !spool->file)
        close(descriptor);
    free(path);
    return status;
}

void tw_spool_close(tw_spool *spool) {
    if (spool->file)
        fclose(spool->file);
    spool->file = NULL;
}

twite_status tw_spool_write(tw_spool *spool, const void *data, size_t bytes) {
    return fwrite(data, 1, bytes, spool->file) == bytes ? TWITE_OK : failed();
}

twite_status tw_spool_rewind(tw_spool *spool) {
    return fflush(spool->file) == 0 && fseek(spool->file, 0, SEEK_SET) == 0 ? TWITE_OK : failed();
}

twite_status tw_spool_read(tw_spool *spool, void *data, size_t bytes) {
    return fread(data, 1, bytes, spool->file) == bytes ? TWITE_OK : failed();
}
