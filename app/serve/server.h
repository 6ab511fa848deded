/* The HTTP server of the live page. It answers from memory, and has no way to a file. */
#ifndef TW_APP_SERVE_SERVER_H
#define TW_APP_SERVE_SERVER_H

#include "app/serve/display.h"
#include "io/capture/address.h"

/* The caller sets `display`, and the rest to zeros. */
typedef struct tw_server {
    tw_display *display;
    char *status, *metrics; /* The caller's, who replaces them under the display's lock. */
    tw_address address;
    char url[TW_HOST_BYTES + 32];
} tw_server;

/* `place` is PORT or ADDRESS:PORT. Port 0 takes any that is free. It serves until the process ends,
 * since CivetWeb would take two seconds to stop. */
twite_status tw_server_start(tw_server *self, const char *place);

#endif
