#include "cli/side_argument.h"

#include "base/files.h"
#include "cli/requests.h"
#include "frontends/command/command_spec.h"
#include "source/git.h"
#include "source/suite.h"

typedef struct {
    char *subject;   /* a path or a benchmark's name */
    char *benchmark; /* if the subject was found by that name, among others that it may define */
    char *variant;
    char *ref;
    bool is_path;
} Parts;

static void parts_clear(Parts *parts)
{
    g_free(parts->subject);
    g_free(parts->benchmark);
    g_free(parts->variant);
    g_free(parts->ref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parts, parts_clear)

static bool is_runnable(const Invocation *invocation, const char *path)
{
    g_autofree char *manifest = g_build_filename(path, MANIFEST_NAME, NULL);
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) || g_file_test(manifest, G_FILE_TEST_EXISTS) ||
           (json_text(json_get(invocation->options, "program"), "run") &&
            g_file_test(path, G_FILE_TEST_IS_DIR));
}

/* PATH, PATH/VARIANT or PATH/BENCHMARK/VARIANT. */
static bool split_path(const Invocation *invocation, const char *text, Parts *parts)
{
    g_autofree char *path = g_strdup(text);
    for (int names = 0; !is_runnable(invocation, path); names++) {
        char *slash = strrchr(path, '/');
        if (names == 2 || !slash || g_file_test(path, G_FILE_TEST_EXISTS)) {
            return false;
        }
        *slash = '\0';
    }
    parts->variant = text[strlen(path)] ? g_strdup(text + strlen(path) + 1) : NULL;
    parts->subject = g_steal_pointer(&path);
    return true;
}

/* A path may hold an @, and a ref both @ and /, so what exists decides where they part. */
static Parts split(const Invocation *invocation, const char *argument)
{
    const char *at = strchrnul(argument, '@');
    for (const char *end = at;; end = strchrnul(end + 1, '@')) {
        g_autofree char *left = g_strndup(argument, (gsize)(end - argument));
        Parts parts = {.is_path = true};
        if (split_path(invocation, left, &parts)) {
            parts.ref = *end ? g_strdup(end + 1) : NULL;
            return parts;
        }
        if (!*end) {
            break;
        }
    }
    g_autofree char *left = g_strndup(argument, (gsize)(at - argument));
    Parts parts = {.ref = *at ? g_strdup(at + 1) : NULL};
    parts.is_path = !g_regex_match_simple("^\\w+(/[^/.]+)?$", left, 0, 0);
    g_auto(GStrv) names = g_strsplit(left, "/", 2);
    parts.subject = g_strdup(parts.is_path ? left : names[0]);
    parts.variant = parts.is_path ? NULL : g_strdup(names[1]);
    return parts;
}

/* Turns a benchmark's name into the path of the file that defines it in this repository, if any. */
static bool find_in_repository(Parts *parts, GError **error)
{
    g_autofree char *top = git_top(".", NULL, parts->ref ? error : NULL);
    if (!top) {
        return !parts->ref;
    }
    g_autofree char *commit = parts->ref ? git_resolve(top, parts->ref, NULL, error) : NULL;
    g_auto(GStrv) files =
        commit || !parts->ref ? benchmark_files_in(top, commit, parts->subject, error) : NULL;
    if (!files) {
        return false;
    }
    if (files[0] && files[1]) {
        return fail(error, ERROR_INPUT, "both %s and %s define %s: name the file", files[0],
                    files[1], parts->subject);
    }
    if (files[0]) {
        parts->benchmark = parts->subject;
        parts->subject = g_build_filename(top, files[0], NULL);
        parts->is_path = true;
    }
    return parts->is_path || !parts->ref ||
           fail(error, ERROR_INPUT, "no file of this repository defines %s in %s", parts->subject,
                parts->ref);
}

