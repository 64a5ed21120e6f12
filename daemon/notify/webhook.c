/* The message as JSON, signed in the manner of Standard Webhooks. */
#include "notify/channel_type.h"

#define ENCODED_KEY_PREFIX "whsec_"

/* Standard Webhooks libraries decode any secret as base64, so only this form suits them as it is.
 */
#define SECRET_RECIPE "`echo " ENCODED_KEY_PREFIX "$(openssl rand -base64 32)`"

enum { MIN_KEY_SIZE = 16, SHA256_SIZE = 32 };

static GBytes *signing_key(const char *secret)
{
    if (!g_str_has_prefix(secret, ENCODED_KEY_PREFIX)) {
        return g_bytes_new(secret, strlen(secret));
    }
    gsize size = 0;
    guchar *key = g_base64_decode(secret + strlen(ENCODED_KEY_PREFIX), &size);
    return g_bytes_new_take(key, size);
}

static char *find_mistake(const Json *settings, GError **error)
{
    static const char encoded_key[] = "^" ENCODED_KEY_PREFIX "(?=(.{4})+$)[A-Za-z0-9+/]+={0,2}$";
    const char *secret = json_text(settings, "secret");
    g_autoptr(GBytes) key = signing_key(secret);
    if (g_str_has_prefix(secret, ENCODED_KEY_PREFIX) &&
        !g_regex_match_simple(encoded_key, secret, 0, 0)) {
        fail(error, ERROR_INPUT, "what follows " ENCODED_KEY_PREFIX " must be padded base64");
    } else if (g_bytes_get_size(key) < MIN_KEY_SIZE) {
        fail(error, ERROR_INPUT, "it needs %d bytes or more; " SECRET_RECIPE " makes one",
             MIN_KEY_SIZE);
    } else {
        return NULL;
    }
    return g_strdup("secret");
}

static char *sign(const char *secret, const char *content)
{
    g_autoptr(GBytes) key = signing_key(secret);
    g_autoptr(GHmac) hmac =
        g_hmac_new(G_CHECKSUM_SHA256, g_bytes_get_data(key, NULL), g_bytes_get_size(key));
    g_hmac_update(hmac, (const guchar *)content, -1);
    guint8 digest[SHA256_SIZE];
    gsize size = sizeof digest;
    g_hmac_get_digest(hmac, digest, &size);
    return g_base64_encode(digest, size);
}

static bool may_reject_signature(long status)
{
    enum { BAD_REQUEST = 400, UNAUTHORIZED = 401, FORBIDDEN = 403 };
    return status == BAD_REQUEST || status == UNAUTHORIZED || status == FORBIDDEN;
}

static SendOutcome send_webhook(Transfer *transfer, const Json *settings, Json *message,
                                Json *reached)
{
    (void)reached;
    const char *secret = json_text(settings, "secret");
    const char *id = json_text(message, "uuid");
    const int64_t now = g_get_real_time() / G_USEC_PER_SEC;
    const char *body = json_print(message);
    g_autofree char *content = g_strdup_printf("%s.%" PRId64 ".%s", id, now, body);
    g_autofree char *signature = sign(secret, content);
    transfer_add_header(transfer, "Webhook-Id: %s", id);
    transfer_add_header(transfer, "Webhook-Timestamp: %" PRId64, now);
    transfer_add_header(transfer, "Webhook-Signature: v1,%s", signature);
    SendOutcome outcome = transfer_post(transfer, body);
    if (may_reject_signature(transfer->code) && !g_str_has_prefix(secret, ENCODED_KEY_PREFIX)) {
        outcome_explain(&outcome,
                        "; a Standard Webhooks library needs a secret from " SECRET_RECIPE);
    }
    return outcome;
}

const ChannelType webhook_channel = {
    .name = "webhook",
    .protocols = "http,https",
    .required = SETTINGS("url", "secret"),
    .optional = SETTINGS("ca_file"),
    .find_mistake = find_mistake,
    .send = send_webhook,
};
