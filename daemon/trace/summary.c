/* Ranges, kernels, calls and copies, each grouped and longest first. */
#include "trace/results.h"

#include "base/statistics.h"
#include "trace/findings.h"

enum { MAX_LISTED = 500, MAX_SECTIONS = 20, FEWEST_ITERATIONS = 3 };

/* Names are compared as pointers. */
typedef struct {
    const char *name;
    const char *domain;
    int32_t shape[6];
} Key;

typedef struct {
    Key key;
    GArray *durations;
    double total;
    double self_time;
    double gpu_time;
    double extra; /* bytes of copies; failures of calls */
    const void *first;
} Group;

typedef struct {
    GHashTable *by_key;
    GPtrArray *list;
} Groups;

static guint hash_key(const void *data)
{
    const Key *key = data;
    return g_direct_hash(key->name) * 31 + g_direct_hash(key->domain) + (guint)key->shape[0] * 7 +
           (guint)key->shape[1];
}

static gboolean keys_equal(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(Key)) == 0;
}

static void group_free(void *group)
{
    g_array_unref(((Group *)group)->durations);
    g_free(group);
}

static Groups groups_new(void)
{
    return (Groups){g_hash_table_new(hash_key, keys_equal),
                    g_ptr_array_new_with_free_func(group_free)};
}

static void groups_clear(Groups *groups)
{
    g_hash_table_unref(groups->by_key);
    g_ptr_array_unref(groups->list);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Groups, groups_clear)

static Group *add(Groups *groups, Key key, const void *item, uint64_t nanoseconds)
{
    Group *group = g_hash_table_lookup(groups->by_key, &key);
    if (!group) {
        group = g_new(Group, 1);
        *group = (Group){key, g_array_new(false, false, sizeof(double)), .first = item};
        g_hash_table_insert(groups->by_key, &group->key, group);
        g_ptr_array_add(groups->list, group);
    }
    const double duration = (double)nanoseconds;
    g_array_append_val(group->durations, duration);
    group->total += duration;
    return group;
}

static int longest_first(const void *left, const void *right)
{
    const double a = (*(Group *const *)left)->total;
    const double b = (*(Group *const *)right)->total;
    return (a < b) - (a > b);
}

static void describe(Json *item, const Group *group, double all)
{
    double *durations = (void *)group->durations->data;
    const guint count = group->durations->len;
    const double mean = group->total / count;
    double squares = 0;
    for (guint i = 0; i < count; i++) {
        squares += (durations[i] - mean) * (durations[i] - mean);
    }
    json_set_text(item, "name", group->key.name);
    json_set_int(item, "count", count);
    json_set_number(item, "total", group->total);
    json_set_number(item, "share", group->total / all);
    json_set_number(item, "mean", mean);
    json_set_number(item, "median", statistics_median(durations, count));
    json_set_number(item, "min", durations[0]);
    json_set_number(item, "max", durations[count - 1]);
    json_set_number(item, "stddev", count > 1 ? sqrt(squares / (count - 1)) : 0);
}

static Json *report(Groups *groups, size_t most, void (*more)(Json *item, const Group *group))
{
    double all = 0;
    for (guint i = 0; i < groups->list->len; i++) {
        all += ((Group *)groups->list->pdata[i])->total;
    }
    g_ptr_array_sort(groups->list, longest_first);
    Json *items = json_object_new_array();
    for (guint i = 0; i < MIN(groups->list->len, most); i++) {
        Json *item = json_append_object(items);
        describe(item, groups->list->pdata[i], all);
        more(item, groups->list->pdata[i]);
    }
    return items;
}

static void describe_range(Json *item, const Group *group)
{
    json_set_text(item, "domain", group->key.domain);
    json_set_text(item, "style", group->key.shape[0] ? "StartEnd" : "PushPop");
    json_set_number(item, "self_time", group->self_time);
    json_set_number(item, "gpu_time", group->gpu_time);
}

static void describe_kernel(Json *item, const Group *group)
{
    const ProbeWork *work = group->first;
    Json *grid = json_add_array(item, "grid");
    Json *block = json_add_array(item, "block");
    for (int i = 0; i < 3; i++) {
        json_append(grid, json_object_new_int(work->grid[i]));
        json_append(block, json_object_new_int(work->block[i]));
    }
    json_set_int(item, "registers", work->registers);
    json_set_int(item, "shared_memory", work->shared_memory);
    json_set_int(item, "local_memory", work->local_memory);
}

static void describe_transfer(Json *item, const Group *group)
{
    json_set_number(item, "bytes", group->extra);
}

static void describe_call(Json *item, const Group *group)
{
    json_set_number(item, "unsuccessful", group->extra);
}

