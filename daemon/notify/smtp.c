#include "notify/smtp.h"

enum { MAX_REPLY = 160 };

typedef struct {
    const char *address;
    char reply[MAX_REPLY + 1]; /* to its RCPT; empty without one */
} Recipient;

typedef enum { STEP_GREETING, STEP_LOGIN, STEP_RECIPIENT, STEP_MAIL, STEP_QUIT } Step;

/* libcurl tells only whether some recipient was taken, so the conversation is followed. */
typedef struct {
    GArray *recipients; /* in the order in which they are named */
    guint named;
    Step step;
    char login_code[sizeof "535"]; /* the reply's text could repeat the password */
    char refusal[MAX_REPLY + 1];   /* of the connection or of the whole mail */
} Conversation;

static Recipient *recipient_at(const Conversation *conversation, guint index)
{
    return &g_array_index(conversation->recipients, Recipient, index);
}

static void note_command(Conversation *conversation, const char *line)
{
    if (strcmp(line, "QUIT") == 0) {
        conversation->step = STEP_QUIT;
        return;
    }
    *conversation->refusal = '\0'; /* libcurl has found a way round it, as HELO is for EHLO */
    if (g_str_has_prefix(line, "AUTH ")) {
        conversation->step = STEP_LOGIN;
    } else if (g_str_has_prefix(line, "RCPT TO:") &&
               conversation->named < conversation->recipients->len) {
        conversation->step = STEP_RECIPIENT;
        conversation->named++;
    } else if (g_str_has_prefix(line, "MAIL FROM:") || strcmp(line, "DATA") == 0) {
        conversation->step = STEP_MAIL;
    }
}

/* Of a reply of several lines, the first is kept. */
static void note_reply(Conversation *conversation, const char *line)
{
    const bool is_refusal = line[0] == '4' || line[0] == '5';
    switch (conversation->step) {
    case STEP_LOGIN:
        g_strlcpy(conversation->login_code, line, sizeof conversation->login_code);
        break;
    case STEP_RECIPIENT: {
        Recipient *recipient = recipient_at(conversation, conversation->named - 1);
        if (!*recipient->reply) {
            g_strlcpy(recipient->reply, line, sizeof recipient->reply);
        }
        break;
    }
    case STEP_GREETING:
    case STEP_MAIL:
        if (is_refusal && !*conversation->refusal) {
            g_strlcpy(conversation->refusal, line, sizeof conversation->refusal);
        }
        break;
    case STEP_QUIT:
        break;
    }
}

static int follow(CURL *curl, curl_infotype type, char *bytes, size_t size, void *conversation)
{
    (void)curl;
    if (type != CURLINFO_HEADER_OUT && type != CURLINFO_HEADER_IN) {
        return 0;
    }
    char line[MAX_REPLY + 1] = "";
    for (size_t i = 0; i < MIN(size, MAX_REPLY); i++) {
        line[i] = (char)(g_ascii_isprint(bytes[i]) ? bytes[i] : ' ');
    }
    g_strchomp(line);
    if (type == CURLINFO_HEADER_OUT) {
        note_command(conversation, line);
    } else {
        note_reply(conversation, line);
    }
    return 0;
}

/* None was offered, or by RFC 4954 it is unknown (504) or too weak (534). No password was wrong. */
static bool lacks_mechanism(const Transfer *transfer, const Conversation *conversation)
{
    const char *code = conversation->login_code;
    return transfer->result == CURLE_LOGIN_DENIED &&
           (!*code || strcmp(code, "504") == 0 || strcmp(code, "534") == 0);
}

/*
 * libcurl tries one mechanism, the strongest on offer: GSSAPI, which needs a ticket, or one that
 * servers offer without keeping the passwords that it needs. Inside TLS, the plain ones come first.
 */
static SendOutcome converse(Transfer *transfer, Conversation *conversation)
{
    TRANSFER_SET(transfer, CURLOPT_LOGIN_OPTIONS, "AUTH=PLAIN;AUTH=LOGIN");
    const SendOutcome exchange = transfer_perform(transfer);
    if (!lacks_mechanism(transfer, conversation)) {
        return exchange;
    }
    conversation->step = STEP_GREETING;
    transfer->result = CURLE_OK;
    TRANSFER_SET(transfer, CURLOPT_LOGIN_OPTIONS, "AUTH=CRAM-MD5;AUTH=DIGEST-MD5;AUTH=NTLM");
    return transfer_perform(transfer);
}

