#include "harness/sampler.h"

#include "base/statistics.h"
#include "harness/channel.h"
#include "harness/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

enum {
    MIN_SAMPLES = 20,
    MIN_SAMPLES_PAST_CAP = 6, /* the fewest that give an interval */
    MIN_SAMPLES_FAR_PAST_CAP = 3,
    FAR_PAST_CAP = 20,
};

/* Half the width of the median's interval, as a share of it. */
static const double target_precision = 0.002;

/* Neighbouring samples share their luck, so even a narrow interval needs some of the time. */
static const double min_share_of_time = 0.2;

void sampler_start(Sampler *sampler, double max_seconds)
{
    *sampler = (Sampler){
        .started = monotonic_ns(),
        .max_time = max_seconds * 1e9,
        .next_look = MIN_SAMPLES,
    };
    if (getrandom(&sampler->random, sizeof sampler->random, 0) != sizeof sampler->random) {
        abort();
    }
}

void sampler_add(Sampler *sampler, double nanoseconds)
{
    if (sampler->count < MAX_SAMPLES) {
        sampler->samples[sampler->count++] = nanoseconds;
    }
}

static Estimate estimate(const Sampler *sampler)
{
    double sorted[MAX_SAMPLES];
    memcpy(sorted, sampler->samples, sampler->count * sizeof *sorted);
    return statistics_estimate(sorted, sampler->count);
}

double sampler_median(const Sampler *sampler)
{
    return estimate(sampler).median;
}

bool sampler_is_done(Sampler *sampler)
{
    channel_keep_alive();
    const double share_of_time = (double)(monotonic_ns() - sampler->started) / sampler->max_time;
    if (sampler->count >= sampler->next_look) {
        const Estimate current = estimate(sampler);
        sampler->is_precise = current.high - current.low <= 2 * target_precision * current.median;
        sampler->next_look = sampler->count + sampler->count / 4;
    }
    return sampler->count == MAX_SAMPLES ||
           (sampler->is_precise && share_of_time >= min_share_of_time) ||
           (share_of_time >= 1 && sampler->count >= MIN_SAMPLES_PAST_CAP) ||
           (share_of_time >= FAR_PAST_CAP && sampler->count >= MIN_SAMPLES_FAR_PAST_CAP);
}

bool sampler_picks(Sampler *sampler, int set)
{
    const bool picks = random_next(&sampler->random) % ++sampler->offered == 0;
    if (picks) {
        sampler->checked_set = set;
    }
    return picks;
}

void sampler_report(const Sampler *sampler, Json *reply)
{
    Json *samples = json_add_array(reply, "samples");
    for (size_t i = 0; i < sampler->count; i++) {
        json_append(samples, json_new_number(rint(sampler->samples[i] * 1000) / 1000));
    }
    json_set_int(reply, "checked_set", sampler->checked_set);
}
