#include "data/stored_change.h"

#include "analysis/shift.h"
#include "store/series.h"

enum { HISTORY = 40, SHORTEST_HISTORY = 6 };
static const double z_99 = 2.576;
static const double z_95 = 1.96;
static const double least_noise = 1e-4;
static const double least_change = 0.01;

const char *const change_reading_names[READINGS] = {
    [READING_FAILED] = "failed",   [READING_WORSE] = "worse",
    [READING_UNKNOWN] = "unknown", [READING_WITHIN_NOISE] = "within noise",
    [READING_BETTER] = "better",
};

/* Values are compared by their logarithms. Zero and below have none, and go by their difference. */
static double on_scale(double value, bool is_positive)
{
    return is_positive ? log(value) : value;
}

static double standard_error(const SideResult *result, bool is_positive)
{
    return (on_scale(result->high, is_positive) - on_scale(result->low, is_positive)) / (2 * z_95);
}

static bool is_count(const SideResult *result)
{
    return !result->is_time_or_rate && result->value == rint(result->value);
}

/* Of the change. The samples of one process share its luck, so the history comes first. */
static double find_noise(const GArray *recent, const SideResult *a, const SideResult *b,
                         bool is_positive, const char **source)
{
    double points[HISTORY];
    size_t count = 0;
    for (guint i = 0; i < recent->len; i++) {
        points[count] = on_scale(g_array_index(recent, double, i), is_positive);
        count += isfinite(points[count]) != 0;
    }
    const double within = hypot(standard_error(a, is_positive), standard_error(b, is_positive));
    if (count >= SHORTEST_HISTORY) {
        *source = "history";
        return fmax(G_SQRT2 * shift_noise(points, count, count / 2), within);
    }
    if (isfinite(within)) {
        *source = "samples";
        return within;
    }
    const bool is_exact = is_count(a) && is_count(b);
    *source = is_exact ? "exact" : NULL;
    return is_exact ? 0 : NAN;
}

static ChangeReading read_rise(double rise, double excess, bool is_positive)
{
    if (isnan(excess)) {
        return READING_UNKNOWN;
    }
    if (excess < 1 || (is_positive && fabs(expm1(rise)) < least_change)) {
        return READING_WITHIN_NOISE;
    }
    return rise > 0 ? READING_WORSE : READING_BETTER;
}

bool stored_change_measure(Store *store, const SideResult *a, const SideResult *b,
                           StoredChange *change, GError **error)
{
    g_autoptr(GArray) recent = store_list_recent_values(store, b->series, HISTORY, error);
    if (!recent) {
        return false;
    }
    const double before = a->status == STATUS_OK ? a->value : NAN;
    const double after = b->status == STATUS_OK ? b->value : NAN;
    const bool is_positive = !(before <= 0 || after <= 0);
    const double rise = (b->is_higher_better ? -1 : 1) *
                        (on_scale(after, is_positive) - on_scale(before, is_positive));
    *change = (StoredChange){.a = a->id, .b = b->id, .has_risen = rise > 0};
    const double noise = find_noise(recent, a, b, is_positive, &change->noise_from);
    const double floor = least_noise * (is_positive ? 1 : fmax(fabs(before), fabs(after)));
    change->excess = fabs(rise) / (z_99 * (isnan(noise) ? NAN : fmax(noise, floor)));
    if (is_positive) {
        change->ratio = b->is_higher_better ? before / after : after / before;
        change->margin = z_99 * noise;
    } else {
        change->ratio = rise == 0 ? 1 : NAN;
        change->margin = NAN;
        change->excess = rise == 0 ? 0 : change->excess;
    }
    const bool has_failed = a->status == STATUS_OK && b->status != STATUS_OK;
    change->reading = has_failed ? READING_FAILED : read_rise(rise, change->excess, is_positive);
    return true;
}

ChangeReading stored_change_direction(const StoredChange *change)
{
    if (change->reading != READING_UNKNOWN || isnan(change->ratio)) {
        return change->reading;
    }
    if (fabs(change->ratio - 1) < least_change) {
        return READING_WITHIN_NOISE;
    }
    return change->has_risen ? READING_WORSE : READING_BETTER;
}

/* A change to or from zero is beyond any ratio. */
static double size(const StoredChange *change)
{
    if (isnan(change->ratio)) {
        return change->has_risen ? INFINITY : 0;
    }
    return change->ratio;
}

int stored_change_compare(const void *left, const void *right)
{
    const StoredChange *a = left;
    const StoredChange *b = right;
    if (stored_change_direction(a) != stored_change_direction(b)) {
        return stored_change_direction(a) < stored_change_direction(b) ? -1 : 1;
    }
    if (size(a) != size(b)) {
        return size(a) > size(b) ? -1 : 1;
    }
    return (a->b > b->b) - (a->b < b->b);
}
