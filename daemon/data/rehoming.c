#include "data/rehoming.h"

#include "base/files.h"
#include "host/devices.h"
#include "store/moving.h"
#include "store/site.h"

#include <errno.h>
#include <stdio.h>

#define MACHINE_FACT "backed up on"

bool rehoming_note_machine(Store *store, GError **error)
{
    g_autofree char *machine = devices_describe_machine();
    return store_set_fact(store, MACHINE_FACT, machine, error);
}

static bool has_card(const Json *cards, const Json *card)
{
    return json_find(cards, "id", json_text(card, "id")) != NULL;
}

/* A GPU that is not `used`; of that model, unless it is NULL. */
static Json *find_spare(const Json *present, const Json *used, const char *model)
{
    JSON_EACH (device, present) {
        if (json_text_is(device, "kind", "gpu") && !has_card(used, device) &&
            (!model || json_text_is(device, "name", model))) {
            return device;
        }
    }
    return NULL;
}

static bool move_clones(const char *files, const char *old, const char *new, GError **error)
{
    g_autofree char *root = g_build_filename(files, "watches", NULL);
    g_auto(GStrv) watches = list_directory(root, NULL);
    for (char **watch = watches; watch && *watch; watch++) {
        g_autofree char *from = g_build_filename(root, *watch, old, NULL);
        g_autofree char *to = g_build_filename(root, *watch, new, NULL);
        if (!g_file_test(to, G_FILE_TEST_EXISTS) && rename(from, to) != 0 && errno != ENOENT) {
            return fail(error, ERROR_FAILED, "cannot move %s: %s", from, g_strerror(errno));
        }
    }
    return true;
}

typedef struct {
    Store *store;
    const char *files;
    const Json *present;
    Json *used;
    Json *homeless;
} Move;

static bool place_cards(Move *move, bool takes_any_model, GError **error)
{
    g_autoptr(Json) cards = move->homeless;
    move->homeless = json_object_new_array();
    JSON_EACH (card, cards) {
        const char *model = json_text_or(card, "name", "a GPU");
        Json *spare = find_spare(move->present, move->used, takes_any_model ? NULL : model);
        if (!spare) {
            json_append(move->homeless, json_object_get(card));
            continue;
        }
        const char *old = json_text(card, "id");
        const char *new = json_text(spare, "id");
        say("%s (%s) takes the place of %s (%s).", new, json_text(spare, "name"), old, model);
        json_append(move->used, json_object_get(spare));
        if (!store_replace_card(move->store, card, spare, error) ||
            !move_clones(move->files, old, new, error)) {
            return false;
        }
    }
    return true;
}

static bool replace_cards(Store *store, const char *files, GError **error)
{
    g_autoptr(Json) used = store_list_used_cards(store, error);
    if (json_length(used) == 0) {
        return used != NULL;
    }
    g_autoptr(Json) devices = devices_list();
    Move move = {store, files, json_get(devices, "items"), used, json_object_new_array()};
    JSON_EACH (card, used) {
        if (!has_card(move.present, card)) {
            json_append(move.homeless, json_object_get(card));
        }
    }
    const bool is_done = place_cards(&move, false, error) && place_cards(&move, true, error);
    JSON_EACH (card, is_done ? move.homeless : NULL) {
        say("No GPU here is free to take the place of %s, so the campaigns and watches on it cannot "
            "run. Restore where one is, if that card is gone for good.",
            json_text(card, "id"));
    }
    json_object_put(move.homeless);
    return is_done;
}

bool rehoming_adapt(Store *store, const char *files, GError **error)
{
    g_autofree char *before = store_get_fact(store, MACHINE_FACT, error);
    g_autofree char *now = devices_describe_machine();
    return before && store_doubt_builds(store, strcmp(before, now) != 0, error) &&
           replace_cards(store, files, error);
}