static void summarise_ranges(const Trace *trace, Json *entry, Json *about)
{
    g_auto(Groups) groups = groups_new();
    TRACE_EACH(const TraceRange, range, trace->ranges)
    {
        Group *group = add(&groups, (Key){range->name, range->domain, {range->is_started}}, range,
                           range->end - range->start);
        group->self_time += (double)range->self_time;
        group->gpu_time += (double)range->gpu_time;
    }
    Json *ranges = report(&groups, MAX_LISTED, describe_range);
    JSON_EACH (range, trace->work->len ? NULL : ranges) {
        json_set(range, "gpu_time", NULL);
    }
    json_set(entry, "ranges", ranges);
    json_set_int(about, "range_names", groups.list->len);
}

static void summarise_gpu(const Trace *trace, double wall_time, Json *entry, Json *about)
{
    g_auto(Groups) kernels = groups_new();
    g_auto(Groups) transfers = groups_new();
    g_auto(Groups) calls = groups_new();
    g_autoptr(GArray) busy = g_array_new(false, false, sizeof(Interval));
    TRACE_EACH(const TraceWork, work, trace->work)
    {
        const ProbeWork *is = &work->is;
        Key key = {.name = is->name ? is->name : work_kind_name(is->kind)};
        memcpy(key.shape, is->grid, sizeof is->grid);
        memcpy(key.shape + 3, is->block, sizeof is->block);
        add(is->name ? &kernels : &transfers, key, is, work_duration(work))->extra +=
            (double)is->bytes;
        g_array_append_val(busy, ((Interval){is->start, is->end}));
    }
    TRACE_EACH(const TraceCall, call, trace->calls)
    {
        add(&calls, (Key){.name = call->name}, call, call->end - call->start)->extra +=
            call->result != 0;
    }
    json_set(entry, "kernels", report(&kernels, MAX_LISTED, describe_kernel));
    json_set(about, "transfers", report(&transfers, MAX_LISTED, describe_transfer));
    json_set(about, "calls", report(&calls, MAX_LISTED, describe_call));
    json_set_int(about, "kernel_shapes", kernels.list->len);
    /* What a range launched can end after it. */
    json_set_number(about, "gpu_busy",
                    busy->len ? fmin((double)intervals_merge(busy) / wall_time, 1) : NAN);
}

/* Without a name, the loop is the longest range that repeats. */
static Json *summarise_loop(const Trace *trace, const Json *ranges, const char *name)
{
    const Json *loop = NULL;
    JSON_EACH (range, ranges) {
        if (!loop && (name ? json_text_is(range, "name", name)
                           : json_int(range, "count") >= FEWEST_ITERATIONS)) {
            loop = range;
        }
    }
    if (!loop) {
        return NULL;
    }
    g_auto(Groups) groups = groups_new();
    TRACE_EACH(const TraceRange, range, trace->ranges)
    {
        if (range->parent && json_text_is(loop, "name", range->parent) &&
            g_strcmp0(range->domain, json_text(loop, "domain")) == 0) {
            add(&groups, (Key){.name = range->name}, range, range->end - range->start)->gpu_time +=
                (double)range->gpu_time;
        }
    }
    const double iterations = json_number(loop, "count");
    Json *summary = json_object_new_object();
    json_copy(summary, loop, "name");
    json_copy(summary, loop, "count");
    json_copy(summary, loop, "mean");
    json_set_number(summary, "outside_sections", json_number(loop, "self_time") / iterations);
    Json *sections = json_add_array(summary, "sections");
    g_ptr_array_sort(groups.list, longest_first);
    for (guint i = 0; i < MIN(groups.list->len, MAX_SECTIONS); i++) {
        const Group *group = groups.list->pdata[i];
        Json *section = json_append_object(sections);
        json_set_text(section, "name", group->key.name);
        json_set_number(section, "time", group->total / iterations);
        json_set_number(section, "gpu_time", trace->work->len ? group->gpu_time / iterations : NAN);
    }
    return summary;
}

void trace_summarise(const Trace *trace, const char *loop, double wall_time, size_t samples,
                     Json *entry)
{
    Json *about = json_add_object(entry, "trace");
    json_set_flag(about, "complete", json_length(trace->problems) == 0);
    json_set(about, "problems", json_object_get(trace->problems));
    json_set_int(about, "samples", (int64_t)samples);
    json_set_number(about, "duration", wall_time);
    summarise_ranges(trace, entry, about);
    summarise_gpu(trace, wall_time, entry, about);
    json_set(about, "loop", summarise_loop(trace, json_get(entry, "ranges"), loop));
    g_autoptr(Json) facts = trace_facts(trace);
    json_copy(facts, entry, "kernels");
    json_set(entry, "findings", findings_from(facts));
}
