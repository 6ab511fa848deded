#include "app/radio/send/wire.h"

#include <errno.h>
#include <math.h>
#include <netinet/udp.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "app/radio/signal_generator.h"
#include "core/clock.h"
#include "core/error.h"
#include "core/integer.h"
#include "io/file/scope.h"

/* The kernel's limits for one call that it cuts into datagrams. */
enum { MOST_JOINED = 64, MOST_JOINED_BYTES = 65000 };

/* Packets that are due within this time go together. */
static const double burst_seconds = 1e-3;
static const double longest_sleep = 0.1;

twite_status tw_wire_open(tw_wire *self, const char *name, const char *interface) {
    self->name = name;
    if (strncasecmp(name, "udp://", strlen("udp://")) != 0)
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: is not udp://ADDRESS:PORT, which comes last",
                       name);
    unsigned index = 0;
    TW_TRY(tw_address_resolve(name, name + strlen("udp://"), -1, &self->address));
    TW_TRY(tw_interface_index(interface, &index));
    int family = self->address.any.sa_family;
    self->descriptor = socket(family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    self->is_open = self->descriptor >= 0;
    if (!self->is_open)
        return tw_socket_failure(name, "make a socket");
    self->joins_datagrams = self->address.groups == 1;
    struct ip_mreqn v4 = {.imr_ifindex = (int)index};
    if (interface &&
        (family == AF_INET
             ? setsockopt(self->descriptor, IPPROTO_IP, IP_MULTICAST_IF, &v4, sizeof v4)
             : setsockopt(self->descriptor, IPPROTO_IPV6, IPV6_MULTICAST_IF, &index, sizeof index)))
        return tw_socket_failure(name, "use that interface");
    return TWITE_OK;
}

void tw_wire_close(tw_wire *self) {
    if (self->is_open)
        close(self->descriptor);
}

/* From 0 up to 1. */
static double draw(tw_wire *self) {
    return (double)(tw_next_random(&self->seed) >> 11) * 0x1p-53;
}

static size_t spoil(tw_wire *self, struct iovec *packets, size_t count) {
    const struct iovec *given = memmove(packets + count, packets, count * sizeof *packets);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct iovec packet = given[i];
        bool is_lost = self->loss > 0 && draw(self) < self->loss;
        bool is_repeated = !is_lost && self->repeats > 0 && draw(self) < self->repeats;
        for (int copies = !is_lost + is_repeated; copies > 0; copies--)
            packets[kept++] = packet;
        self->sent += !is_lost;
        self->left_out += is_lost;
        self->repeated += is_repeated;
    }
    for (size_t i = 1; i < kept && self->reorder > 1; i++) {
        size_t other = i - (size_t)(draw(self) * (double)(i % self->reorder + 1));
        struct iovec packet = packets[i];
        packets[i] = packets[other];
        packets[other] = packet;
    }
    return kept;
}

static void sleep_until(double time) {
    for (double left = 0; (left = time - tw_clock()) > 0 && !tw_cancelled();)
        nanosleep(&(struct timespec){0, lround(1e9 * fmin(left, longest_sleep))}, NULL);
}

/* Returns errno, or 0. */
static int send_together(tw_wire *self, struct iovec *packets, size_t count) {
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(uint16_t))] = {0};
    tw_address to = tw_address_group(&self->address, self->turns++ % self->address.groups);
    struct msghdr message = {&to.any, to.bytes, packets, count, .msg_control = NULL};
    if (count > 1) {
        message.msg_control = control;
        message.msg_controllen = sizeof control;
        struct cmsghdr *header = CMSG_FIRSTHDR(&message);
        header->cmsg_len = CMSG_LEN(sizeof(uint16_t));
        header->cmsg_level = SOL_UDP;
        header->cmsg_type = UDP_SEGMENT;
        memcpy(CMSG_DATA(header), &(uint16_t){(uint16_t)packets->iov_len}, sizeof(uint16_t));
    }
    return sendmsg(self->descriptor, &message, 0) < 0 ? errno : 0;
}

twite_status tw_wire_send(tw_wire *self, struct iovec *packets, size_t count, double from,
                          double until) {
    count = spoil(self, packets, count);
    double interval = (until - from) / (double)tw_max(count, 1);
    for (size_t done = 0; done < count;) {
        size_t most = tw_min(MOST_JOINED, MOST_JOINED_BYTES / packets->iov_len);
        size_t part =
            self->joins_datagrams ? (size_t)fmin(burst_seconds / interval, (double)most) : 1;
        part = tw_clamp(part, 1, count - done);
        sleep_until(from + (double)(done + part) * interval);
        int error = send_together(self, packets + done, part);
        /* The kernel does not cut up a call into datagrams that are too large for the link. */
        if (error != 0 && error != EINTR && part == 1)
            return tw_socket_failure(self->name, "send");
        self->joins_datagrams &= error == 0 || error == EINTR;
        done += error == 0 ? part : 0;
    }
    return TWITE_OK;
}
