#include "model/regression.h"

const char *const regression_kind_names[KINDS] = {
    [KIND_SLOWER] = "slower",
    [KIND_FAILURE] = "failure",
    [KIND_IMPROVEMENT] = "improvement",
    [KIND_MACHINE] = "machine",
};

const StateRules state_rules[STATES] = {
    [STATE_SUSPECTED] = {"suspected", .is_open = true, .is_untriaged = true, .is_followed = true},
    [STATE_CONFIRMED] = {"confirmed", .is_open = true, .is_untriaged = true, .is_followed = true},
    [STATE_ACKNOWLEDGED] = {"acknowledged", .is_open = true, .is_followed = true},
    [STATE_ACCEPTED] = {.name = "accepted"},
    [STATE_DISMISSED] = {.name = "dismissed"},
    [STATE_FIXED] = {"fixed", .is_followed = true},
};

RegressionKind regression_kind_from_name(const char *name)
{
    RegressionKind kind = KINDS - 1;
    while (kind > 0 && g_strcmp0(name, regression_kind_names[kind]) != 0) {
        kind--;
    }
    return kind;
}

RegressionState regression_state_from_name(const char *name)
{
    RegressionState state = STATES - 1;
    while (state > 0 && g_strcmp0(name, state_rules[state].name) != 0) {
        state--;
    }
    return state;
}

static SeriesKey case_of(const SeriesKey *key)
{
    SeriesKey anywhere = *key;
    anywhere.project = NULL;
    anywhere.device = NULL;
    return anywhere;
}

gboolean is_same_case(const void *left, const void *right)
{
    const SeriesKey cases[] = {case_of(left), case_of(right)};
    return series_key_equal(&cases[0], &cases[1]);
}

guint case_hash(const void *key)
{
    const SeriesKey its = case_of(key);
    return series_key_hash(&its);
}

double cost_ratio(double before, double after, bool higher_is_better)
{
    if (!(before > 0 && after > 0)) {
        return NAN;
    }
    return higher_is_better ? before / after : after / before;
}

bool is_worse(double before, double after, bool higher_is_better)
{
    return higher_is_better ? after < before : after > before;
}
