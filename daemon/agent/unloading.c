#include "agent/unloading.h"

#include "base/files.h"
#include "frontends/command/tracing.h"
#include "host/devices.h"
#include "host/locks.h"
#include "host/sweep.h"
#include "wire/manifest.h"

#include <stdio.h>
#include <sys/stat.h>
#include <utime.h>

enum { KEPT_DAYS = 30, KEPT_GIGABYTES = 20 };

char *unloading_files_directory(const Json *order)
{
    const char *given = json_text(order, "files");
    if (!given) {
        return g_build_filename(g_get_user_cache_dir(), "warptrend", NULL);
    }
    const char *from_home = g_str_has_prefix(given, "~/") ? given + strlen("~/") : given;
    g_autofree char *path = g_canonicalize_filename(from_home, g_get_home_dir());
    /* The sweep must find nothing but our own. */
    return g_build_filename(path, json_flag(order, "shares_files") ? NULL : "warptrend-agent",
                            NULL);
}

/* Everything there can be sent or made again. */
static void sweep_daily(const char *files)
{
    static const char *const kinds[] = {"cache/objects", "cache/libraries", "traces", "checkpoints",
                                        "blobs",         "checkouts",       "work",   NULL};
    const int64_t now = g_get_real_time();
    g_autofree char *stamp = g_build_filename(files, "swept", NULL);
    struct stat status;
    const bool is_due =
        stat(stamp, &status) != 0 || now - status.st_mtime * G_USEC_PER_SEC > G_TIME_SPAN_DAY;
    if (is_due && g_file_set_contents(stamp, "", 0, NULL)) {
        sweep_files(files, &(Sweep){.kinds = kinds,
                                    .expiry = now - KEPT_DAYS * G_TIME_SPAN_DAY,
                                    .room = KEPT_GIGABYTES * 1e9,
                                    .untouchable = now - G_TIME_SPAN_DAY});
    }
}

static const Json *shipment_of(const Json *order, int index)
{
    const Json *sides = json_get(json_get(order, "request"), "sides");
    return json_get(json_at(sides, (size_t)index), "shipment");
}

bool unloading_fetch(const Json *order, Conduit *conduit, GError **error)
{
    static const char *const parts[] = {"snapshot", "tree", "kept"};
    g_autofree char *files = unloading_files_directory(order);
    g_autofree char *blobs = g_build_filename(files, "blobs", NULL);
    g_autoptr(Json) lacking = json_object_new_object();
    if (!make_directory(files, error)) {
        return false;
    }
    /* A shared directory is the daemon's, which knows what is still needed. */
    if (!json_flag(order, "shares_files")) {
        sweep_daily(files);
    }
    for (int side = 0; side < WIRE_SIDES; side++) {
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++) {
            const Json *manifest =
                json_get(json_get(shipment_of(order, side), parts[i]), "manifest");
            if (!manifest_check(manifest, error) ||
                !cargo_find_lacking(NULL, manifest, blobs, lacking, error)) {
                return false;
            }
        }
    }
    return cargo_fetch(conduit, lacking, blobs, error);
}

static char *own_path(const Unloading *unloading, const char *kind, const char *name)
{
    return g_build_filename(unloading->workspace->files_directory, kind, name, NULL);
}

static bool unpack(const Unloading *unloading, const Json *part, const char *directory,
                   GError **error)
{
    g_autofree char *blobs = own_path(unloading, "blobs", NULL);
    return manifest_unpack(json_get(part, "manifest"), blobs, directory, error);
}

static bool unpack_snapshot(const Unloading *unloading, const Json *part, SideRequest *side,
                            GError **error)
{
    g_autofree char *blobs = own_path(unloading, "blobs", NULL);
    Json *snapshot = json_append_object(side->documents);
    json_copy(snapshot, part, "main");
    json_set(snapshot, "files", manifest_to_files(json_get(part, "manifest"), blobs, error));
    side->snapshot = snapshot;
    return json_get(snapshot, "files") != NULL;
}

