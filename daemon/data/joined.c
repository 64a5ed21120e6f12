/*
 * Set-ups are the nodes of a graph, and joins with a factor are its edges. Each connected part is
 * scaled to the set-up that was used last. So a move back, or an old commit that is measured today,
 * needs no rule of its own: a point's scale follows from where it was measured.
 */
#include "data/joined.h"

#include "base/times.h"
#include "model/setup.h"
#include "store/joins.h"

static bool has_factor(const Join *join)
{
    return isfinite(join->measured.factor.median) && !join->is_withdrawn;
}

static void set_factor(Json *item, Estimate factor)
{
    json_set_number(item, "factor", factor.median);
    json_set_number(item, "low", factor.low);
    json_set_number(item, "high", factor.high);
}

static void set_place(Json *item, int64_t series, Json *setup)
{
    json_set_int(item, "series", series);
    json_set(item, "setup", json_object_get(setup));
}

static void add_end(Json *item, const char *name, JoinEnd end, double value)
{
    Json *about = json_add_object(item, name);
    set_place(about, end.series, end.setup);
    json_set_number(about, "value", value);
}

Json *joined_list_joins(Store *store, Json *series, GError **error)
{
    static const char withdrawn[] =
        "the reference's result on the old set-up is excluded or removed";
    g_autoptr(GPtrArray) joins = store_list_joins(store, series, error);
    Json *items = joins ? json_object_new_array() : NULL;
    EACH (const Join, join, joins) {
        Json *item = json_append_object(items);
        json_set_int(item, "id", join->id);
        json_set(item, "time", time_to_json(join->time));
        json_set(item, "changes", setup_changes(join->old.setup, join->new.setup));
        json_set_text(item, "commit", join->commit);
        json_set_flag(item, "paired", join->is_paired);
        json_set_id(item, "result", join->result);
        add_end(item, "old", join->old, join->measured.old_value);
        add_end(item, "new", join->new, join->measured.new_value);
        set_factor(item, has_factor(join) ? join->measured.factor : (Estimate){NAN, NAN, NAN});
        json_set_text(item, "reason", join->is_withdrawn ? withdrawn : join->reason);
    }
    return items;
}

/* One series on one set-up. */
typedef struct Node Node;
struct Node {
    int64_t series;
    Json *setup;
    int64_t last_used;  /* the time of its last result, or NEVER */
    const Node *target; /* to which it is scaled; NULL until that is known */
    Estimate factor;
    Json *joins;   /* the ids of those on the way to the target */
    size_t listed; /* its index in the answer's scales */
};
#define NEVER INT64_MIN

static void node_free(void *data)
{
    Node *node = data;
    json_object_put(node->setup);
    json_object_put(node->joins);
    g_free(node);
}

/* It is added if need be. Of several that agree with a partly known set-up, the last in use. */
static Node *find_node(GPtrArray *nodes, int64_t series, const Json *setup)
{
    Node *found = NULL;
    EACH (Node, node, nodes) {
        if (node->series == series && (!found || node->last_used > found->last_used) &&
            setups_agree(node->setup, setup)) {
            found = node;
        }
    }
    if (!found) {
        found = g_new(Node, 1);
        *found = (Node){series, json_object_new_object(), NEVER, .joins = json_object_new_array()};
        g_ptr_array_add(nodes, found);
    }
    json_merge(found->setup, setup);
    return found;
}

/* `homes` gets the node of each of its results, by the result's id. */
static bool add_series(Store *store, int64_t series, GPtrArray *nodes, GHashTable *homes,
                       GError **error)
{
    EACH (const Node, node, nodes) {
        if (node->series == series) {
            return true;
        }
    }
    g_autoptr(GPtrArray) footprints = store_list_footprints(store, series, error);
    const Json *setup = NULL;
    Node *node = NULL;
    EACH (const Footprint, footprint, footprints) {
        if (!node || footprint->setup != setup) {
            setup = footprint->setup;
            node = find_node(nodes, series, setup);
        }
        node->last_used = footprint->time;
        g_hash_table_insert(homes, g_memdup2(&footprint->result, sizeof(int64_t)), node);
    }
    return footprints != NULL;
}

typedef struct {
    const Join *join;
    Node *old;
    Node *new;
} Edge;

