/* A client of rtl_tcp, the server of osmocom's rtl-sdr. */
#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/error.h"
#include "io/capture/address.h"
#include "io/capture/radios.h"

enum { USUAL_PORT = 1234, USUAL_RATE = 2048000, GREETING_BYTES = 12 };
enum { SET_FREQUENCY = 1, SET_RATE = 2, SET_MANUAL_GAIN = 3, SET_GAIN = 4 };
enum { WAIT_MILLISECONDS = 100, PATIENCE_SECONDS = 2, SILENT_SECONDS = 5 };

/* The server streams from the moment of the connection, so its first two buffers may have been
 * taken before it was tuned. */
enum { STALE_BYTES = 512 << 10 };

/* A new connection's blocks are counted from so far ahead that they start a new time axis. */
static const uint64_t blocks_a_connection = (uint64_t)1 << 44;

typedef struct client {
    const char *name;
    tw_address address;
    tw_tuning tuning;
    int descriptor; /* Or -1. */
    double heard;   /* When the server last sent anything. */
    tw_block_cutter cutter;
    char samples[TW_MOST_MESSAGE_BYTES];
} client;

static bool command(const client *self, char code, double value) {
    uint32_t word = htonl((uint32_t)llround(value));
    char bytes[1 + sizeof word] = {code};
    memcpy(bytes + 1, &word, sizeof word);
    return send(self->descriptor, bytes, sizeof bytes, MSG_NOSIGNAL) == sizeof bytes;
}

static twite_status greet(client *self) {
    struct timeval patience = {PATIENCE_SECONDS, 0};
    self->descriptor = socket(self->address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (self->descriptor < 0)
        return tw_socket_failure(self->name, "make a socket");
    setsockopt(self->descriptor, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(self->descriptor, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (connect(self->descriptor, &self->address.any, self->address.bytes) != 0) {
        errno = errno == EINPROGRESS ? ETIMEDOUT : errno;
        return tw_socket_failure(self->name, "connect");
    }
    char greeting[GREETING_BYTES];
    if (recv(self->descriptor, greeting, sizeof greeting, MSG_WAITALL) != sizeof greeting)
        return TW_FAIL(
            TWITE_ERROR_IO,
            "%s: does not answer; rtl_tcp serves one client at a time, so close any other",
            self->name);
    if (memcmp(greeting, "RTL0", 4) != 0)
        return TW_FAIL(TWITE_ERROR_DATA, "%s: is not an rtl_tcp server", self->name);
    const tw_tuning *tuning = &self->tuning;
    if (!command(self, SET_RATE, tuning->rate) ||
        (!isnan(tuning->freq) && !command(self, SET_FREQUENCY, tuning->freq)) ||
        (!isnan(tuning->gain) &&
         !(command(self, SET_MANUAL_GAIN, 1) && command(self, SET_GAIN, 10 * tuning->gain))))
        return tw_socket_failure(self->name, "tune");
    self->cutter.filled = 0;
    self->cutter.unwanted = STALE_BYTES;
    self->heard = tw_clock();
    return TWITE_OK;
}

static void hang_up(client *self) {
    if (self->descriptor >= 0)
        close(self->descriptor);
    self->descriptor = -1;
    self->cutter.count = (self->cutter.count / blocks_a_connection + 1) * blocks_a_connection;
}

/* A server that has gone is called again until it is back. */
static twite_status receive(void *context, char *room, size_t room_bytes, size_t *used) {
    (void)room_bytes;
    client *self = context;
    *used = 0;
    /* poll() passes over a descriptor of -1, and then only waits. */
    int ready = poll(&(struct pollfd){self->descriptor, POLLIN, 0}, 1, WAIT_MILLISECONDS);
    if (self->descriptor < 0) {
        if (greet(self) != TWITE_OK && self->descriptor >= 0) {
            close(self->descriptor);
            self->descriptor = -1;
        }
        return TWITE_OK;
    }
    ssize_t count = ready > 0 ? recv(self->descriptor, self->samples, sizeof self->samples, 0) : 0;
    if (count > 0) {
        self->heard = tw_clock();
        *used = tw_cut_blocks(&self->cutter, self->samples, (size_t)count, room);
    } else if (ready > 0 || tw_clock() - self->heard > SILENT_SECONDS) {
        hang_up(self);
    }
    return TWITE_OK;
}

static void close_client(void *context) {
    hang_up(context);
    free(context);
}

/* The server never says that it could not do as it was told. */
static twite_status check_tuning(const char *name, const tw_tuning *tuning) {
    double rate = tuning->rate;
    if (!((rate > 225000 && rate <= 300000) || (rate > 900000 && rate <= 3200000)))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: an RTL-SDR takes a `rate` from 225001 to 300k, or from 900001 to 3.2M",
                       name);
    if (tuning->freq > UINT32_MAX)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: rtl_tcp takes a `freq` of up to 4.29 GHz", name);
    return TWITE_OK;
}

twite_status tw_rtl_tcp_open(const char *name, const char *address, tw_tuning *tuning,
                             tw_transport *transport) {
    *tuning = (tw_tuning){isnan(tuning->rate) ? USUAL_RATE : round(tuning->rate),
                          round(tuning->freq), tuning->gain, TWITE_SAMPLE_U8};
    TW_TRY(check_tuning(name, tuning));
    client *self = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    self->name = name;
    self->tuning = *tuning;
    self->descriptor = -1;
    self->cutter.sample_bytes = 2;
    twite_status status = tw_address_resolve(name, address, USUAL_PORT, &self->address);
    status = status == TWITE_OK ? greet(self) : status;
    if (status == TWITE_OK)
        *transport = (tw_transport){receive, close_client, .context = self};
    else
        close_client(self);
    return status;
}
