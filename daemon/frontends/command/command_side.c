/* A command as a side. */
#include "base/files.h"
#include "frontends/command/command_results.h"
#include "frontends/command/command_spec.h"
#include "frontends/selection.h"
#include "measure/side_kinds.h"

#include <stdio.h>

/* Takes over `outcome`. */
static bool note_failure(Side *side, Json *outcome)
{
    if (outcome && !reply_is(outcome, "ok")) {
        side->failure = json_object_get(outcome);
    }
    json_object_put(outcome);
    return outcome != NULL;
}

bool command_side_open(Side *side, const char *directory, bool is_built, GError **error)
{
    const char *origin = json_text(side->spec, "origin");
    const char *unless_copy = json_get(side->spec, "source") ? "command" : directory;
    g_autofree char *default_name = g_path_get_basename(origin ? origin : unless_copy);
    side->directory = g_strdup(directory);
    side->command = command_spec_read(directory, json_get(side->spec, "command"), error);
    if (side->command && !json_text(side->command, "name")) {
        json_set_text(side->command, "name", json_text_or(side->spec, "name", default_name));
    }
    side->program = (Program){
        .job = side->job,
        .command = side->command,
        .directory = side->directory,
        .origin = json_text(side->spec, "origin"),
    };
    if (side->command) {
        side->program.gpu = command_gpu_new(side->job, side->command, error);
    }
    g_autofree char *shared = side->program.gpu && program_link_shared(&side->program, error)
                                  ? program_fingerprint_shared(&side->program, error)
                                  : NULL;
    if (!shared) {
        return false;
    }
    Json *argv = json_get(side->command, "argv");
    json_set_text(side->environment, "command",
                  argv ? json_print(argv) : json_text(side->command, "run"));
    /* Under method version 1 it could use a GPU, whatever its device. */
    if (command_gpu_hides_gpus(side->program.gpu)) {
        json_set_int(side->environment, "method_version", 2);
    }
    if (*shared) {
        json_set_text(side->environment, "shared_data", shared);
    }
    return is_built || note_failure(side, program_build(&side->program, error));
}

static bool run_test(Side *side, GError **error)
{
    g_autoptr(Json) outcome = program_test(&side->program, error);
    if (reply_is(outcome, "wrong") && isinf(side->allowance)) {
        side->difference = json_object_new_object();
        json_copy(side->difference, outcome, "reason");
        return true;
    }
    return note_failure(side, g_steal_pointer(&outcome));
}

static void prune(const Side *side, const char *prefix)
{
    g_autofree char *directory = g_build_filename(side->directory, prefix, NULL);
    g_auto(GStrv) base_names = list_directory(directory, NULL);
    for (char **base_name = base_names; base_name && *base_name; base_name++) {
        g_autofree char *name = g_build_filename(prefix, *base_name, NULL);
        g_autofree char *path = g_build_filename(side->directory, name, NULL);
        if (json_get(json_get(side->kept_source, "files"), name) ||
            paths_cover(json_get(side->command, "artifacts"), name) ||
            paths_cover(json_get(side->command, "shared"), name)) {
            continue;
        }
        if (!g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
            prune(side, name);
        }
        (void)remove(path); /* a directory stays if something in it has */
    }
}

static bool is_wanted(const Side *side, const Json *entry)
{
    const char *benchmark = json_text(entry, "benchmark");
    const char *variant = json_text(entry, "variant");
    g_autofree char *both = g_strjoin("/", benchmark, variant, NULL);
    return selection_matches(side->patterns, both) ||
           selection_matches(side->patterns, benchmark) ||
           (*variant && selection_matches(side->patterns, variant));
}

const char *command_side_check(const Side *side)
{
    if (side->known_check) {
        return side->known_check;
    }
    if (side->difference || reply_is(side->failure, "wrong")) {
        return "failed";
    }
    return json_text(side->command, "test") && !side->failure ? "passed" : "unchecked";
}

Json *command_side_units(Side *side, GError **error)
{
    if (!side->known_check && !run_test(side, error)) {
        return NULL;
    }
    /* Before any run, so that artifacts that do not suffice are found out at once. */
    if (side->kept_source && json_length(json_get(side->command, "artifacts")) > 0) {
        prune(side, "");
        g_clear_pointer(&side->kept_source, json_object_put);
    }
    g_autoptr(Json) outcome = side->failure ? NULL : program_run(&side->program, error);
    if (!side->failure && !note_failure(side, json_object_get(outcome))) {
        return NULL;
    }
    Json *units = json_object_new_array();
    JSON_EACH (entry, json_get(outcome, "entries")) {
        json_set_text(entry, "check", command_side_check(side));
        if (is_wanted(side, entry)) {
            json_append(units, json_object_get(entry));
        }
    }
    return units;
}

static Json *failed_entry(const Json *unit, const Json *outcome)
{
    Json *entry = json_object_new_object();
    json_merge(entry, unit);
    json_set(entry, "samples", NULL);
    json_copy(entry, outcome, "status");
    json_copy(entry, outcome, "reason");
    return entry;
}

Json *command_side_round(Side *side, const Json *units, GError **error)
{
    g_autoptr(Json) outcome = program_run(&side->program, error);
    if (!outcome) {
        return NULL;
    }
    g_autoptr(Json) by_key = json_object_new_object();
    JSON_EACH (entry, json_get(outcome, "entries")) {
        g_autofree char *key = entry_key(entry);
        json_set_text(entry, "check", command_side_check(side));
        json_set(by_key, key, json_object_get(entry));
    }
    g_autoptr(Json) missing = reply_new("crashed", "the command printed this result only at first");
    Json *entries = json_object_new_array();
    JSON_EACH (unit, units) {
        g_autofree char *key = entry_key(unit);
        Json *entry = json_get(by_key, key);
        json_append(entries, entry
                                 ? json_object_get(entry)
                                 : failed_entry(unit, reply_is(outcome, "ok") ? missing : outcome));
    }
    return entries;
}
