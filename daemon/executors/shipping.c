#include "executors/shipping.h"

#include "base/files.h"
#include "frontends/command/tracing.h"
#include "measure/side.h"
#include "wire/manifest.h"
#include "wire/report.h"
#include "wire/request.h"

/* A side while it is packed. */
typedef struct {
    const Shipping *shipping;
    const SideRequest *side;
    Json *wire;
    Json *shipment;
} Packing;

static void add_snapshot(const Packing *packing, const Json *snapshot)
{
    Json *part = json_add_object(packing->shipment, "snapshot");
    json_set(part, "manifest", manifest_of_snapshot(packing->shipping->cargo, snapshot));
    json_copy(part, snapshot, "main");
}

static Json *add_directory(const Packing *packing, const char *key, const char *top,
                           const char *path, GError **error)
{
    Json *manifest = manifest_of_directory(packing->shipping->cargo, top, error);
    if (!manifest) {
        g_prefix_error(error, "%s cannot travel: ", packing->side->label);
        return NULL;
    }
    g_autofree char *inner = relative_path(top, path);
    Json *part = json_add_object(packing->shipment, key);
    json_set(part, "manifest", manifest);
    json_set_text(part, "inner", inner);
    return part;
}

/* A checkout of ours stays there too, so that its builds are incremental, unless it is the job's
 * own. */
static bool add_checkout(const Packing *packing, const char *path, GError **error)
{
    const SideRequest *side = packing->side;
    Json *tree = add_directory(packing, "tree", side->checkout, path, error);
    if (g_strcmp0(side->checkout, side->keep_in) == 0) {
        json_set_flag(packing->shipment, "builds_in_keep", true);
    } else if (tree &&
               !path_is_under(side->checkout, packing->shipping->workspace->work_directory)) {
        g_autofree char *whole = g_strconcat(packing->shipping->site, side->checkout, NULL);
        g_autofree char *place = g_compute_checksum_for_string(G_CHECKSUM_SHA256, whole, -1);
        json_set_text(tree, "place", place);
    }
    return tree != NULL;
}

/* As much as a command would upload to a server. */
static bool add_users_source(const Packing *packing, const char *path, GError **error)
{
    const SideRequest *side = packing->side;
    if (path_is_under(g_get_home_dir(), path)) {
        return fail(error, ERROR_INPUT,
                    "all of %s would be sent, with the keys in your home directory: run the "
                    "command in a directory of its own",
                    path);
    }
    g_autoptr(Json) spec = json_object_new_object();
    json_set(spec, "build", json_object_get((Json *)side->recipe));
    json_set(spec, "command", json_object_get((Json *)side->command));
    g_autoptr(Json) snapshot = front_end_for_path(path)->snapshot(
        path, spec, packing->shipping->workspace->files_directory, error);
    if (snapshot) {
        add_snapshot(packing, snapshot);
        json_set_text(packing->wire, "origin", side->origin ? side->origin : side->path);
    }
    return snapshot != NULL;
}

static bool add_found_source(const Packing *packing, GError **error)
{
    const SideRequest *side = packing->side;
    g_autofree char *clone = make_unique_directory(packing->shipping->directory, error);
    if (!clone) {
        return false;
    }
    g_auto(ReachScope) scratch = reach_grant_scratch(clone);
    g_auto(ReachScope) checkout = reach_grant(side->checkout, ACCESS_WRITE);
    Json *revision = json_add_object(packing->wire, "revision");
    g_autofree char *path =
        side_locate(side, clone, revision, packing->shipping->workspace->cancellable, error);
    json_merge(revision, side->revision);
    if (!path) {
        return false;
    }
    if (side->checkout) {
        return add_checkout(packing, path, error);
    }
    return side->is_checkpoint ? add_directory(packing, "tree", clone, path, error) != NULL
                               : add_users_source(packing, path, error);
}

/* A source that cannot be had fails its side there, and only if its kept build will not do. */
static bool add_source(const Packing *packing, GError **error)
{
    const SideRequest *side = packing->side;
    if (side->is_bundled) {
        g_autofree char *installed = installed_path(NULL);
        g_autofree char *inner = relative_path(installed, side->path);
        json_set_text(packing->shipment, "bundled", inner);
        return true;
    }
    g_autoptr(GError) problem = NULL;
    if (add_found_source(packing, &problem) ||
        (fault_of_error(problem) == FAULT_UNKNOWN && !side->kept.path)) {
        return propagate_if_set(error, &problem);
    }
    g_autofree Failure *missing = failure_from_error(problem);
    json_set(packing->wire, "missing", failure_to_wire(missing));
    return workspace_may_continue(packing->shipping->workspace, error);
}

static bool add_kept_build(const Packing *packing, GError **error)
{
    const KeptBuild *kept = &packing->side->kept;
    Json *part = add_directory(packing, "kept", kept->root, kept->path, error);
    if (part) {
        g_autofree char *name = g_path_get_basename(kept->root);
        json_set_format(part, "name", "%s-%s", packing->shipping->site, name);
    }
    return part != NULL;
}

