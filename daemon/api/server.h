/* Serves the API over HTTP, on threads of its own. */
#ifndef WARPTREND_API_SERVER_H
#define WARPTREND_API_SERVER_H

#include "api/api.h"

typedef struct Server Server;

typedef struct {
    const char *address; /* HOST:PORT; port 0 takes a free one */
    const Tokens *tokens;
    const char *data_directory;
    const Json *config;
    const char *unconfined; /* as in Policy */
} ServerSettings;

Server *server_start(Api *api, const ServerSettings *settings, GError **error);
void server_stop(Server *server);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Server, server_stop)

/* After a reload: one that gives the daemon a public name closes its source at once. */
void server_note_config(Server *server, const Json *config);

const char *server_url(const Server *server);

#endif
