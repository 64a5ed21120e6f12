/* The one command that writes to the user's source. It saves whatever it replaces. */
#include "base/files.h"
#include "cli/campaign.h"
#include "source/directory_snapshot.h"
#include "source/snapshot.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const Option restore_options[] = {
    {"to", 0, OPTION_TEXT, "to", "DIR", "Write there, and not where the campaign started"},
    {0},
};

/* A plan is a list of {"name", "path", "file"}; a path without a file is to be removed. */
static void plan_step(Json *plan, const char *name, const char *path, Json *file)
{
    if (!file || !snapshot_is_on_disk(file, path)) {
        Json *step = json_append_object(plan);
        json_set_text(step, "name", name);
        json_set_text(step, "path", path);
        json_set(step, "file", json_object_get(file));
    }
}

/* The main file goes back to `origin`, and the others keep their places relative to it. */
static void plan_file(Json *plan, const Json *source, const char *origin)
{
    g_autofree char *main_path = g_build_filename("/", json_text(source, "main"), NULL);
    g_autofree char *main_directory = g_path_get_dirname(main_path);
    g_autofree char *directory = g_path_get_dirname(origin);
    json_object_object_foreach (json_get(source, "files"), name, file) {
        g_autofree char *rooted = g_build_filename("/", name, NULL);
        g_autofree char *relative = relative_path(main_directory, rooted);
        g_autofree char *path = g_canonicalize_filename(
            json_text_is(source, "main", name) ? origin : relative, directory);
        /* It was read through any link, and so it is written. */
        g_autofree char *real = realpath(path, NULL);
        plan_step(plan, name, real ? real : path, file);
    }
}

static bool plan_directory(Json *plan, const Invocation *invocation, const Json *settings,
                           const Json *source, const char *directory, GError **error)
{
    const Json *editable = json_get(settings, "editable");
    const Json *files = json_get(source, "files");
    if (editable && g_file_test(directory, G_FILE_TEST_IS_DIR)) {
        g_autoptr(Json) present = snapshot_directory(directory, json_get(settings, "command"),
                                                     editable, invocation->data_directory, error);
        if (!present) {
            return false;
        }
        json_object_object_foreach (json_get(present, "files"), extra, extra_file) {
            (void)extra_file;
            g_autofree char *path = g_build_filename(directory, extra, NULL);
            if (!json_get(files, extra)) {
                plan_step(plan, extra, path, NULL);
            }
        }
    }
    json_object_object_foreach (files, name, file) {
        g_autofree char *path = g_build_filename(directory, name, NULL);
        plan_step(plan, name, path, file);
    }
    return true;
}

static Json *make_plan(const Invocation *invocation, const Json *campaign, const Json *source,
                       GError **error)
{
    const char *to = json_text(invocation->options, "to");
    const char *origin = json_text(campaign, "origin");
    g_autofree char *parent = origin ? g_path_get_dirname(origin) : NULL;
    if (!to && !(origin && g_path_is_absolute(origin) && g_file_test(parent, G_FILE_TEST_IS_DIR))) {
        return fail_null(error, ERROR_INPUT,
                         "the campaign's source is not on this machine: use --to");
    }
    g_autoptr(Json) plan = json_object_new_array();
    if (!to && json_text(source, "main")) {
        plan_file(plan, source, origin);
        return g_steal_pointer(&plan);
    }
    g_autofree char *directory = g_canonicalize_filename(to ? to : origin, NULL);
    return plan_directory(plan, invocation, json_get(campaign, "settings"), source, directory,
                          error)
               ? g_steal_pointer(&plan)
               : NULL;
}

static bool save_replaced(Invocation *invocation, const Json *plan, GError **error)
{
    g_autofree char *parent = g_build_filename(invocation->data_directory, "replaced", NULL);
    g_autofree char *saved_in = NULL;
    JSON_EACH (step, plan) {
        const char *path = json_text(step, "path");
        if (!g_file_test(path, G_FILE_TEST_EXISTS | G_FILE_TEST_IS_SYMLINK)) {
            continue;
        }
        if (!saved_in && !(saved_in = make_unique_directory(parent, error))) {
            return false;
        }
        g_autoptr(GFile) original = g_file_new_for_path(path);
        g_autoptr(GFile) copy = g_file_new_build_filename(saved_in, json_text(step, "name"), NULL);
        g_autofree char *directory = g_path_get_dirname(g_file_peek_path(copy));
        if (!make_directory(directory, error) ||
            !g_file_copy(original, copy, G_FILE_COPY_NOFOLLOW_SYMLINKS, NULL, NULL, NULL, error)) {
            return false;
        }
    }
    json_set_text(invocation->output, "saved_in", saved_in);
    return true;
}

static bool carry_out(const Json *plan, Json *output, GError **error)
{
    Json *written = json_add_array(output, "written");
    Json *removed = json_add_array(output, "removed");
    JSON_EACH (step, plan) {
        const char *path = json_text(step, "path");
        Json *file = json_get(step, "file");
        if (!file && unlink(path) != 0) {
            return fail(error, ERROR_FAILED, "cannot remove %s: %s", path, g_strerror(errno));
        }
        if (file && !snapshot_write_file("/", path, file, error)) {
            return false;
        }
        json_append_text(file ? written : removed, path);
    }
    return true;
}

static bool restore(Invocation *invocation, GError **error)
{
    const char *argument = invocation_argument(invocation, 0);
    g_autofree char *attempt = client_escape(argument ? argument : "best");
    g_autoptr(Json) campaign = campaign_choose(invocation, NULL, error);
    g_autoptr(Json) source =
        campaign ? client_get(invocation->client, error, "campaigns/%" PRId64 "/attempts/%s/source",
                              json_int(campaign, "id"), attempt)
                 : NULL;
    g_autoptr(Json) plan =
        source && fields_check(source, snapshot_fields, error) && snapshot_check(source, error)
            ? make_plan(invocation, campaign, source, error)
            : NULL;
    invocation->output = plan ? json_object_new_object() : NULL;
    return plan && save_replaced(invocation, plan, error) &&
           carry_out(plan, invocation->output, error);
}

static void print_restored(Json *output)
{
    JSON_EACH (path, json_get(output, "removed")) {
        printf("removed %s\n", json_object_get_string(path));
    }
    JSON_EACH (path, json_get(output, "written")) {
        printf("wrote %s\n", json_object_get_string(path));
    }
    if (json_text(output, "saved_in")) {
        printf("What was there is saved in %s\n", json_text(output, "saved_in"));
    } else if (json_get(output, "written") && json_length(json_get(output, "written")) == 0) {
        puts("The files are that already.");
    }
}

const Command opt_restore_command = {
    .name = "opt restore",
    .arguments = "[best|baseline|ATTEMPT]",
    .summary = "Write an attempt's source back, by default the best's",
    .examples = "  warptrend opt restore\n"
                "  warptrend opt restore 3 --to /tmp/attempt-3",
    .max_arguments = 1,
    .options = {restore_options, campaign_options},
    .run = restore,
    .print = print_restored,
};
