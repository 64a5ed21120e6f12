/* Mail over SMTP, as plain text and as HTML. */
#include "notify/channel_type.h"
#include "notify/smtp.h"

enum {
    MAX_ADDRESS = 254,
    MAX_PLAIN_SUBJECT = 69, /* with "Subject: ", a line of 78 */
    MAX_WORD_BYTES = 39,    /* encoded, and with "Subject: ", a line within RFC 2047's 76 */
};

static bool check_address(const char *address, GError **error)
{
    static const char pattern[] = "^[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]+@[A-Za-z0-9.-]+\\z";
    return (strlen(address) <= MAX_ADDRESS && g_regex_match_simple(pattern, address, 0, 0)) ||
           fail(error, ERROR_INPUT, "\"%s\" is not one bare address, like team@example.com",
                address);
}

static bool is_unencrypted(const Json *settings)
{
    return g_ascii_strcasecmp(json_text_or(settings, "tls", ""), "none") == 0;
}

static bool check_tls(const Json *settings, GError **error)
{
    if (!is_unencrypted(settings)) {
        return g_ascii_strcasecmp(json_text_or(settings, "tls", "required"), "required") == 0 ||
               fail(error, ERROR_INPUT, "it must be required or none");
    }
    if (strcmp(g_uri_peek_scheme(json_text(settings, "url")), "smtps") == 0) {
        return fail(error, ERROR_INPUT, "smtps:// always uses TLS");
    }
    return !json_get(settings, "password") ||
           fail(error, ERROR_INPUT, "a password is never sent without TLS");
}

static char *find_mistake(const Json *settings, GError **error)
{
    if (strchr(json_text(settings, "url"), '@')) {
        fail(error, ERROR_INPUT, "the login belongs in user and password, not in the URL");
        return g_strdup("url");
    }
    if (!json_get(settings, "user") != !json_get(settings, "password")) {
        fail(error, ERROR_INPUT, "user and password go together");
        return g_strdup(json_get(settings, "user") ? "user" : "password");
    }
    if (!check_address(json_text(settings, "from"), error)) {
        return g_strdup("from");
    }
    JSON_EACH (address, json_get(settings, "to")) {
        if (!check_address(json_object_get_string(address), error)) {
            return g_strdup_printf("to[%zu]", address_index);
        }
    }
    return check_tls(settings, error) ? NULL : g_strdup("tls");
}

/* RFC 2047's encoded words, each of whole characters and on a line of its own. */
static char *encode_subject(const char *title)
{
    if (g_str_is_ascii(title) && strlen(title) <= MAX_PLAIN_SUBJECT && !strstr(title, "=?")) {
        return g_strdup(title);
    }
    GString *words = g_string_new(NULL);
    for (const char *start = title, *end = title; *start; start = end) {
        while (*end && g_utf8_next_char(end) - start <= MAX_WORD_BYTES) {
            end = g_utf8_next_char(end);
        }
        g_autofree char *word = g_base64_encode((const guchar *)start, (gsize)(end - start));
        g_string_append_printf(words, "%s=?UTF-8?B?%s?=", words->len ? "\r\n " : "", word);
    }
    return g_string_free(words, false);
}

static void add_headers(Transfer *transfer, const Json *settings, const Json *message)
{
    const char *from = json_text(settings, "from");
    g_autoptr(GString) to = g_string_new(NULL);
    JSON_EACH (address, json_get(settings, "to")) {
        g_string_append_printf(to, "%s%s", to->len ? ",\r\n " : "",
                               json_object_get_string(address));
    }
    g_autofree char *subject = encode_subject(json_text(message, "title"));
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(json_text(message, "time"), NULL);
    g_autofree char *date = g_date_time_format(time, "%a, %d %b %Y %H:%M:%S %z");
    transfer_add_header(transfer, "From: warptrend <%s>", from);
    transfer_add_header(transfer, "To: %s", to->str);
    transfer_add_header(transfer, "Subject: %s", subject);
    transfer_add_header(transfer, "Date: %s", date);
    transfer_add_header(transfer, "Message-ID: <%s%s>", json_text(message, "uuid"),
                        strchr(from, '@'));
    transfer_add_header(transfer, "Auto-Submitted: auto-generated");
    transfer_add_header(transfer, "Content-Type: multipart/alternative");
}

