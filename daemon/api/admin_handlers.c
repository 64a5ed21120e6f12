/* Routes for tokens and backups. */
#include "api/handlers.h"

#include "base/fields.h"
#include "data/backup.h"
#include "store/site.h"

#include <microhttpd.h>

Json *get_own_token(Call *call, GError **error)
{
    const ApiRequest *request = call->request;
    if (request->role == ROLE_NONE) {
        return fail_null(error, ERROR_UNAUTHORIZED, "this daemon has no such token");
    }
    g_autofree char *name = token_name_in_store(call->store, request->authorization);
    g_autofree char *file = g_strconcat(role_names[request->role], ".token", NULL);
    Json *token = json_object_new_object();
    json_set_text(token, "name", name ? name : file);
    json_set_text(token, "role", role_names[request->role]);
    return token;
}

Json *list_tokens(Call *call, GError **error)
{
    return call_short_list(call, store_list_tokens(call->store, NULL, error), error);
}

Json *post_token(Call *call, GError **error)
{
    static const Field fields[] = {
        {.name = "name", .type = FIELD_NAME, .is_required = true},
        {.name = "role",
         .type = FIELD_CHOICE,
         .choices = "read submit run admin",
         .is_required = true},
        {0},
    };
    const char *name = json_text(call->body, "name");
    if (!fields_check_all(call->body, fields, error)) {
        return NULL;
    }
    if (!g_regex_match_simple("^\\w[\\w.@-]{0,99}\\z", name, 0, 0)) {
        return fail_null(error, ERROR_INPUT,
                         "a token's name is up to 100 letters, digits and . _ @ -");
    }
    g_autofree char *secret = token_new(error);
    g_autofree char *hash = secret ? token_hash(secret) : NULL;
    g_autoptr(Json) added =
        hash && store_add_token(call->store, name, hash, json_text(call->body, "role"), error)
            ? store_list_tokens(call->store, hash, error)
            : NULL;
    Json *token = json_object_get(json_at(added, 0));
    if (token) {
        json_set_text(token, "token", secret);
    }
    call->response.status = MHD_HTTP_CREATED;
    return token;
}

Json *revoke_token(Call *call, GError **error)
{
    return store_remove_token(call->store, call->name, error);
}

Json *post_backup(Call *call, GError **error)
{
    static const Field fields[] = {{.name = "file", .type = FIELD_NAME, .is_required = true}, {0}};
    return fields_check_all(call->body, fields, error) &&
                   backup_write(call->store, call->queue->data_directory,
                                json_text(call->body, "file"), error)
               ? json_object_get(call->body)
               : NULL;
}
