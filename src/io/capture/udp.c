#include "io/capture/udp.h"

#include <errno.h>
#include <netinet/udp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "core/clock.h"
#include "core/error.h"
#include "core/integer.h"
#include "io/capture/address.h"

enum { MOST_BATCH = 32, WAIT_MILLISECONDS = 100 };

/* A thread that woke for every packet would keep throwing out the one that computes. So it naps
 * between batches, for as long as a stream of 3 GB/s takes to fill a quarter of the socket's
 * buffer.
 */
enum { NAP_BYTES_A_NANOSECOND = 12, LONGEST_NAP_NANOSECONDS = 1000000 };

typedef struct receiver {
    const char *name;
    int descriptor;
    long nap_nanoseconds;
    bool is_behind;        /* The last batch was full. */
    uint32_t kernel_drops; /* The socket's running total. */
    size_t most_joined;    /* Datagrams in one message. */
} receiver;

typedef struct control {
    _Alignas(struct cmsghdr) char bytes[2 * CMSG_SPACE(sizeof(uint32_t))];
} control;

/* The kernel counts a message that it drops as one, however many datagrams it had joined in it. */
static void read_controls(receiver *self, struct msghdr *header, tw_message *message) {
    uint32_t total = self->kernel_drops;
    for (struct cmsghdr *each = CMSG_FIRSTHDR(header); each; each = CMSG_NXTHDR(header, each)) {
        uint32_t value = 0;
        memcpy(&value, CMSG_DATA(each), sizeof value);
        if (each->cmsg_level == SOL_UDP && each->cmsg_type == UDP_GRO && value > 0)
            message->datagram_bytes = value;
        if (each->cmsg_level == SOL_SOCKET && each->cmsg_type == SO_RXQ_OVFL)
            total = value;
    }
    self->most_joined =
        tw_max(self->most_joined, tw_divide_up(message->bytes, message->datagram_bytes));
    message->drops.by_kernel = (uint32_t)(total - self->kernel_drops) * (uint64_t)self->most_joined;
    self->kernel_drops = total;
}

/* Each message was given room for the largest. Small ones are moved together, and large ones, which
 * waste little, stay. Returns the bytes that they then take. */
static size_t pack(receiver *self, struct mmsghdr *headers, size_t count, char *room) {
    double now = tw_clock();
    tw_message *before = NULL;
    char *end = room;
    for (size_t i = 0; i < count; i++) {
        char *place = room + i * TW_MESSAGE_ROOM;
        size_t bytes = headers[i].msg_len;
        if (before && bytes > TW_MOST_MESSAGE_BYTES / 2) {
            before->span += (size_t)(place - end);
            end = place;
        }
        if (end != place)
            memmove(end + sizeof(tw_message), place + sizeof(tw_message), bytes);
        before = tw_message_put(end, bytes, bytes, now);
        read_controls(self, &headers[i].msg_hdr, before);
        end += before->span;
    }
    return (size_t)(end - room);
}

static twite_status receive(void *context, char *room, size_t room_bytes, size_t *used) {
    receiver *self = context;
    if (!self->is_behind) {
        nanosleep(&(struct timespec){0, self->nap_nanoseconds}, NULL);
        poll(&(struct pollfd){self->descriptor, POLLIN, 0}, 1, WAIT_MILLISECONDS);
    }
    size_t batch = tw_min(room_bytes / TW_MESSAGE_ROOM, MOST_BATCH);
    struct mmsghdr headers[MOST_BATCH];
    struct iovec pieces[MOST_BATCH];
    control controls[MOST_BATCH];
    for (size_t i = 0; i < batch; i++) {
        pieces[i] =
            (struct iovec){room + i * TW_MESSAGE_ROOM + sizeof(tw_message), TW_MOST_MESSAGE_BYTES};
        headers[i].msg_hdr = (struct msghdr){.msg_iov = &pieces[i],
                                             .msg_iovlen = 1,
                                             .msg_control = &controls[i],
                                             .msg_controllen = sizeof controls[i]};
    }
    int count = recvmmsg(self->descriptor, headers, (unsigned)batch, MSG_DONTWAIT, NULL);
    if (count < 0 && errno != EAGAIN && errno != EINTR)
        return tw_socket_failure(self->name, "receive");
    self->is_behind = count == (int)batch;
    *used = count > 0 ? pack(self, headers, (size_t)count, room) : 0;
    return TWITE_OK;
}

