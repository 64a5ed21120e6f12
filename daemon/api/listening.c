#include "api/listening.h"

#include <errno.h>
#include <netdb.h>
#include <unistd.h>

enum { DEFAULT_PORT = 8470, BACKLOG = 512 };

static int listen_on(const struct addrinfo *address)
{
    const int on = 1;
    const int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0 &&
        (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) != 0 ||
         bind(fd, address->ai_addr, address->ai_addrlen) != 0 || listen(fd, BACKLOG) != 0)) {
        const int cause = errno;
        close(fd);
        errno = cause;
        return -1;
    }
    return fd;
}

static char *url_of(int fd, const char *scheme, const char *host)
{
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    char port[NI_MAXSERV] = "0";
    if (getsockname(fd, (struct sockaddr *)&address, &length) == 0) {
        getnameinfo((struct sockaddr *)&address, length, NULL, 0, port, sizeof port,
                    NI_NUMERICSERV);
    }
    return g_strdup_printf(strchr(host, ':') ? "%s://[%s]:%s/" : "%s://%s:%s/", scheme, host, port);
}

static bool is_loopback(const struct addrinfo *found)
{
    g_autoptr(GSocketAddress) address =
        g_socket_address_new_from_native(found->ai_addr, found->ai_addrlen);
    return address && g_inet_address_get_is_loopback(
                          g_inet_socket_address_get_address(G_INET_SOCKET_ADDRESS(address)));
}

bool listening_open(const char *address, const char *scheme, Listening *listening, GError **error)
{
    g_autoptr(GSocketConnectable) parsed = g_network_address_parse(address, DEFAULT_PORT, NULL);
    const char *host = parsed ? g_network_address_get_hostname(G_NETWORK_ADDRESS(parsed)) : "";
    /* A lone number would be read as an IPv4 address. */
    if (host[strspn(host, "0123456789")] == '\0') {
        return fail(error, ERROR_INPUT, "the address to listen on is HOST:PORT, not \"%s\"",
                    address);
    }
    g_autofree char *port =
        g_strdup_printf("%u", g_network_address_get_port(G_NETWORK_ADDRESS(parsed)));
    struct addrinfo *found = NULL;
    const int status =
        getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (status != 0) {
        return fail(error, ERROR_INPUT, "cannot listen on %s: %s", address, gai_strerror(status));
    }
    const int fd = listen_on(found);
    if (fd < 0) {
        fail(error, ERROR_FAILED, "cannot listen on %s: %s; --listen takes another address",
             address, g_strerror(errno));
    } else {
        *listening = (Listening){fd, g_strdup(host), url_of(fd, scheme, host), is_loopback(found)};
    }
    freeaddrinfo(found);
    return fd >= 0;
}