/* Clears out of it what the last commit had and this one lacks. A step whose connection was cut may
 * still be at work there. */
static char *prepare_lasting_tree(Unloading *unloading, int index, const Json *part, GError **error)
{
    const char *place = json_text(part, "place");
    Json *manifest = json_get(part, "manifest");
    g_autofree char *home = own_path(unloading, "checkouts", place);
    g_autofree char *listing = g_build_filename(home, "manifest.json", NULL);
    g_autofree char *tree = g_build_filename(home, "tree", NULL);
    unloading->locks[index] = lock_in_data(unloading->workspace, place, "this checkout", error);
    if (!unloading->locks[index] || !make_directory(home, error)) {
        return NULL;
    }
    g_autoptr(Json) earlier = json_object_from_file(listing);
    if (earlier && manifest_check(earlier, NULL)) {
        manifest_remove_stale(earlier, manifest, tree);
    } else {
        remove_tree(tree);
    }
    return g_file_set_contents(listing, json_print(manifest), -1, error) ? g_steal_pointer(&tree)
                                                                         : NULL;
}

static bool unpack_tree(Unloading *unloading, int index, const Json *shipment, GError **error)
{
    SideRequest *side = unloading->received.sides[index];
    const Json *part = json_get(shipment, "tree");
    if (json_flag(shipment, "builds_in_keep")) {
        side->checkout = g_strdup(side->keep_in);
    } else if (json_text(part, "place")) {
        side->checkout = prepare_lasting_tree(unloading, index, part, error);
    } else {
        side->checkout = make_unique_directory(unloading->workspace->work_directory, error);
    }
    if (!side->checkout) {
        return false;
    }
    side->path = g_canonicalize_filename(json_text(part, "inner"), side->checkout);
    return unpack(unloading, part, side->checkout, error);
}

/* A build may depend on its path and on its machine without saying so. */
static char *describe_place(const char *directory)
{
    g_autofree char *machine = devices_describe_machine();
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, machine, -1);
    return g_strdup_printf("%.16s:%s", hash, directory);
}

static bool unpack_kept(const Unloading *unloading, const Json *part, KeptBuild *kept,
                        GError **error)
{
    const char *built_in = json_text_or(kept->build, "built_in", "");
    g_autofree char *name = g_path_get_basename(built_in);
    g_autofree char *home = own_path(unloading, "checkpoints", name);
    g_autofree char *place = describe_place(home);
    kept->has_moved = !path_stays_inside(name) || strcmp(place, built_in) != 0;
    kept->root = kept->has_moved ? own_path(unloading, "checkpoints", json_text(part, "name"))
                                 : g_steal_pointer(&home);
    kept->path = g_canonicalize_filename(json_text(part, "inner"), kept->root);
    (void)utime(kept->root, NULL); /* for the sweep */
    /* Two jobs of one campaign may both need it. */
    g_autoptr(Lock) lock = lock_in_data(unloading->workspace, "kept", "a kept build", error);
    return lock && unpack(unloading, part, kept->root, error);
}

static bool unpack_side(Unloading *unloading, int index, GError **error)
{
    SideRequest *side = unloading->received.sides[index];
    const Json *shipment = shipment_of(unloading->order, index);
    const Json *snapshot = json_get(shipment, "snapshot");
    const Json *kept = json_get(shipment, "kept");
    if (json_flag(shipment, "keeps")) {
        g_autofree char *parent = own_path(unloading, "checkpoints", NULL);
        side->keep_in = unloading->keeps[index] = make_unique_directory(parent, error);
        if (!side->keep_in) {
            return false;
        }
    }
    if (json_text(shipment, "bundled")) {
        side->path = installed_path(json_text(shipment, "bundled"));
    }
    return (!snapshot || unpack_snapshot(unloading, snapshot, side, error)) &&
           (!json_get(shipment, "tree") || unpack_tree(unloading, index, shipment, error)) &&
           (!kept || unpack_kept(unloading, kept, &side->kept, error));
}