/* The server may not have the repository, so the revision is checked out here. */
static bool upload_revision(Json *spec, const Invocation *invocation, const char *path,
                            const char *ref, GError **error)
{
    g_autofree char *clone = g_dir_make_tmp("warptrend-XXXXXX", error);
    g_autofree char *exported = clone ? git_export(path, ref, clone, NULL, error) : NULL;
    const bool is_set = exported && request_set_path(spec, invocation, exported, true, error);
    if (is_set) {
        json_set_text(spec, "origin", path);
        json_set(spec, "build", request_build_options(invocation, path));
    }
    if (clone) {
        remove_tree(clone);
    }
    return is_set;
}

static bool set_path(Json *spec, const Invocation *invocation, const Parts *parts, GError **error)
{
    g_autofree char *path = g_canonicalize_filename(parts->subject, NULL);
    const bool uploads = client_is_remote(invocation->client);
    if (parts->ref && uploads) {
        return upload_revision(spec, invocation, path, parts->ref, error);
    }
    if (!parts->ref && !g_file_test(path, G_FILE_TEST_EXISTS)) {
        return fail(error, ERROR_INPUT, "there is no file %s", parts->subject);
    }
    json_set_text(spec, "ref", parts->ref);
    return request_set_path(spec, invocation, path, uploads, error);
}

static void set_variants(Json *spec, const Invocation *invocation, const Parts *parts)
{
    g_autoptr(Json) own = json_object_new_array();
    json_append_text(own, parts->variant ? parts->variant : "*");
    const Json *shared = json_get(json_get(invocation->options, "job"), "variants");
    if (parts->benchmark) {
        Json *variants = json_add_array(spec, "variants");
        JSON_EACH (item, shared && !parts->variant ? shared : own) {
            const char *pattern = json_object_get_string(item);
            const char *slash = strchr(pattern, '/');
            json_append_format(variants, "%s/%s", parts->benchmark, slash ? slash + 1 : pattern);
        }
    } else if (parts->variant) {
        json_set(spec, "variants", g_steal_pointer(&own));
    }
}

static bool set_attempt(Json *spec, Client *client, const char *argument, GError **error)
{
    g_auto(GStrv) names = g_strsplit(argument, ":", 2);
    g_autofree char *campaign = client_escape(names[0]);
    g_autoptr(Json) attempt =
        client_get(client, error, "campaigns/%s/attempts/%s", campaign, names[1]);
    json_copy(spec, attempt, "checkpoint");
    return attempt &&
           (json_get(attempt, "checkpoint") ||
            fail(error, ERROR_INPUT,
                 "%s was not kept, so it has no checkpoint; `warptrend opt restore --to` "
                 "gives its source",
                 argument));
}

Json *side_from_argument(const Invocation *invocation, const char *argument, GError **error)
{
    g_autoptr(Json) spec = json_object_new_object();
    json_set_text(spec, "label", argument);
    if (g_regex_match_simple("^[^/:@]+:(best|baseline|[0-9]+)$", argument, 0, 0) &&
        !g_file_test(argument, G_FILE_TEST_EXISTS)) {
        return set_attempt(spec, invocation->client, argument, error) ? g_steal_pointer(&spec)
                                                                      : NULL;
    }
    g_auto(Parts) parts = split(invocation, argument);
    if (!parts.is_path && !find_in_repository(&parts, error)) {
        return NULL;
    }
    set_variants(spec, invocation, &parts);
    const bool is_set = parts.is_path
                            ? set_path(spec, invocation, &parts, error)
                            : request_set_benchmark(spec, invocation, parts.subject, error);
    return is_set ? g_steal_pointer(&spec) : NULL;
}

Json *side_from_shell_command(const Invocation *invocation, const char *line, GError **error)
{
    g_autoptr(Json) spec = json_object_new_object();
    json_set_text(spec, "label", line);
    Json *command = json_add_object(spec, "command");
    json_set_text(command, "name", "command");
    json_set_text(command, "run", line);
    json_add_array(command, "argv"); /* with one, the directory's manifest is not read */
    g_autofree char *directory = g_get_current_dir();
    return request_set_path(spec, invocation, directory, client_is_remote(invocation->client),
                            error)
               ? g_steal_pointer(&spec)
               : NULL;
}
