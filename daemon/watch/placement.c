#include "watch/placement.h"

#include "executors/roster.h"
#include "host/devices.h"
#include "store/jobs.h"
#include "store/watches.h"

typedef struct {
    Store *store;
    const Json *watch;
    const Json *names;
    const Json *present;
    Json *free_gpus; /* the ids of those that are present, and that it is not placed on */
} Review;

static bool let_go(const Review *review, const Json *placement, GError **error)
{
    return store_remove_placement(review->store, json_text(review->watch, "name"),
                                  json_text(placement, "name"), error);
}

/* Under `all`, a card that has turned up stands for one that has gone. */
static bool yield_to_newcomer(Review *review, const Json *placement, GError **error)
{
    if (json_length(review->free_gpus) == 0) {
        return true;
    }
    json_object_array_del_idx(review->free_gpus, 0, 1);
    return let_go(review, placement, error);
}

/* Any idle card is not a replacement. One that somebody has since run the watch on is. */
static bool follow_last_night(Review *review, const Json *placement, GError **error)
{
    const ScheduleKey key = {json_text(review->watch, "name"), "", json_text(placement, "name")};
    JSON_EACH (gpu, review->free_gpus) {
        const Json *state =
            json_find(json_get(review->watch, "states"), "device", json_object_get_string(gpu));
        if (json_get(state, "last_good") && json_int(state, "job") > json_int(placement, "job")) {
            const char *device = json_text(state, "device");
            say("%s moves from %s to %s", key.schedule, json_text(placement, "device"), device);
            json_object_array_del_idx(review->free_gpus, gpu_index, 1);
            return store_set_scheduled(review->store, &key, device, json_int(state, "job"), error);
        }
    }
    return true;
}

static bool review_one(Review *review, const Json *placement, GError **error)
{
    const char *name = json_text(placement, "name");
    const char *device = json_text(placement, "device");
    const bool is_absent = !json_find(review->present, "id", device);
    const bool is_by_uuid = g_ascii_strcasecmp(name, device) == 0;
    if (json_lists_text(review->names, name)) {
        return !is_absent || is_by_uuid || follow_last_night(review, placement, error);
    }
    if (is_absent && is_by_uuid && json_lists_text(json_get(review->watch, "devices"), "all")) {
        return yield_to_newcomer(review, placement, error);
    }
    return let_go(review, placement, error);
}

bool placement_review(Store *store, const Json *watch, const Json *names, GError **error)
{
    g_autoptr(Json) placements = store_list_placements(store, json_text(watch, "name"), error);
    g_autoptr(Json) devices = roster_list();
    g_autoptr(Json) free_gpus = json_object_new_array();
    Review review = {
        .store = store,
        .watch = watch,
        .names = names,
        .present = json_get(devices, "items"),
        .free_gpus = free_gpus,
    };
    JSON_EACH (device, review.present) {
        const char *id = json_text(device, "id");
        if (json_text_is(device, "kind", "gpu") && !json_find(placements, "device", id)) {
            json_append_text(free_gpus, id);
        }
    }
    JSON_EACH (placement, placements) {
        if (!review_one(&review, placement, error)) {
            return false;
        }
    }
    return placements != NULL;
}

bool placement_publish(Store *store, const Json *watch, const Json *names, GError **error)
{
    g_autoptr(Json) placements = store_list_placements(store, json_text(watch, "name"), error);
    if (!placements) {
        return false;
    }
    g_autoptr(Json) wanted = json_object_new_array();
    JSON_EACH (item, names) {
        const char *name = json_object_get_string(item);
        json_append_text_once(wanted,
                              json_text_or(json_find(placements, "name", name), "device", name));
    }
    /* The cards that have vanished from `all`. */
    JSON_EACH (placement, placements) {
        json_append_text_once(wanted, json_text(placement, "device"));
    }
    return json_object_equal(wanted, json_get(watch, "wanted_devices")) ||
           store_set_wanted_devices(store, json_text(watch, "name"), wanted, error);
}

/* `gpu` describes the device if it is one of this machine's GPUs, and is NULL otherwise. */
static bool may_mean(const char *name, const char *id, const Json *gpu)
{
    return g_ascii_strcasecmp(name, id) == 0 || strcmp(name, "all") == 0 ||
           (gpu && (strcmp(name, "gpu") == 0 ||
                    g_strcmp0(name, json_object_get_string(json_get(gpu, "index"))) == 0));
}

bool placement_wants(Store *store, const Json *watch, const char *id, bool *wants, GError **error)
{
    const bool is_own_gpu = !device_name_is_remote(id) && !device_id_is_cpu(id);
    g_autoptr(Json) devices = is_own_gpu ? devices_list() : NULL;
    g_autoptr(Json) placements = store_list_placements(store, json_text(watch, "name"), error);
    const Json *gpu = json_find(json_get(devices, "items"), "id", id);
    const Json *names = json_get(watch, "devices");
    *wants = json_find(placements, "device", id) != NULL;
    JSON_EACH (item, json_length(names) > 0 ? names : json_get(watch, "wanted_devices")) {
        const char *name = json_object_get_string(item);
        *wants |= !json_find(placements, "name", name) && may_mean(name, id, gpu);
    }
    *wants &= gpu || !is_own_gpu;
    return placements != NULL;
}
