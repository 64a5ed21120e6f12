#include "analysis/races.h"

typedef struct {
    double fixed;
    double slope;
} Line;

/* Where the GPU's lead begins or ends. */
typedef struct {
    const Race *win;
    const Race *beyond; /* its neighbour outside the range; NULL if nothing was measured there */
} Edge;

typedef struct {
    Edge from;
    Edge to;
} Range;

Winner race_winner(const Race *race)
{
    const double lead = log(race->cpu.time / race->gpu.time);
    /* As ratios, like the lead: a time that may be six times as long cannot hide a hundredfold. */
    const double noise =
        hypot(log1p(race->cpu.reading->uncertainty), log1p(race->gpu.reading->uncertainty));
    if (!(fabs(lead) > noise)) {
        return WINNER_NEITHER;
    }
    return lead > 0 ? WINNER_GPU : WINNER_CPU;
}

/* Each runs from a win to the last win before a loss, so that noise cannot break it in two. */
static GArray *find_ranges(const GArray *races)
{
    GArray *ranges = g_array_new(false, false, sizeof(Range));
    bool is_open = false;
    for (guint i = 0; i < races->len; i++) {
        const Race *race = &g_array_index(races, Race, i);
        const Winner winner = race_winner(race);
        if (winner != WINNER_GPU) {
            is_open &= winner == WINNER_NEITHER;
            continue;
        }
        if (!is_open) {
            const Range range = {.from = {race, i > 0 ? race - 1 : NULL}};
            g_array_append_val(ranges, range);
            is_open = true;
        }
        g_array_index(ranges, Range, ranges->len - 1).to =
            (Edge){race, i + 1 < races->len ? race + 1 : NULL};
    }
    return ranges;
}

/* Between two sizes each time is a fixed cost plus a slope, and so is their difference. */
static double edge_size(Edge edge)
{
    if (!edge.beyond) {
        return NAN;
    }
    const double behind = fmax(edge.beyond->gpu.time - edge.beyond->cpu.time, 0);
    const double ahead = edge.win->cpu.time - edge.win->gpu.time;
    return edge.beyond->size + (edge.win->size - edge.beyond->size) * behind / (behind + ahead);
}

/* ---- Fits ---------------------------------------------------------------------------------- */

/* Least squares of the relative errors, since the times span decades. Neither term is negative. */
static Line fit(const GArray *races, bool of_gpu, bool by_bytes)
{
    double ones = 0;
    double xs = 0;
    double one_squares = 0;
    double x_squares = 0;
    double products = 0;
    for (guint i = 0; i < races->len; i++) {
        const Race *race = &g_array_index(races, Race, i);
        const Entrant *entrant = of_gpu ? &race->gpu : &race->cpu;
        const double one = 1 / entrant->time;
        const double x =
            one * (by_bytes ? json_number(entrant->reading->result, "bytes") : race->size);
        ones += one;
        xs += x;
        one_squares += one * one;
        x_squares += x * x;
        products += one * x;
    }
    const double determinant = one_squares * x_squares - products * products;
    if (!(determinant > 1e-12 * one_squares * x_squares)) {
        return (Line){NAN, NAN};
    }
    const Line line = {(ones * x_squares - xs * products) / determinant,
                       (xs * one_squares - ones * products) / determinant};
    if (line.fixed < 0) {
        return (Line){0, xs / x_squares};
    }
    /* Rounding leaves a trace of a slope in times that are all the same. */
    const bool is_flat = line.slope * xs < 1e-9 * line.fixed * ones;
    return is_flat ? (Line){ones / one_squares, 0} : line;
}

static Line report_fit(const GArray *races, bool of_gpu, Json *object)
{
    const Line line = fit(races, of_gpu, false);
    json_set_number(object, "fixed", line.fixed);
    json_set_number(object, "per_item", line.slope);
    json_set_number(object, "per_byte", fit(races, of_gpu, true).slope);
    return line;
}

/* ---- Wording ------------------------------------------------------------------------------- */

/* An interpolated size gets three digits, and no exponent. */
static void append_edge(GString *text, const char *words, const char *axis, Edge edge)
{
    const double size = edge_size(edge);
    const double unit = pow(10, floor(log10(size)) - 2);
    g_string_append_printf(text, "%s about %s=%.15g", words, axis,
                           size == edge.beyond->size ? size : rint(size / unit) * unit);
}

