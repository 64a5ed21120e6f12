/* The command line's way to the API: its handlers in this process, or a daemon's over HTTP. */
#ifndef WARPTREND_CLI_CLIENT_H
#define WARPTREND_CLI_CLIENT_H

#include "base/base.h"

typedef struct Client Client;

/* Without a `server`, jobs run in this process. */
Client *client_new(const char *data_directory, const char *server, GError **error);
void client_free(Client *client);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Client, client_free)

bool client_is_remote(const Client *client);

/* Without a server, whoever can write the database may. With one, the token decides. */
void client_act_as_admin(Client *client);

/* Paths are under /api/v1/, with what users typed escaped by client_escape. A problem document
 * becomes an error. */
Json *client_get(Client *client, GError **error, const char *format, ...) G_GNUC_PRINTF(3, 4);
Json *client_post(Client *client, Json *body, GError **error, const char *format, ...)
    G_GNUC_PRINTF(4, 5);
char *client_escape(const char *text);

/* A path with the object's texts as its query. */
char *client_path(const char *path, const Json *query);

/* Where no daemon does it, runs the detector on what is new. */
bool client_catch_up(Client *client, GError **error);

/* The items of every page of a list. */
Json *client_list(Client *client, const char *path, GError **error);

/* Posts a file. */
Json *client_upload(Client *client, const char *path, const char *file, GError **error);

/* Writes an answer of any size to a file, or with NULL to stdout. */
bool client_save(Client *client, const char *path, const char *file, GError **error);

#endif