static void close_receiver(void *context) {
    receiver *self = context;
    if (self->descriptor >= 0)
        close(self->descriptor);
    free(self);
}

static bool set_option(const receiver *self, int level, int name, int value) {
    return setsockopt(self->descriptor, level, name, &value, sizeof value) == 0;
}

/* Several programs may take one group. A socket for several groups has to listen on every address,
 * but gets no group that it has not joined. */
static twite_status join_groups(const receiver *self, tw_address *address, unsigned interface) {
    bool is_v4 = address->any.sa_family == AF_INET;
    int level = is_v4 ? IPPROTO_IP : IPPROTO_IPV6;
    set_option(self, SOL_SOCKET, SO_REUSEADDR, 1);
    set_option(self, level, is_v4 ? IP_MULTICAST_ALL : IPV6_MULTICAST_ALL, 0);
    for (size_t i = 0; i < address->groups; i++) {
        tw_address group = tw_address_group(address, i);
        struct group_req request = {.gr_interface = interface};
        memcpy(&request.gr_group, &group.v6, group.bytes);
        if (setsockopt(self->descriptor, level, MCAST_JOIN_GROUP, &request, sizeof request) != 0)
            return tw_socket_failure(self->name, interface ? "join the group"
                                                           : "join the group without `interface`");
    }
    if (!is_v4)
        address->v6.sin6_scope_id = interface;
    if (address->groups > 1 && is_v4)
        address->v4.sin_addr.s_addr = htonl(INADDR_ANY);
    else if (address->groups > 1)
        address->v6.sin6_addr = in6addr_any;
    return TWITE_OK;
}

static twite_status listen_on(receiver *self, tw_address *address, unsigned interface,
                              size_t *granted) {
    self->descriptor = socket(address->any.sa_family, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (self->descriptor < 0)
        return tw_socket_failure(self->name, "make a socket");
    /* The first needs privileges. The second is silently capped, and either reads back doubled. */
    if (!set_option(self, SOL_SOCKET, SO_RCVBUFFORCE, TW_WANTED_SOCKET_BYTES))
        set_option(self, SOL_SOCKET, SO_RCVBUF, TW_WANTED_SOCKET_BYTES);
    int doubled = 0;
    getsockopt(self->descriptor, SOL_SOCKET, SO_RCVBUF, &doubled, &(socklen_t){sizeof doubled});
    *granted = (size_t)doubled / 2;
    self->nap_nanoseconds =
        (long)tw_min(*granted / NAP_BYTES_A_NANOSECOND, LONGEST_NAP_NANOSECONDS);
    set_option(self, SOL_SOCKET, SO_RXQ_OVFL, 1);
    set_option(self, SOL_UDP, UDP_GRO, 1);
    if (tw_address_is_multicast(address))
        TW_TRY(join_groups(self, address, interface));
    if (bind(self->descriptor, &address->any, address->bytes) == 0)
        return TWITE_OK;
    if (errno != EADDRNOTAVAIL)
        return tw_socket_failure(self->name, "listen");
    return TW_FAIL(TWITE_ERROR_ARGUMENT,
                   "%s: is no address of this computer; give the one that the packets are sent "
                   "to, or 0.0.0.0 for any",
                   self->name);
}

twite_status tw_udp_open(const char *name, const char *address, const char *interface,
                         tw_transport *transport, size_t *granted) {
    tw_address own;
    unsigned index = 0;
    TW_TRY(tw_address_resolve(name, address, -1, &own));
    TW_TRY(tw_interface_index(interface, &index));
    if (interface && !tw_address_is_multicast(&own))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: is not multicast, so it takes no `interface`",
                       name);
    receiver *self = calloc(1, sizeof *self);
    if (!self)
        return TW_OUT_OF_MEMORY();
    self->name = name;
    twite_status status = listen_on(self, &own, index, granted);
    if (status == TWITE_OK)
        *transport = (tw_transport){receive, close_receiver, self, .may_be_fast = true};
    else
        close_receiver(self);
    return status;
}
