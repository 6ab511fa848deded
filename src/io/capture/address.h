/* Network addresses as people write them. */
#ifndef TW_IO_CAPTURE_ADDRESS_H
#define TW_IO_CAPTURE_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>

#include "twite/core.h"

/* Linux lets one socket join 20 by default. */
enum { TW_MOST_GROUPS = 16, TW_HOST_BYTES = 256 };

typedef struct tw_address {
    char host[TW_HOST_BYTES]; /* As it was given. */
    size_t groups;            /* 1, or that many multicast groups in a row. */
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
    socklen_t bytes;
} tw_address;

/* Takes HOST:PORT, with an IPv6 address in brackets. A host that ends in +N stands for N more
 * multicast groups. `name` starts the messages. With a `default_port` of -1, the port is needed. */
twite_status tw_address_resolve(const char *name, const char *text, int default_port,
                                tw_address *address);

bool tw_address_is_multicast(const tw_address *address);
bool tw_address_is_loopback(const tw_address *address);

/* The group `index` places after the first. */
tw_address tw_address_group(const tw_address *address, size_t index);

/* Of an interface's name, or 0 for NULL. */
twite_status tw_interface_index(const char *interface, unsigned *index);

/* Fails with errno's words, as "NAME: cannot ACTION: CAUSE". */
twite_status tw_socket_failure(const char *name, const char *action);

#endif