/* "from about n=100 to about n=4000, and from about n=90000" */
static char *ranges_text(const GArray *ranges, const char *axis)
{
    GString *text = g_string_new(ranges->len == 0 ? "at no measured size" : "");
    for (guint i = 0; i < ranges->len; i++) {
        const Range *range = &g_array_index(ranges, Range, i);
        g_string_append(text, i > 0 ? ", and " : "");
        if (range->from.beyond) {
            append_edge(text, "from", axis, range->from);
        }
        if (range->to.beyond) {
            append_edge(text, range->from.beyond ? " to" : "up to", axis, range->to);
        }
        if (!range->from.beyond && !range->to.beyond) {
            g_string_append(text, "at every measured size");
        }
    }
    return g_string_free(text, false);
}

static const char *verb_of(const Race *race)
{
    static const char *const verbs[] = {
        [WINNER_NEITHER] = "is level", [WINNER_CPU] = "loses", [WINNER_GPU] = "wins"};
    return verbs[race_winner(race)];
}

/* ": it loses at 10, wins at 100 and loses at 1000", from the races on both sides of each edge. */
static void append_evidence(GString *text, const GArray *ranges)
{
    g_autoptr(GPtrArray) cited = g_ptr_array_new();
    for (guint i = 0; i < 2 * ranges->len; i++) {
        const Range *range = &g_array_index(ranges, Range, i / 2);
        const Edge edge = i % 2 ? range->to : range->from;
        const Race *in_order[] = {i % 2 ? edge.win : edge.beyond, i % 2 ? edge.beyond : edge.win};
        for (int k = 0; edge.beyond && k < 2; k++) {
            if (cited->len == 0 || cited->pdata[cited->len - 1] != in_order[k]) {
                g_ptr_array_add(cited, (void *)in_order[k]);
            }
        }
    }
    for (guint i = 0; i < cited->len; i++) {
        const Race *race = cited->pdata[i];
        const char *joint = i + 1 < cited->len ? "," : " and";
        const bool is_like_last = i > 0 && race_winner(race) == race_winner(cited->pdata[i - 1]);
        if (is_like_last) {
            g_string_append_printf(text, " to %.15g", race->size);
        } else {
            g_string_append_printf(text, "%s %s at %.15g", i == 0 ? ": it" : joint, verb_of(race),
                                   race->size);
        }
    }
    g_string_append_c(text, '.');
}

/* A win at the smallest size says nothing of where the lead begins. */
static void append_always(GString *text, const GArray *races, const char *axis)
{
    const double smallest = g_array_index(races, Race, 0).size;
    if (races->len == 1) {
        g_string_append_printf(text, "The GPU wins at %s=%.15g, the only measured size.", axis,
                               smallest);
        return;
    }
    bool wins_all = true;
    for (guint i = 0; i < races->len; i++) {
        wins_all &= race_winner(&g_array_index(races, Race, i)) == WINNER_GPU;
    }
    g_string_append_printf(text, "The GPU wins%s at every measured size, from %s=%.15g.",
                           wins_all ? "" : " or is level", axis, smallest);
    if (smallest > 1) {
        g_string_append(text, " Measure smaller ones to find where it starts to.");
    }
}

static void append_never(GString *text, const Json *item, const GArray *races, const char *axis)
{
    const Json *gpu = json_get(item, "gpu_fit");
    const double steeper =
        json_number(gpu, "per_item") / json_number(json_get(item, "cpu_fit"), "per_item");
    g_string_append(text, "The GPU wins at no measured size");
    if (json_text_is(item, "reason", "dispatch")) {
        g_autofree char *fixed = duration_text(json_number(gpu, "fixed"));
        g_string_append_printf(text,
                               ": its fixed dispatch cost of %s would be repaid from about %s=%.0f",
                               fixed, axis, json_number(item, "smallest_batch"));
    } else if (json_text_is(item, "reason", "bandwidth") && isfinite(steeper)) {
        g_string_append_printf(text,
                               ": it has no bandwidth to gain, since each further item costs it "
                               "%.*f times the CPU's",
                               steeper < 10 ? 1 : 0, steeper);
    } else if (races->len == 1) {
        g_string_append(text, ": one size cannot tell why");
    }
    g_string_append_c(text, '.');
    for (guint i = races->len; i-- > 0;) {
        const Race *race = &g_array_index(races, Race, i);
        if (race_winner(race) == WINNER_NEITHER) {
            g_string_append_printf(text, " At %s=%.15g the difference is within the noise.", axis,
                                   race->size);
            break;
        }
    }
}