/* Scales the edge's other end, if it has `from` for one and the other has no scale yet. */
static Node *cross(const Edge *edge, const Node *from)
{
    Node *to = edge->new == from ? edge->old : edge->new;
    if ((edge->new != from && edge->old != from) || to->target) {
        return NULL;
    }
    const Estimate along = edge->join->measured.factor;
    const Estimate against = {1 / along.median, 1 / along.high, 1 / along.low};
    const Estimate step = to == edge->old ? along : against;
    to->target = from->target;
    to->factor = (Estimate){from->factor.median * step.median, from->factor.low * step.low,
                            from->factor.high * step.high};
    json_append(to->joins, json_object_new_int64(edge->join->id));
    JSON_EACH (id, from->joins) {
        json_append(to->joins, json_object_get(id));
    }
    return to;
}

/* Breadth first, so that each set-up is reached by the fewest joins. `edges` are newest first. */
static void scale_to(Node *target, const GPtrArray *edges)
{
    g_autoptr(GPtrArray) reached = g_ptr_array_new();
    target->target = target;
    target->factor = (Estimate){1, 1, 1};
    g_ptr_array_add(reached, target);
    EACH (const Node, from, reached) {
        EACH (const Edge, edge, edges) {
            Node *to = cross(edge, from);
            if (to) {
                g_ptr_array_add(reached, to);
            }
        }
    }
}

static int last_used_first(const void *left, const void *right)
{
    const Node *a = *(Node *const *)left;
    const Node *b = *(Node *const *)right;
    return (a->last_used < b->last_used) - (a->last_used > b->last_used);
}

/* Those of the series and of all that joins link it to, with their scales, the last used first. */
static GPtrArray *list_nodes(Store *store, int64_t series, GHashTable *homes, GError **error)
{
    g_autoptr(GPtrArray) joins = store_list_joins_of(store, series, error);
    g_autoptr(GPtrArray) nodes = g_ptr_array_new_with_free_func(node_free);
    g_autoptr(GPtrArray) edges = g_ptr_array_new_with_free_func(g_free);
    EACH (const Join, join, joins) {
        if (!add_series(store, join->old.series, nodes, homes, error) ||
            !add_series(store, join->new.series, nodes, homes, error)) {
            return NULL;
        }
        if (has_factor(join)) {
            const Edge edge = {join, find_node(nodes, join->old.series, join->old.setup),
                               find_node(nodes, join->new.series, join->new.setup)};
            g_ptr_array_insert(edges, 0, g_memdup2(&edge, sizeof edge));
        }
    }
    g_ptr_array_sort(nodes, last_used_first);
    EACH (Node, node, nodes) {
        if (!node->target) {
            scale_to(node, edges);
        }
    }
    return joins ? g_steal_pointer(&nodes) : NULL;
}

static void describe_node(const Node *node, Json *item)
{
    json_set(item, "setup", json_object_get(node->setup));
    set_place(json_add_object(item, "target"), node->target->series, node->target->setup);
    set_factor(item, node->factor);
    json_set(item, "changes", setup_changes(node->setup, node->target->setup));
    json_set(item, "joins", json_object_get(node->joins));
}

/* `home` is NULL for a trial, and in a series without joins. */
static void scale_point(Json *point, const Node *home)
{
    const bool is_scaled = home && home->target != home;
    json_set(point, "scale", home ? json_object_new_uint64(home->listed) : NULL);
    json_set_number(point, "scaled",
                    is_scaled ? json_number(point, "value") * home->factor.median : NAN);
}

bool joined_scale_points(Store *store, int64_t series, Json *page, GError **error)
{
    g_autoptr(GHashTable) homes = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    g_autoptr(GPtrArray) nodes = list_nodes(store, series, homes, error);
    if (!nodes) {
        return false;
    }
    Json *scales = json_add_array(page, "scales");
    EACH (Node, node, nodes) {
        if (node->series == series && node->last_used != NEVER) {
            node->listed = json_length(scales);
            describe_node(node, json_append_object(scales));
        }
    }
    /* The store gives them as text that is ready to send. */
    Json *points = json_tokener_parse(json_print(json_get(page, "items")));
    JSON_EACH (point, points) {
        const int64_t result = json_int(point, "result");
        scale_point(point, g_hash_table_lookup(homes, &result));
    }
    json_set(page, "items", points);
    return points || fail(error, ERROR_FAILED, "cannot read the points of series %" PRId64, series);
}
