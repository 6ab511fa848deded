/* Datagrams from a UDP port, unicast or multicast. */
#ifndef TW_IO_CAPTURE_UDP_H
#define TW_IO_CAPTURE_UDP_H

#include "io/capture/capture.h"

/* What is asked of the kernel for a socket's buffer. */
enum { TW_WANTED_SOCKET_BYTES = 64 << 20 };

/* `name` is for messages, and must outlive the transport. `interface` may be NULL. `*granted` is
 * the socket's buffer, in the terms of net.core.rmem_max. */
twite_status tw_udp_open(const char *name, const char *address, const char *interface,
                         tw_transport *transport, size_t *granted);

#endif
