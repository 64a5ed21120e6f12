/* Serves the API over HTTP, on threads of its own. */
#ifndef WARPTREND_API_SERVER_H
#define WARPTREND_API_SERVER_H

#include "api/api.h"

typedef struct Server Server;

/* `address` is HOST:PORT; port 0 takes a free one. */
Server *server_start(Api *api, const char *address, const Tokens *tokens,
                     const char *data_directory, GError **error);
void server_stop(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_stop)

const char *server_url(const Server *server);

#endif