static Json *pack_side(const Shipping *shipping, const SideRequest *side, GError **error)
{
    static const char *const of_this_machine[] = {"path",      "checkout",  "ref",
                                                  "kept.path", "kept.root", "keep_in"};
    g_autoptr(Json) wire = side_request_to_wire(side);
    const Packing packing = {shipping, side, wire, json_add_object(wire, "shipment")};
    if (side->snapshot) {
        add_snapshot(&packing, side->snapshot);
    }
    if (shipping->shares_files) {
        return g_steal_pointer(&wire);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(of_this_machine); i++) {
        json_object_object_del(wire, of_this_machine[i]);
    }
    json_set_flag(wire, "is_shipped", true);
    json_set_flag(packing.shipment, "keeps", side->keep_in != NULL);
    return (side->snapshot || add_source(&packing, error)) &&
                   (!side->kept.path || add_kept_build(&packing, error))
               ? g_steal_pointer(&wire)
               : NULL;
}

Json *shipping_pack(Shipping *shipping, GError **error)
{
    shipping->cargo = cargo_new();
    shipping->directory = make_unique_directory(shipping->workspace->work_directory, error);
    if (!shipping->directory) {
        return NULL;
    }
    g_autoptr(Json) wire = request_to_wire(shipping->request);
    Json *sides = json_add_array(wire, "sides");
    for (int i = 0; i < WIRE_SIDES; i++) {
        const SideRequest *side = request_side(shipping->request, i);
        Json *packed = side ? pack_side(shipping, side, error) : NULL;
        if (side && !packed) {
            return NULL;
        }
        json_append(sides, packed);
    }
    return g_steal_pointer(&wire);
}

/* Only new ones, under names that a result can have. */
static bool check_timelines(const Shipping *shipping, const Json *manifest, GError **error)
{
    enum { MAX_SIZE = 1 << 30 };
    int64_t size = 0;
    JSON_EACH (entry, manifest) {
        const char *name = json_text(entry, "name");
        g_autofree char *stem = g_strndup(name, strcspn(name, "."));
        g_autofree char *path = tracing_timeline_path(shipping->workspace->files_directory, stem);
        g_autofree char *base_name = path ? g_path_get_basename(path) : NULL;
        if (g_strcmp0(base_name, name) != 0 || !json_text(entry, "hash") ||
            path_exists(path, NULL) || shipping->request->goal == GOAL_COMPARE) {
            return fail(error, ERROR_FAILED, "it has sent a file that is no new timeline");
        }
        size += json_int(entry, "size");
    }
    return size <= MAX_SIZE ||
           fail(error, ERROR_TOO_LARGE, "its timelines pass %d GiB", MAX_SIZE >> 30);
}

/* NULL unless that side's build is to come back. */
static const char *keep_of(const Shipping *shipping, SideIndex index)
{
    const SideRequest *side = shipping->request->sides[index];
    return side && !shipping->shares_files ? side->keep_in : NULL;
}

static const Json *build_of(const Shipping *shipping, const Json *answer, SideIndex index)
{
    return keep_of(shipping, index) ? json_at(json_get(answer, "builds"), index) : NULL;
}

static char *blobs_of(const Shipping *shipping)
{
    return g_build_filename(shipping->directory, "blobs", NULL);
}

bool shipping_fetch(const Shipping *shipping, Conduit *conduit, const Json *answer, GError **error)
{
    const Json *timelines = json_get(answer, "timelines");
    const Json *const manifests[] = {build_of(shipping, answer, SIDE_A),
                                     build_of(shipping, answer, SIDE_B), timelines};
    g_autofree char *blobs = blobs_of(shipping);
    g_autoptr(Json) lacking = json_object_new_object();
    for (size_t i = 0; i < G_N_ELEMENTS(manifests); i++) {
        if (!manifest_check(manifests[i], error) ||
            !cargo_find_lacking(shipping->cargo, manifests[i], blobs, lacking, error)) {
            return false;
        }
    }
    return check_timelines(shipping, timelines, error) &&
           cargo_fetch(conduit, lacking, blobs, error);
}

bool shipping_deliver(const Shipping *shipping, const Json *answer, GError **error)
{
    g_autofree char *blobs = blobs_of(shipping);
    for (SideIndex i = 0; i < SIDES; i++) {
        const char *directory = keep_of(shipping, i);
        const Json *build = build_of(shipping, answer, i);
        if (directory && !build) {
            remove_tree(directory); /* so that it is rebuilt from its source */
        } else if (build && !manifest_unpack(build, blobs, directory, error)) {
            return false;
        }
    }
    const Json *timelines = json_get(answer, "timelines");
    g_autofree char *traces =
        g_build_filename(shipping->workspace->files_directory, "traces", NULL);
    return json_length(timelines) == 0 || manifest_unpack(timelines, blobs, traces, error);
}

void shipping_clear(Shipping *shipping)
{
    g_clear_pointer(&shipping->cargo, cargo_free);
    if (shipping->directory) {
        remove_tree(shipping->directory);
    }
    g_free(shipping->directory);
}