bool unloading_unpack(Unloading *unloading, GError **error)
{
    if (!request_from_wire(&unloading->received, json_get(unloading->order, "request"), error)) {
        return false;
    }
    for (int i = 0; i < WIRE_SIDES; i++) {
        if (unloading->received.sides[i] && !unpack_side(unloading, i, error)) {
            return false;
        }
    }
    return true;
}

/* As blobs, which outlast the directory and never have to travel here. */
static Json *offer_directory(const Unloading *unloading, const char *directory, Cargo *cargo,
                             GError **error)
{
    g_autofree char *blobs = own_path(unloading, "blobs", NULL);
    g_autoptr(Json) manifest = manifest_of_directory(cargo, directory, error);
    return manifest && cargo_stock(cargo, manifest, blobs, error) ? g_steal_pointer(&manifest)
                                                                  : NULL;
}

/* NULL if it cannot be kept. */
static Json *offer_build(const Unloading *unloading, const char *directory, SideReport *side,
                         Cargo *cargo)
{
    g_autoptr(GError) problem = NULL;
    g_autoptr(Json) manifest = offer_directory(unloading, directory, cargo, &problem);
    if (!manifest) {
        workspace_say(unloading->workspace,
                      "the build of %s is not kept, and will be made again when it is needed: %s",
                      side->label, problem->message);
        return NULL;
    }
    g_autofree char *place = describe_place(directory);
    json_set_text(side->build, "built_in", place);
    return g_steal_pointer(&manifest);
}

static bool gather_timeline(const Unloading *unloading, const Result *result, const char *directory,
                            GError **error)
{
    g_autofree char *path =
        tracing_timeline_path(unloading->workspace->files_directory,
                              json_text(json_get(result->detail, "trace"), "timeline"));
    if (!path || !path_exists(path, NULL)) {
        return true;
    }
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *moved = g_build_filename(directory, name, NULL);
    return rename(path, moved) == 0 || fail(error, ERROR_FAILED, "cannot move %s", path);
}

/* Only a reading keeps any. */
static Json *offer_timelines(const Unloading *unloading, const SideReport *side, Cargo *cargo,
                             GError **error)
{
    g_autofree char *directory = make_unique_directory(unloading->workspace->work_directory, error);
    if (!directory ||
        (side->last_run && !gather_timeline(unloading, side->last_run, directory, error))) {
        return NULL;
    }
    EACH (const Result, result, side->results) {
        if (!gather_timeline(unloading, result, directory, error)) {
            return NULL;
        }
    }
    return offer_directory(unloading, directory, cargo, error);
}

bool unloading_offer(const Unloading *unloading, MeasureReport *report, Cargo *cargo, Json *answer,
                     GError **error)
{
    if (json_flag(unloading->order, "shares_files")) {
        return true;
    }
    Json *builds = json_add_array(answer, "builds");
    for (int i = 0; i < SIDES; i++) {
        const char *directory = unloading->keeps[i];
        SideReport *side = &report->sides[i];
        json_append(builds, directory && !side->failure
                                ? offer_build(unloading, directory, side, cargo)
                                : NULL);
    }
    json_set(answer, "timelines", offer_timelines(unloading, &report->sides[SIDE_A], cargo, error));
    return json_get(answer, "timelines") != NULL;
}

void unloading_clear(Unloading *unloading)
{
    received_request_clear(&unloading->received);
    for (int i = 0; i < WIRE_SIDES; i++) {
        /* The blobs have it, and most attempts are never run again. */
        if (unloading->keeps[i]) {
            remove_tree(unloading->keeps[i]);
        }
        g_free(unloading->keeps[i]);
        g_clear_pointer(&unloading->locks[i], lock_release);
    }
}
