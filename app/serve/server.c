#include "app/serve/server.h"

#include <arpa/inet.h>
#include <civetweb.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>
#include <unistd.h>

#include "core/error.h"
#include "core/integer.h"

static const unsigned char page_start[] = {
#include "page.html.inc"
};
static const unsigned char page_script[] = {
#include "page.js.inc"
};

/* The page loads nothing from elsewhere, and no other page may frame it or read from the server. */
static const char fixed_headers[] =
    "Cache-Control: no-store\r\n"
    "Connection: close\r\n"
    "X-Content-Type-Options: nosniff\r\n"
    "Cross-Origin-Resource-Policy: same-origin\r\n"
    "Content-Security-Policy: default-src 'none'; script-src 'unsafe-inline'; style-src "
    "'unsafe-inline'; connect-src 'self'; img-src data:; frame-ancestors 'none'\r\n";

static const char plain_text[] = "text/plain; charset=utf-8";

typedef struct piece {
    const void *bytes;
    size_t count;
} piece;

static int reply_in_pieces(struct mg_connection *connection, int code, const char *type,
                           const piece *pieces, size_t count) {
    size_t bytes = 0;
    for (size_t i = 0; i < count; i++)
        bytes += pieces[i].count;
    mg_printf(connection, "HTTP/1.1 %d %s\r\nContent-Type: %s\r\nContent-Length: %zu\r\n%s\r\n",
              code, mg_get_response_code_text(connection, code), type, bytes, fixed_headers);
    bool has_body = strcmp(mg_get_request_info(connection)->request_method, "HEAD") != 0;
    for (size_t i = 0; i < count && has_body; i++)
        mg_write(connection, pieces[i].bytes, pieces[i].count);
    return code;
}

static int reply(struct mg_connection *connection, int code, const char *type, const char *text) {
    return reply_in_pieces(connection, code, type, &(piece){text, strlen(text)}, 1);
}

/* The lock is held for the copy, and never while a browser is being waited for. */
static int reply_with_copy(struct mg_connection *connection, tw_server *self, const char *type,
                           char *const *text) {
    pthread_mutex_lock(&self->display->lock);
    char *copy = *text ? strdup(*text) : NULL;
    pthread_mutex_unlock(&self->display->lock);
    int code = copy ? reply(connection, 200, type, copy)
                    : reply(connection, 503, plain_text, "out of memory\n");
    free(copy);
    return code;
}

static size_t number_in(const char *query, const char *name, size_t otherwise) {
    char text[24];
    return query && mg_get_var(query, strlen(query), name, text, sizeof text) > 0
               ? strtoul(text, NULL, 10)
               : otherwise;
}

static int reply_with_view(struct mg_connection *connection, tw_server *self, const char *query) {
    tw_display_request request = {number_in(query, "first", 0), number_in(query, "count", SIZE_MAX),
                                  number_in(query, "columns", 1024), number_in(query, "after", 0)};
    size_t bytes = 0;
    pthread_mutex_lock(&self->display->lock);
    char *view = tw_display_extract(self->display, request, &bytes);
    pthread_mutex_unlock(&self->display->lock);
    int code = reply_in_pieces(connection, 200, "application/octet-stream", &(piece){view, bytes},
                               view ? 1 : 0);
    free(view);
    return code;
}

static int reply_with_bandpass(struct mg_connection *connection, tw_server *self) {
    double decibels[TW_BANDPASS_POINTS];
    pthread_mutex_lock(&self->display->lock);
    size_t count = tw_display_bandpass(self->display, decibels);
    pthread_mutex_unlock(&self->display->lock);
    return reply_in_pieces(connection, 200, "application/octet-stream",
                           &(piece){(const char *)decibels, count * sizeof(double)}, count ? 1 : 0);
}

/* Another site can point a name of its own at this computer, and so read the page through a
 * visitor's browser. It cannot do that with an address, or with one of this computer's names. */
static bool is_own_host(const tw_server *self, const char *header) {
    char host[TW_HOST_BYTES];
    if (!header || snprintf(host, sizeof host, "%s", header) >= (int)sizeof host)
        return false;
    bool is_v6 = host[0] == '[';
    host[strcspn(host, is_v6 ? "]" : ":")] = '\0';
    if (inet_pton(is_v6 ? AF_INET6 : AF_INET, host + is_v6, &(struct in6_addr){0}) == 1 ||
        strcasecmp(host, "localhost") == 0 || strcasecmp(host, self->address.host) == 0)
        return true;
    char own[TW_HOST_BYTES] = "";
    gethostname(own, sizeof own - 1);
    size_t length = strlen(own);
    return length > 0 && !tw_address_is_loopback(&self->address) &&
           strncasecmp(host, own, length) == 0 &&
           (!host[length] || strcasecmp(host + length, ".local") == 0);
}