/*
 * Whether the mailbox does not exist or is closed, by RFC 3463's code. A server without those
 * codes says the same when it will not relay at all, unless it has taken the mail for another.
 */
static bool is_gone(const char *reply, bool has_reached_another)
{
    if (g_regex_match_simple("^5\\d\\d[ -]5\\.\\d+\\.\\d", reply, 0, 0)) {
        return g_regex_match_simple("^.{4}5\\.(1\\.([1236]|10)|2\\.1)\\b", reply, 0, 0);
    }
    return has_reached_another && g_regex_match_simple("^55[013]", reply, 0, 0);
}

static bool is_taken(const Recipient *recipient)
{
    return recipient->reply[0] == '2';
}

/* For a mail that was sent, or that the server took for nobody. */
static SendOutcome judge_recipients(const Conversation *conversation, Json *reached)
{
    for (guint i = 0; i < conversation->recipients->len; i++) {
        if (is_taken(recipient_at(conversation, i))) {
            json_append_text(reached, recipient_at(conversation, i)->address);
        }
    }
    SendOutcome outcome = {.status = SEND_DONE};
    for (guint i = 0; i < conversation->recipients->len; i++) {
        const Recipient *recipient = recipient_at(conversation, i);
        if (is_taken(recipient)) {
            continue;
        }
        const bool is_final =
            outcome.status != SEND_TRY_AGAIN && is_gone(recipient->reply, json_length(reached) > 0);
        outcome.status = is_final ? SEND_REFUSED : SEND_TRY_AGAIN;
        outcome_explain(&outcome, "%snot to %s: SMTP %s", *outcome.problem ? "; " : "",
                        recipient->address, recipient->reply);
    }
    return outcome;
}

static bool refused_everyone(const Conversation *conversation)
{
    for (guint i = 0; i < conversation->recipients->len; i++) {
        const Recipient *recipient = recipient_at(conversation, i);
        if (!*recipient->reply || is_taken(recipient)) {
            return false;
        }
    }
    return true;
}

/* Even a 5xx to the login, the sender or the text ends when someone corrects a setting. */
static SendOutcome judge_failure(const Transfer *transfer, const Conversation *conversation,
                                 const SendOutcome *exchange)
{
    SendOutcome outcome = {.status = SEND_TRY_AGAIN};
    if (transfer->result == CURLE_LOGIN_DENIED && *conversation->login_code) {
        outcome_explain(&outcome, "SMTP %s: the login was refused", conversation->login_code);
    } else if (transfer->result == CURLE_LOGIN_DENIED) {
        outcome_explain(&outcome, "the server offers no login by password: none of PLAIN, LOGIN, "
                                  "CRAM-MD5, DIGEST-MD5 and NTLM");
    } else if (*conversation->refusal) {
        outcome_explain(&outcome, "SMTP %s", conversation->refusal);
    } else {
        return *exchange;
    }
    return outcome;
}

SendOutcome smtp_send(Transfer *transfer, const Json *to, Json *reached)
{
    g_autoptr(GArray) recipients = g_array_new(false, false, sizeof(Recipient));
    struct curl_slist *envelope = NULL;
    JSON_EACH (address, to) {
        const Recipient recipient = {.address = json_object_get_string(address)};
        if (!json_lists_text(reached, recipient.address)) {
            g_array_append_val(recipients, recipient);
            transfer_append(transfer, &envelope, recipient.address);
        }
    }
    /* The one who was left has been taken out of the configuration. */
    if (recipients->len == 0) {
        return (SendOutcome){.status = SEND_DONE};
    }
    Conversation conversation = {.recipients = recipients};
    TRANSFER_SET(transfer, CURLOPT_MAIL_RCPT, envelope);
    /* One mailbox that has gone must not silence the alerts of the rest. */
    TRANSFER_SET(transfer, CURLOPT_MAIL_RCPT_ALLLOWFAILS, 1L);
    TRANSFER_SET(transfer, CURLOPT_DEBUGFUNCTION, follow);
    TRANSFER_SET(transfer, CURLOPT_DEBUGDATA, &conversation);
    TRANSFER_SET(transfer, CURLOPT_VERBOSE, 1L);
    const SendOutcome exchange = converse(transfer, &conversation);
    /* The handle outlives the conversation. */
    TRANSFER_SET(transfer, CURLOPT_VERBOSE, 0L);
    curl_slist_free_all(envelope);
    return exchange.status == SEND_DONE || refused_everyone(&conversation)
               ? judge_recipients(&conversation, reached)
               : judge_failure(transfer, &conversation, &exchange);
}
