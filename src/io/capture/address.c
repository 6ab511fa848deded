#include "io/capture/address.h"

#include <errno.h>
#include <net/if.h>
#include <netdb.h>
#include <stdio.h>
#include <string.h>

#include "core/error.h"
#include "io/text/option.h"

/* Ends `text` at the mark, and gives the number after it. Without a mark, `*number` stays. */
static bool cut_number(char *text, char mark, size_t highest, size_t *number) {
    char *place = strrchr(text, mark);
    if (!place || strchr(place, ']'))
        return true;
    *place++ = '\0';
    return place[strspn(place, "0123456789")] == '\0' &&
           tw_parse_size(place, 0, highest, number) == TWITE_OK;
}

static bool split(const char *text, int default_port, tw_address *address, size_t *port) {
    char *host = address->host;
    size_t more_groups = 0;
    *port = (size_t)default_port;
    if (snprintf(host, TW_HOST_BYTES, "%s", text) >= TW_HOST_BYTES ||
        !cut_number(host, ':', UINT16_MAX, port) || *port > UINT16_MAX ||
        !cut_number(host, '+', TW_MOST_GROUPS - 1, &more_groups))
        return false;
    address->groups = 1 + more_groups;
    size_t length = strlen(host);
    if (length <= 2 || host[0] != '[' || host[length - 1] != ']')
        return length > 0 && !strchr(host, ':');
    memmove(host, host + 1, length - 2);
    host[length - 2] = '\0';
    return true;
}

twite_status tw_address_resolve(const char *name, const char *text, int default_port,
                                tw_address *address) {
    *address = (tw_address){.groups = 1};
    size_t port = 0;
    if (!split(text, default_port, address, &port))
        return TW_FAIL(TWITE_ERROR_ARGUMENT,
                       "%s: is not an address and a port, such as 127.0.0.1:5000 or [::1]:5000",
                       name);
    struct addrinfo *found = NULL;
    int error =
        getaddrinfo(address->host, NULL, &(struct addrinfo){.ai_socktype = SOCK_DGRAM}, &found);
    if (error != 0 || !found)
        return TW_FAIL(TWITE_ERROR_IO, "%s: cannot find %s: %s", name, address->host,
                       gai_strerror(error));
    /* Instruments seldom speak IPv6, so a name that has both means IPv4. */
    const struct addrinfo *chosen = found;
    for (const struct addrinfo *each = found; each && chosen->ai_family != AF_INET;
         each = each->ai_next)
        chosen = each->ai_family == AF_INET ? each : chosen;
    address->bytes = chosen->ai_addrlen;
    memcpy(&address->v6, chosen->ai_addr, chosen->ai_addrlen);
    freeaddrinfo(found);
    *(address->any.sa_family == AF_INET ? &address->v4.sin_port : &address->v6.sin6_port) =
        htons((uint16_t)port);
    if (address->groups > 1 && !tw_address_is_multicast(address))
        return TW_FAIL(TWITE_ERROR_ARGUMENT, "%s: only a multicast address takes +N", name);
    return TWITE_OK;
}

bool tw_address_is_multicast(const tw_address *address) {
    return address->any.sa_family == AF_INET ? IN_MULTICAST(ntohl(address->v4.sin_addr.s_addr))
                                             : IN6_IS_ADDR_MULTICAST(&address->v6.sin6_addr);
}

bool tw_address_is_loopback(const tw_address *address) {
    return address->any.sa_family == AF_INET
               ? ntohl(address->v4.sin_addr.s_addr) >> IN_CLASSA_NSHIFT == IN_LOOPBACKNET
               : IN6_IS_ADDR_LOOPBACK(&address->v6.sin6_addr);
}

tw_address tw_address_group(const tw_address *address, size_t index) {
    tw_address group = *address;
    uint32_t *last = group.any.sa_family == AF_INET ? &group.v4.sin_addr.s_addr
                                                    : &group.v6.sin6_addr.s6_addr32[3];
    *last = htonl(ntohl(*last) + (uint32_t)index);
    return group;
}

twite_status tw_interface_index(const char *interface, unsigned *index) {
    *index = interface ? if_nametoindex(interface) : 0;
    if (*index > 0 || !interface)
        return TWITE_OK;
    return TW_FAIL(TWITE_ERROR_ARGUMENT, "`interface`: there is no '%.80s'; 'ip link' lists them",
                   interface);
}

twite_status tw_socket_failure(const char *name, const char *action) {
    char cause[128];
    return TW_FAIL(TWITE_ERROR_IO, "%s: cannot %s: %s", name, action,
                   strerror_r(errno, cause, sizeof cause));
}
