/* A commit's status. */
#include "forges/requests.h"

#include "base/wording.h"

/* GitHub's limit, less the ellipsis; and GitLab's. */
enum { MAX_DESCRIPTION = 139, MAX_URL_LENGTH = 255 };

/* GitHub also refuses characters of four bytes, such as emoji. */
static char *fit_description(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autoptr(GString) narrow = g_string_new(NULL);
    for (const char *c = valid; *c; c = g_utf8_next_char(c)) {
        const gunichar character = g_utf8_get_char(c);
        g_string_append_unichar(narrow, character > 0xFFFF ? '?' : character);
    }
    return first_line(narrow->str, MAX_DESCRIPTION);
}

bool forge_set_status(Forge *forge, const CommitStatus *status, GError **error)
{
    const ForgeType *type = forge->address.type;
    g_autoptr(Json) body = json_object_new_object();
    g_autofree char *description = fit_description(status->description);
    json_set_text(body, "state", type->states[status->state]);
    json_set_text(body, "context", status->context);
    json_set_text(body, "description", description);
    if (status->url && strlen(status->url) <= MAX_URL_LENGTH) {
        json_set_text(body, "target_url", status->url);
    }
    return type->post_status(forge, status, body, error);
}

bool forge_post_status(Forge *forge, const CommitStatus *status, Json *body, GError **error)
{
    g_autoptr(Json) answer = forge_write(forge, "POST", body, error, "statuses/%s", status->commit);
    return answer != NULL;
}