/* Browsers say which site a POST comes from. */
static bool is_from_own_page(const struct mg_connection *connection) {
    const char *origin = mg_get_header(connection, "Origin");
    const char *host = origin ? strstr(origin, "://") : NULL;
    return !origin || (host && strcasecmp(host + 3, mg_get_header(connection, "Host")) == 0);
}

/* It answers every request, so that CivetWeb's own handling of files is never reached. */
static int answer(struct mg_connection *connection) {
    const struct mg_request_info *request = mg_get_request_info(connection);
    tw_server *self = request->user_data;
    const char *path = request->local_uri ? request->local_uri : "";
    const char *method = request->request_method;
    if (!is_own_host(self, mg_get_header(connection, "Host")))
        return reply(connection, 403, plain_text,
                     "Open this page by its address, or by the name that --serve was given.\n");
    if (strcmp(method, "POST") == 0 && strcmp(path, "/reset") == 0) {
        if (!is_from_own_page(connection))
            return reply(connection, 403, plain_text, "Only the page itself may do that.\n");
        self->display->must_reset = true;
        return reply(connection, 200, plain_text, "");
    }
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return reply(connection, 405, plain_text, "Nothing here can be changed.\n");
    if (strcmp(path, "/status") == 0)
        return reply_with_copy(connection, self, "application/json", &self->status);
    if (strcmp(path, "/metrics") == 0)
        return reply_with_copy(connection, self, "text/plain; version=0.0.4", &self->metrics);
    if (strcmp(path, "/view") == 0)
        return reply_with_view(connection, self, request->query_string);
    if (strcmp(path, "/bandpass") == 0)
        return reply_with_bandpass(connection, self);
    if (strcmp(path, "/") != 0)
        return reply(connection, 404, plain_text, "There is /, /status and /metrics.\n");
    const piece page[] = {{page_start, sizeof page_start},
                          {"<script>\n", strlen("<script>\n")},
                          {page_script, sizeof page_script},
                          {"</script>\n", strlen("</script>\n")}};
    return reply_in_pieces(connection, 200, "text/html; charset=utf-8", page, TW_COUNT(page));
}

/* On Linux this is for the calling thread alone. Viewers then get only the time that is left. */
static void *give_way(const struct mg_context *context, int kind) {
    (void)context;
    (void)kind;
    setpriority(PRIO_PROCESS, 0, 19);
    return NULL;
}

static int keep_quiet(const struct mg_connection *connection, const char *message) {
    (void)connection;
    (void)message;
    return 1;
}

/* CivetWeb does not say why it cannot listen. */
static twite_status refuse_port(const tw_server *self, const char *name) {
    int probe = socket(self->address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return tw_socket_failure(name, "make a socket");
    setsockopt(probe, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(probe, &self->address.any, self->address.bytes) != 0)
        tw_socket_failure(name, "listen");
    else
        tw_set_message("%s: cannot start the server", name);
    close(probe);
    return TWITE_ERROR_IO;
}

twite_status tw_server_start(tw_server *self, const char *place) {
    char name[TW_HOST_BYTES];
    char full[2 * TW_HOST_BYTES];
    snprintf(name, sizeof name, "--serve %s", place);
    snprintf(full, sizeof full, "%s%s", strchr(place, ':') ? "" : "127.0.0.1:", place);
    tw_address *address = &self->address;
    TW_TRY(tw_address_resolve(name, full, -1, address));
    bool is_v4 = address->any.sa_family == AF_INET;
    char numbers[INET6_ADDRSTRLEN];
    inet_ntop(address->any.sa_family,
              is_v4 ? (void *)&address->v4.sin_addr : (void *)&address->v6.sin6_addr, numbers,
              sizeof numbers);
    snprintf(full, sizeof full, is_v4 ? "%s:%d" : "[%s]:%d", numbers,
             ntohs(is_v4 ? address->v4.sin_port : address->v6.sin6_port));
    /* A stuck browser keeps a thread for no longer than the timeout. */
    const char *options[] = {
        "listening_ports", full, "num_threads", "24", "request_timeout_ms", "3000",
        "tcp_nodelay",     "1",  NULL};
    struct mg_callbacks callbacks = {
        .begin_request = answer, .log_message = keep_quiet, .init_thread = give_way};
    /* Signals are for the run's own thread. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    struct mg_context *context = mg_start(&callbacks, self, options);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    struct mg_server_port port;
    if (!context || mg_get_server_ports(context, 1, &port) != 1)
        return refuse_port(self, name);
    snprintf(self->url, sizeof self->url,
             strchr(address->host, ':') ? "http://[%s]:%d/" : "http://%s:%d/",
             strcmp(address->host, "0.0.0.0") == 0 ? "localhost" : address->host, port.port);
    return TWITE_OK;
}
