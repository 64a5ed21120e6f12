#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* cmocka's; the product has a function of that name */

#include "harness/channel.h"
#include "harness/sampler.h"
#include "harness/support.h"

#include <fcntl.h>
#include <unistd.h>

static Sampler sampler;

/* The cap is so long that the time which the test takes is no share of it. */
static size_t samples_taken(double share_of_cap, double spread)
{
    const double cap_seconds = 1e6;
    sampler_start(&sampler, cap_seconds);
    sampler.started -= (uint64_t)(share_of_cap * cap_seconds * 1e9);
    uint64_t random = 1;
    while (!sampler_is_done(&sampler)) {
        sampler_add(&sampler, 1000 * (1 + spread * random_uniform(&random)));
    }
    return sampler.count;
}

static int discard_signs_of_life(void **state)
{
    (void)state;
    return dup2(open("/dev/null", O_WRONLY), CHANNEL_FD) == CHANNEL_FD ? 0 : -1;
}

static void stops_sooner_the_steadier_the_samples(void **state)
{
    (void)state;
    assert_int_equal(samples_taken(0.5, 0), 20);
    assert_in_range(samples_taken(0.5, 0.03), 50, 600);
    assert_int_equal(samples_taken(0.5, 1), MAX_SAMPLES);
}

static void does_not_trust_a_steady_start(void **state)
{
    (void)state;
    assert_int_equal(samples_taken(0.1, 0), MAX_SAMPLES);
}

static void passes_the_cap_for_an_interval_but_not_by_far(void **state)
{
    (void)state;
    assert_int_equal(samples_taken(1.1, 1), 6);
    assert_int_equal(samples_taken(25, 1), 3);
}

static void every_sample_is_as_likely_to_be_the_checked_one(void **state)
{
    (void)state;
    enum { SAMPLES = 10, EXPECTED = 2000 };
    int kept[SAMPLES] = {0};
    uint64_t seeds = 1;
    for (int trial = 0; trial < SAMPLES * EXPECTED; trial++) {
        sampler_start(&sampler, 1);
        sampler.random = random_next(&seeds);
        assert_true(sampler_picks(&sampler, 0));
        for (int i = 1; i < SAMPLES; i++) {
            sampler_picks(&sampler, i);
        }
        kept[sampler.checked_set]++;
    }
    for (int i = 0; i < SAMPLES; i++) {
        assert_in_range(kept[i], EXPECTED * 9 / 10, EXPECTED * 11 / 10);
    }
}

static void reports_samples_in_the_order_taken(void **state)
{
    (void)state;
    sampler_start(&sampler, 1);
    sampler_add(&sampler, 3);
    sampler_add(&sampler, 1.23456);
    sampler_add(&sampler, 2);
    assert_true(sampler_median(&sampler) == 2);
    Json *reply = json_object_new_object();
    sampler_report(&sampler, reply);
    assert_string_equal(json_print(json_get(reply, "samples")), "[3,1.235,2]");
    json_object_put(reply);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(stops_sooner_the_steadier_the_samples),
        cmocka_unit_test(does_not_trust_a_steady_start),
        cmocka_unit_test(passes_the_cap_for_an_interval_but_not_by_far),
        cmocka_unit_test(every_sample_is_as_likely_to_be_the_checked_one),
        cmocka_unit_test(reports_samples_in_the_order_taken),
    };
    return cmocka_run_group_tests(tests, discard_signs_of_life, NULL);
}
