/* Chooses the detector's constants by cross-validation: validate DIRECTORY. docs/performance.md
 * describes the directory, the method and the scores. */
#include "analysis/changes.h"
#include "analysis/shift.h"

#include <glib.h>
#include <math.h>
#include <stdio.h>

enum {
    MARGIN = 5,     /* rows by which a right answer may miss the step */
    SAME_ALERT = 2, /* rows by which an alert may move and not be a second one */
    DEADLINE = 3,   /* points at the new level, by which the alert must come */
    WARM_UP = 15,   /* points before the first night */
    REPLANTINGS = 6,
    LEAST_BEFORE = 20,
    LEAST_AFTER = 12,
};

static const double gains[] = {8, 9, 10, 12};
static const double youngs[] = {4, 6, 8};
static const double doubts[] = {8, 16, 32};
static const double wanders[] = {0.003, 0.005, 0.008};
enum {
    TUNINGS =
        G_N_ELEMENTS(gains) * G_N_ELEMENTS(youngs) * G_N_ELEMENTS(doubts) * G_N_ELEMENTS(wanders)
};

typedef enum { WHOLE, NIGHTLY, SCORES } Score;
typedef enum { LABELLED, REPLANTED, PLANTINGS } Planting;
typedef enum { SOURCE, BENCHMARK, GROUPINGS } Grouping;

/* False alarms in 1,000 points. In choosing, that many weigh as much as 0.02 of F1. */
static const double allowed[SCORES] = {0.3, 1.5};

typedef struct {
    double steps;
    double hits;
    double false_alarms;
    double points;
} Tally;

typedef struct {
    Tally of[PLANTINGS][SCORES];
} Outcome;

typedef struct {
    GQuark groups[GROUPINGS];
    Outcome outcomes[TUNINGS];
} History;

static double pick(const double *choices, size_t count, size_t *number)
{
    const double choice = choices[*number % count];
    *number /= count;
    return choice;
}

static Sensitivity sensitivity_of(size_t number)
{
    Sensitivity sensitivity;
    sensitivity.gain = pick(gains, G_N_ELEMENTS(gains), &number);
    sensitivity.young = pick(youngs, G_N_ELEMENTS(youngs), &number);
    sensitivity.doubt = pick(doubts, G_N_ELEMENTS(doubts), &number);
    sensitivity.wander = pick(wanders, G_N_ELEMENTS(wanders), &number);
    return sensitivity;
}

/* Scoring. */

static GArray *find_rises(const double *values, int count, Sensitivity sensitivity)
{
    GArray *rises = g_array_new(false, false, sizeof(int));
    size_t found = 0;
    g_autofree Change *changes = changes_find_with(values, (size_t)count, sensitivity, &found);
    for (size_t i = 0; i < found; i++) {
        const int index = (int)changes[i].index;
        if (changes[i].after > changes[i].before) {
            g_array_append_val(rises, index);
        }
    }
    return rises;
}

static bool has_near(const GArray *indexes, int index, int margin)
{
    for (guint i = 0; i < indexes->len; i++) {
        if (abs(g_array_index(indexes, int, i) - index) <= margin) {
            return true;
        }
    }
    return false;
}

static Tally score_whole(const double *quiet, const double *stepped, int count, int step,
                         Sensitivity sensitivity)
{
    g_autoptr(GArray) in_quiet = find_rises(quiet, count, sensitivity);
    g_autoptr(GArray) in_stepped = find_rises(stepped, count, sensitivity);
    const bool is_hit = has_near(in_stepped, step, MARGIN);
    return (Tally){1, is_hit, in_quiet->len + in_stepped->len - is_hit, 2 * count};
}

static Tally score_nightly(const double *stepped, int count, int step, Sensitivity sensitivity)
{
    g_autoptr(GArray) alerts = g_array_new(false, false, sizeof(int));
    int delay = count;
    for (int seen = WARM_UP; seen <= count; seen++) {
        g_autoptr(GArray) rises = find_rises(stepped, seen, sensitivity);
        for (guint i = 0; i < rises->len; i++) {
            const int index = g_array_index(rises, int, i);
            if (has_near(alerts, index, SAME_ALERT)) {
                continue;
            }
            g_array_append_val(alerts, index);
            if (abs(index - step) <= MARGIN && seen > step) {
                delay = MIN(delay, seen - step);
            }
        }
    }
    return (Tally){1, delay <= DEADLINE, alerts->len - (delay < count), count};
}

static void add(Tally *sum, Tally tally)
{
    sum->steps += tally.steps;
    sum->hits += tally.hits;
    sum->false_alarms += tally.false_alarms;
    sum->points += tally.points;
}

static void plant(History *history, Planting planting, const double *quiet, int count, int step,
                  double ratio)
{
    g_autofree double *stepped = g_new(double, count);
    for (int i = 0; i < count; i++) {
        stepped[i] = quiet[i] * (i < step ? 1 : ratio);
    }
    for (size_t number = 0; number < TUNINGS; number++) {
        const Sensitivity sensitivity = sensitivity_of(number);
        Tally *tallies = history->outcomes[number].of[planting];
        add(&tallies[WHOLE], score_whole(quiet, stepped, count, step, sensitivity));
        add(&tallies[NIGHTLY], score_nightly(stepped, count, step, sensitivity));
    }
}

/* Reading. */

static G_NORETURN void refuse(const char *what, const char *why)
{
    g_printerr("%s: %s\n", what, why);
    exit(2);
}