static GString *plain_body(const Json *message)
{
    GString *body = g_string_new(json_text(message, "title"));
    JSON_EACH (line, json_get(message, "lines")) {
        g_string_append_printf(body, "\n\n%s", json_object_get_string(line));
    }
    if (json_text(message, "command")) {
        g_string_append_printf(body, "\n\n    %s", json_text(message, "command"));
    }
    JSON_EACH (link, json_get(message, "links")) {
        if (json_text(link, "url")) {
            g_string_append_printf(body, "\n\n%s: %s", json_text(link, "label"),
                                   json_text(link, "url"));
        }
    }
    return g_string_append_c(body, '\n');
}

static void add_html(GString *body, const char *before, const char *text, const char *after)
{
    g_autofree char *escaped = g_markup_escape_text(text, -1);
    g_string_append_printf(body, "%s%s%s", before, escaped, after);
}

static GString *html_body(const Json *message)
{
    GString *body = g_string_new("<!DOCTYPE html>\n");
    add_html(body, "<h3>", json_text(message, "title"), "</h3>\n");
    JSON_EACH (line, json_get(message, "lines")) {
        add_html(body, "<p style=\"white-space: pre-line\">", json_object_get_string(line),
                 "</p>\n");
    }
    if (json_text(message, "command")) {
        add_html(body, "<pre>", json_text(message, "command"), "</pre>\n");
    }
    JSON_EACH (link, json_get(message, "links")) {
        if (json_text(link, "url")) {
            add_html(body, "<p><a href=\"", json_text(link, "url"), "\">");
            add_html(body, "", json_text(link, "label"), "</a></p>\n");
        }
    }
    return body;
}

/* Frees `body`. */
static void add_part(Transfer *transfer, curl_mime *mime, const char *type, GString *body)
{
    g_string_replace(body, "\r\n", "\n", 0);
    g_auto(GStrv) lines = g_strsplit(body->str, "\n", -1);
    g_autofree char *text = g_strjoinv("\r\n", lines);
    g_string_free(body, true);
    curl_mimepart *part = curl_mime_addpart(mime);
    transfer_check(transfer, curl_mime_data(part, text, CURL_ZERO_TERMINATED));
    transfer_check(transfer, curl_mime_type(part, type));
    transfer_check(transfer, curl_mime_encoder(part, "quoted-printable"));
}

static SendOutcome send_email(Transfer *transfer, const Json *settings, Json *message,
                              Json *reached)
{
    curl_mime *mime = curl_mime_init(transfer->curl);
    add_part(transfer, mime, "text/plain; charset=utf-8", plain_body(message));
    add_part(transfer, mime, "text/html; charset=utf-8", html_body(message));
    add_headers(transfer, settings, message);

    const long tls = is_unencrypted(settings) ? CURLUSESSL_NONE : CURLUSESSL_ALL;
    TRANSFER_SET(transfer, CURLOPT_USE_SSL, tls);
    TRANSFER_SET(transfer, CURLOPT_USERNAME, json_text(settings, "user"));
    TRANSFER_SET(transfer, CURLOPT_PASSWORD, json_text(settings, "password"));
    TRANSFER_SET(transfer, CURLOPT_MAIL_FROM, json_text(settings, "from"));
    TRANSFER_SET(transfer, CURLOPT_MIMEPOST, mime);
    const SendOutcome outcome = smtp_send(transfer, json_get(settings, "to"), reached);
    curl_mime_free(mime);
    return outcome;
}

const ChannelType email_channel = {
    .name = "email",
    .protocols = "smtp,smtps",
    .required = SETTINGS("url", "from", "to"),
    .optional = SETTINGS("user", "password", "tls", "ca_file"),
    .find_mistake = find_mistake,
    .send = send_email,
};