static void append_failures(GString *text, const Json *failed, const char *axis)
{
    const size_t count = json_length(failed);
    if (count == 1) {
        g_string_append_printf(text, " It has no good result at %s=%.15g.", axis,
                               json_object_get_double(json_at(failed, 0)));
    } else if (count > 1) {
        g_string_append_printf(text, " It has no good result at %zu other sizes.", count);
    }
}

/* ---- Outcomes ------------------------------------------------------------------------------ */

typedef enum { OUTCOME_NEVER, OUTCOME_PARTLY, OUTCOME_CROSSES, OUTCOME_ALWAYS } Outcome;

static Outcome outcome_of(const GArray *ranges)
{
    if (ranges->len == 0) {
        return OUTCOME_NEVER;
    }
    const Range *last = &g_array_index(ranges, Range, ranges->len - 1);
    if (last->to.beyond) {
        return OUTCOME_PARTLY;
    }
    return last->from.beyond ? OUTCOME_CROSSES : OUTCOME_ALWAYS;
}

/* The size at which two lines meet, unless a race says otherwise: the GPU loses above it, or wins
 * below it. Caches bend the true lines. */
static double smallest_batch(const GArray *races, Line cpu, Line gpu)
{
    if (!(gpu.slope < cpu.slope)) {
        return NAN;
    }
    const double batch = fmax(ceil((gpu.fixed - cpu.fixed) / (cpu.slope - gpu.slope)), 1);
    for (guint i = 0; i < races->len; i++) {
        const Race *race = &g_array_index(races, Race, i);
        if (race_winner(race) == (race->size < batch ? WINNER_GPU : WINNER_CPU)) {
            return NAN;
        }
    }
    return batch;
}

static void report_fits(const GArray *races, Outcome outcome, Json *item)
{
    const Line cpu = report_fit(races, false, json_add_object(item, "cpu_fit"));
    const Line gpu = report_fit(races, true, json_add_object(item, "gpu_fit"));
    const double batch = smallest_batch(races, cpu, gpu);
    json_set_number(item, "smallest_batch", batch);
    const char *reason = NULL;
    if (batch >= g_array_index(races, Race, races->len - 1).size) {
        reason = "dispatch";
    } else if (gpu.slope > cpu.slope) {
        reason = "bandwidth";
    }
    json_set_text(item, "reason", outcome == OUTCOME_NEVER ? reason : NULL);
}

static void report_ranges(const GArray *ranges, Json *list)
{
    for (guint i = 0; i < ranges->len; i++) {
        Json *range = json_append_object(list);
        json_set_number(range, "from", edge_size(g_array_index(ranges, Range, i).from));
        json_set_number(range, "to", edge_size(g_array_index(ranges, Range, i).to));
    }
}

void races_conclude(const GArray *races, const char *axis, Json *item)
{
    static const char *const names[] = {
        [OUTCOME_NEVER] = "never",
        [OUTCOME_PARTLY] = "partly",
        [OUTCOME_CROSSES] = "crosses",
        [OUTCOME_ALWAYS] = "always",
    };
    g_autoptr(GArray) ranges = find_ranges(races);
    const Outcome outcome = outcome_of(ranges);
    g_autofree char *wins = ranges_text(ranges, axis);
    json_set_text(item, "outcome", names[outcome]);
    json_set_text(item, "wins", wins);
    report_ranges(ranges, json_add_array(item, "ranges"));
    report_fits(races, outcome, item);

    g_autoptr(GString) sentence = g_string_new("");
    double size = NAN;
    switch (outcome) {
    case OUTCOME_NEVER:
        append_never(sentence, item, races, axis);
        break;
    case OUTCOME_PARTLY:
        g_string_append_printf(sentence, "The GPU wins only %s", wins);
        append_evidence(sentence, ranges);
        break;
    case OUTCOME_CROSSES:
        size = edge_size(g_array_index(ranges, Range, ranges->len - 1).from);
        g_string_append_printf(sentence, "The GPU wins %s", wins);
        append_evidence(sentence, ranges);
        break;
    case OUTCOME_ALWAYS:
        size = g_array_index(races, Race, 0).size;
        append_always(sentence, races, axis);
        break;
    }
    append_failures(sentence, json_get(item, "failed"), axis);
    json_set_number(item, "size", size);
    json_set_text(item, "sentence", sentence->str);
}
