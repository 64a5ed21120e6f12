#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail /* cmocka's; the product has a function of that name */

#include "harness/gpu_reading.h"

#include <math.h>

enum { NOTEBOOK = 10, DESKTOP, SERVER, OURS, VISITOR, ROW_TENANTS = 4 };

/* The list ends at a pid of 0. */
static GpuReading reading_of(const Tenant *tenants, double load)
{
    GpuReading reading = {.load = load};
    for (size_t i = 0; i < ROW_TENANTS && tenants[i].pid; i++) {
        reading.tenants[reading.tenant_count++] = tenants[i];
    }
    return reading;
}

static void a_gpu_is_free_unless_someone_works_on_it(void **state)
{
    (void)state;
    const struct {
        Tenant tenants[ROW_TENANTS];
        double load;
        bool follows_own_work;
        bool is_free;
    } rows[] = {
        {{{0}}, 0, false, true},
        {{{0}}, NAN, false, true},
        {{{0}}, 70, false, false},
        {{{0}}, 70, true, true},
        {{{NOTEBOOK, .load = 0}}, 0, false, true},
        {{{NOTEBOOK, .load = 0}}, 70, true, true},
        {{{NOTEBOOK, .load = 5}}, 0, false, false},
        {{{NOTEBOOK, .load = 5}}, 70, true, false},
        {{{NOTEBOOK, .load = NAN}}, 0, false, true},
        {{{NOTEBOOK, .load = NAN}}, 70, true, false},
        {{{NOTEBOOK, .load = NAN}}, NAN, false, false},
        {{{DESKTOP, .draws = true, .load = 20}}, 20, false, true},
        {{{DESKTOP, .draws = true, .load = 60}}, 60, true, false},
        {{{DESKTOP, .draws = true, .load = 9}, {NOTEBOOK, .load = 9}}, 18, false, false},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const GpuReading reading = reading_of(rows[i].tenants, rows[i].load);
        Outcome outcome = {0};
        assert_int_equal(gpu_reading_is_free(&reading, rows[i].follows_own_work, &outcome),
                         rows[i].is_free);
        assert_int_equal(outcome.kind, rows[i].is_free ? OUTCOME_OK : OUTCOME_BUSY);
    }
}

static void our_own_work_is_never_foreign(void **state)
{
    (void)state;
    const GpuReading before =
        reading_of((Tenant[ROW_TENANTS]){{.pid = NOTEBOOK}, {.pid = SERVER}}, 0);
    const Tenant ours = {OURS, .load = 90};
    const Tenant client = {OURS, .is_mps_client = true};
    const struct {
        Tenant tenants[ROW_TENANTS];
        size_t own_processes;
        bool is_foreign;
    } rows[] = {
        {{ours, {NOTEBOOK, .load = 0}}, 1, false},
        {{ours, {NOTEBOOK, .load = 8}}, 1, true},
        {{{OURS, .load = 1}, {VISITOR, .load = 0}}, 1, false},
        {{{OURS, .load = 1}, {VISITOR, .load = 95}}, 1, true},
        {{ours, {VISITOR, .load = 8}}, 1, true},
        {{ours, {VISITOR, .load = 8}}, 2, false},
        {{ours, {VISITOR, .draws = true, .load = 8}}, 1, false},
        {{{OURS, .load = NAN}, {NOTEBOOK, .load = NAN}}, 1, false},
        {{{OURS, .load = NAN}, {VISITOR, .load = NAN}}, 1, true},
        {{client, {SERVER, .load = 90}}, 1, false},
        {{client, {SERVER, .load = 90}, {VISITOR, .is_mps_client = true}}, 1, true},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const GpuReading now = reading_of(rows[i].tenants, 100);
        assert_int_equal(gpu_reading_shows_foreign_work(&before, &now, rows[i].own_processes),
                         rows[i].is_foreign);
    }
}

static void only_heat_and_the_hardware_throttle(void **state)
{
    (void)state;
    const double rated = 1000;
    const struct {
        unsigned long long reasons;
        double sm_mhz;
        const char *throttling;
        bool is_power_capped;
    } rows[] = {
        {REASON_POWER_CAP, 400, "", true},
        {REASON_POWER_CAP, 1100, "", false},
        {REASON_SOFTWARE_THERMAL | REASON_HARDWARE_SLOWDOWN, 1000, "", false},
        {REASON_SOFTWARE_THERMAL | REASON_POWER_CAP, 950, "heat", true},
        {REASON_HARDWARE_THERMAL, 1000, "heat", false},
        {REASON_HARDWARE_SLOWDOWN, 950, "", false},
        {REASON_HARDWARE_SLOWDOWN, 500, "a hardware slowdown", false},
        {REASON_IDLE | REASON_SOFTWARE_THERMAL | REASON_HARDWARE_SLOWDOWN, 210, "", false},
        {REASON_POWER_BRAKE, 1000, "its power brake", false},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        const GpuReading reading = {
            .sm_mhz = rows[i].sm_mhz, .max_sm_mhz = 1400, .clock_reasons = rows[i].reasons};
        const char *throttling = gpu_reading_throttling(&reading, rows[i].reasons, rated);
        assert_string_equal(throttling ? throttling : "", rows[i].throttling);
        assert_int_equal(gpu_reading_is_power_capped(&reading, rated), rows[i].is_power_capped);
    }
    const GpuReading changing = {.sm_mhz = 500,
                                 .max_sm_mhz = 1400,
                                 .clock_reasons = REASON_POWER_CAP | REASON_HARDWARE_SLOWDOWN};
    assert_null(gpu_reading_throttling(&changing, REASON_POWER_CAP, rated));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_gpu_is_free_unless_someone_works_on_it),
        cmocka_unit_test(our_own_work_is_never_foreign),
        cmocka_unit_test(only_heat_and_the_hardware_throttle),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
