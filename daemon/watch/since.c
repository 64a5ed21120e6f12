#include "watch/since.h"

#include "base/date_text.h"

/* "90d", "2 weeks", "6 months ago" or, as git also takes it, "1.year.ago". */
static bool read_age(const char *text, int64_t *time)
{
    g_auto(GStrv) parts =
        g_regex_split_simple("^(\\d{1,4})[ .]*(d|days?|w|weeks?|months?|y|years?)(?:[ .]+ago)?\\z",
                             text, G_REGEX_CASELESS, 0);
    if (g_strv_length(parts) < 3) {
        return false;
    }
    const int count = -(int)g_ascii_strtoll(parts[1], NULL, 10);
    const char unit = g_ascii_tolower(*parts[2]);
    const int days = (unit == 'd') * count + (unit == 'w') * 7 * count;
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autoptr(GDateTime) then =
        g_date_time_add_full(now, (unit == 'y') * count, (unit == 'm') * count, days, 0, 0, 0);
    *time = then ? g_date_time_to_unix(then) * G_USEC_PER_SEC : 0;
    return true;
}

/* The commit of a name that may have steps back after it, or "". The mirror has only the watched
 * branch, under no name of the user's. */
static char *find_named(const Mirror *mirror, const char *tip, const char *since, GError **error)
{
    const size_t length = strcspn(since, "~^");
    g_autofree char *name = g_strndup(since, length);
    const char *bare = g_str_has_prefix(name, "origin/") ? name + strlen("origin/") : name;
    const bool is_tip = strcmp(bare, "HEAD") == 0 || strcmp(bare, mirror->branch) == 0;
    if (!is_tip && (!*bare || strpbrk(bare, "*?[: "))) {
        return g_strdup("");
    }
    g_autofree char *named = is_tip ? g_strdup(tip) : mirror_find_remote_name(mirror, bare, error);
    if (!named) {
        return NULL;
    }
    g_autofree char *revision = g_strconcat(*named ? named : name, since + length, NULL);
    g_autofree char *commit = mirror_find_commit(mirror, revision, error);
    if (commit && !*commit && is_tip) {
        return fail_null(error, ERROR_INPUT, "%s is before the first commit of %s", since,
                         mirror->branch);
    }
    if (commit && !*commit && *named) {
        return fail_null(error, ERROR_INPUT, "%s is not in the history of %s", since,
                         mirror->branch);
    }
    return g_steal_pointer(&commit);
}

static char *find_dated(const Mirror *mirror, const char *tip, const char *since, GError **error)
{
    int64_t time = 0;
    g_autoptr(GError) refusal = NULL;
    if (!read_age(since, &time) && !date_parse(since, &time, &refusal)) {
        return fail_null(error, ERROR_INPUT,
                         "--since takes a commit or tag of %s, an age such as \"6 months\", or a "
                         "date: %s",
                         mirror->branch, refusal->message);
    }
    g_autofree char *commit = mirror_find_first_since(mirror, tip, time, error);
    return commit && !*commit
               ? fail_null(error, ERROR_INPUT, "%s has no commit since %s", mirror->branch, since)
               : g_steal_pointer(&commit);
}

char *since_resolve(const Mirror *mirror, const char *tip, const char *since, GError **error)
{
    g_autofree char *first = find_named(mirror, tip, since, error);
    if (!first || !*first) {
        return first ? find_dated(mirror, tip, since, error) : NULL;
    }
    bool is_ancestor = false;
    if (!mirror_is_ancestor(mirror, first, tip, &is_ancestor, error)) {
        return NULL;
    }
    return is_ancestor ? g_steal_pointer(&first)
                       : fail_null(error, ERROR_INPUT, "%s is not in the history of %s", since,
                                   mirror->branch);
}