/* Each row after the header, as its cells. */
static GPtrArray *read_table(const char *path, guint columns)
{
    g_autofree char *text = NULL;
    if (!g_file_get_contents(path, &text, NULL, NULL)) {
        refuse(path, "cannot be read");
    }
    g_auto(GStrv) lines = g_strsplit(g_strchomp(text), "\n", -1);
    GPtrArray *rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (guint i = 1; i < g_strv_length(lines); i++) {
        g_ptr_array_add(rows, g_strsplit(lines[i], ",", -1));
        if (g_strv_length(rows->pdata[i - 1]) < columns) {
            refuse(path, "a row has too few cells");
        }
    }
    return rows;
}

static void examine(History *history, const char *directory, char **label)
{
    const char *name = label[0];
    g_auto(GStrv) words = g_strsplit_set(name, "-@", -1);
    if (!g_str_has_suffix(name, ".step") || g_strv_length(words) < 2) {
        refuse(name, "is not named SOURCE-BENCHMARK@PART.step");
    }
    g_autofree char *benchmark = g_strconcat(words[0], "-", words[1], NULL);
    history->groups[SOURCE] = g_quark_from_string(words[0]);
    history->groups[BENCHMARK] = g_quark_from_string(benchmark);

    const int stem = (int)(strlen(name) - strlen(".step"));
    g_autofree char *path = g_strdup_printf("%s/planted/%.*s.quiet.csv", directory, stem, name);
    g_autoptr(GPtrArray) rows = read_table(path, 3);
    const int count = (int)rows->len;
    if (count < LEAST_BEFORE + LEAST_AFTER) {
        refuse(path, "has too few rows");
    }
    g_autofree double *forwards = g_new(double, count);
    g_autofree double *backwards = g_new(double, count);
    for (int i = 0; i < count; i++) {
        forwards[i] = g_ascii_strtod(((char **)rows->pdata[i])[2], NULL);
        backwards[count - 1 - i] = forwards[i];
    }
    const double ratio = 1 + g_ascii_strtod(label[3], NULL) / 100;
    plant(history, LABELLED, forwards, count, (int)g_ascii_strtoll(label[1], NULL, 10), ratio);
    g_autoptr(GRand) random = g_rand_new_with_seed(g_str_hash(name));
    for (int i = 0; i < REPLANTINGS; i++) {
        const int step = g_rand_int_range(random, LEAST_BEFORE, count - LEAST_AFTER + 1);
        plant(history, REPLANTED, i % 2 ? backwards : forwards, count, step, ratio);
    }
}

/* Choosing. */

static double f1(Tally tally)
{
    return 2 * tally.hits / (tally.hits + tally.false_alarms + tally.steps);
}

static double alarm_rate(Tally tally)
{
    return 1000 * tally.false_alarms / tally.points;
}

/* The sensitivity that does best on the histories outside a group. No history is in group 0. */
static size_t choose(const History *histories, size_t count, Grouping grouping, GQuark left_out)
{
    size_t best = 0;
    double most = -INFINITY;
    for (size_t number = 0; number < TUNINGS; number++) {
        double merit = 0;
        for (Score score = 0; score < SCORES; score++) {
            Tally sum = {0};
            for (const History *history = histories; history < histories + count; history++) {
                if (history->groups[grouping] != left_out) {
                    add(&sum, history->outcomes[number].of[LABELLED][score]);
                    add(&sum, history->outcomes[number].of[REPLANTED][score]);
                }
            }
            merit += f1(sum) - 0.02 * alarm_rate(sum) / allowed[score];
        }
        if (merit > most) {
            most = merit;
            best = number;
        }
    }
    return best;
}

static void report(const char *title, const History *histories, size_t count, Grouping grouping,
                   bool leaves_out)
{
    Outcome sum = {0};
    for (const History *history = histories; history < histories + count; history++) {
        const size_t number =
            choose(histories, count, grouping, leaves_out ? history->groups[grouping] : 0);
        for (Planting planting = 0; planting < PLANTINGS; planting++) {
            add(&sum.of[planting][WHOLE], history->outcomes[number].of[planting][WHOLE]);
            add(&sum.of[planting][NIGHTLY], history->outcomes[number].of[planting][NIGHTLY]);
        }
    }
    for (Planting planting = 0; planting < PLANTINGS; planting++) {
        const Tally *tallies = sum.of[planting];
        printf("| %s | %s | %.3f (%.2f) | %.3f (%.2f) |\n", title,
               planting == LABELLED ? "labelled" : "replanted", f1(tallies[WHOLE]),
               alarm_rate(tallies[WHOLE]), f1(tallies[NIGHTLY]), alarm_rate(tallies[NIGHTLY]));
    }
}

static void print_sensitivity(const char *title, Sensitivity sensitivity)
{
    printf("%s: gain %g, young %g, doubt %g, wander %g\n", title, sensitivity.gain,
           sensitivity.young, sensitivity.doubt, sensitivity.wander);
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        refuse("usage", "validate DIRECTORY");
    }
    g_autofree char *path = g_build_filename(argv[1], "labels.csv", NULL);
    g_autoptr(GPtrArray) labels = read_table(path, 4);
    if (labels->len == 0) {
        refuse(path, "has no rows");
    }
    g_autofree History *histories = g_new0(History, labels->len);
    for (guint i = 0; i < labels->len; i++) {
        examine(&histories[i], argv[1], labels->pdata[i]);
    }
    printf("| Left out | Steps | Whole series | Night by night |\n|---|---|---|---|\n");
    report("each benchmark", histories, labels->len, BENCHMARK, true);
    report("each source", histories, labels->len, SOURCE, true);
    report("nothing", histories, labels->len, SOURCE, false);
    print_sensitivity("Best on all", sensitivity_of(choose(histories, labels->len, SOURCE, 0)));
    print_sensitivity("In use", changes_sensitivity);
    return 0;
}
