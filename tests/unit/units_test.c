/* Units as programs spell them, and values as people read them. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail

#include "base/wording.h"
#include "model/units.h"

/* `spellings` are parted by commas. */
static void expect(const char *spellings, const char *name, double scale, Quantity quantity)
{
    g_auto(GStrv) texts = g_strsplit(spellings, ",", -1);
    for (char **text = texts; *text; text++) {
        const Unit unit = unit_parse(*text);
        g_autofree char *got =
            g_strdup_printf("%s: %.12g %s %d", *text, unit.scale, unit.name, unit.quantity);
        g_autofree char *wanted =
            g_strdup_printf("%s: %.12g %s %d", *text, scale, name ? name : *text, quantity);
        assert_string_equal(got, wanted);
        const Unit again = unit_parse(unit.name);
        assert_string_equal(again.name, unit.name);
        assert_true(again.scale == 1 && again.quantity == quantity);
    }
}

static void times_are_kept_in_nanoseconds(void **state)
{
    (void)state;
    expect("ns,NS,nsec,nanoseconds", "ns", 1, QUANTITY_TIME);
    expect("us,µs,μs,usec,uS,Microseconds", "ns", 1e3, QUANTITY_TIME);
    expect("ms,MS,mS,msec, ms ,milliseconds", "ns", 1e6, QUANTITY_TIME);
    expect("s,S,sec,secs,Seconds", "ns", 1e9, QUANTITY_TIME);
    expect("min", "ns", 60e9, QUANTITY_TIME);
    expect("ms/token,msec per token", "ns/token", 1e6, QUANTITY_OTHER);
}

static void sizes_are_kept_in_bytes(void **state)
{
    (void)state;
    expect("B,bytes,Byte", "B", 1, QUANTITY_SIZE);
    expect("kB,KB,kb,kbytes,kilobytes", "B", 1e3, QUANTITY_SIZE);
    expect("KiB,kib", "B", 1024, QUANTITY_SIZE);
    expect("MiB", "B", 1048576, QUANTITY_SIZE);
    expect("KiB/op", "B/op", 1024, QUANTITY_SIZE);
}

static void rates_are_kept_by_the_second(void **state)
{
    (void)state;
    expect("GB/s,gb/s,GB/sec,GB / s,GBps,GByte/s,GB/S", "GB/s", 1, QUANTITY_RATE);
    expect("MB/s,kB/ms,megabytes per second", "GB/s", 1e-3, QUANTITY_RATE);
    expect("GiB/s", "GB/s", 1.073741824, QUANTITY_RATE);
    expect("B/s,bytes_per_second", "GB/s", 1e-9, QUANTITY_RATE);
    expect("TFLOPS,TFLOP/s,tflops,TFLOPs,TFlops/s", "GFLOP/s", 1e3, QUANTITY_RATE);
    expect("tokens/s,tok/s,Tokens/sec,tokens per second", "tokens/s", 1, QUANTITY_RATE);
    expect("ktok/s,K tokens/s", "tokens/s", 1e3, QUANTITY_RATE);
    expect("it/s,iter/sec", "it/s", 1, QUANTITY_RATE);
    expect("ops/sec,op/s,OPS", "ops/s", 1, QUANTITY_RATE);
    expect("Mops/s,ops/us,MOPS", "ops/s", 1e6, QUANTITY_RATE);
    expect("M/s", "1/s", 1e6, QUANTITY_RATE);
    expect("FPS,frames/s", "fps", 1, QUANTITY_RATE);
    expect("tok/sec/GPU", "tokens/s/GPU", 1, QUANTITY_RATE);
    expect("GTEPS,gteps,GTEP/s", "GTEPS", 1, QUANTITY_RATE);
    expect("MTEPS", "GTEPS", 1e-3, QUANTITY_RATE);
    expect("GUPS,GUP/s", "GUPS", 1, QUANTITY_RATE);
    expect("GLUPS,GLUP/s", "MLUPS", 1e3, QUANTITY_RATE);
    expect("GCUPS", "GCUPS", 1, QUANTITY_RATE);
    expect("Mpps", "pps", 1e6, QUANTITY_RATE);
    expect("ns/day,ns per day", "ns/day", 1, QUANTITY_RATE);
    expect("us/day", "ns/day", 1e3, QUANTITY_RATE);
    expect("ns/hour", "ns/day", 24, QUANTITY_RATE);
    expect("jobs/day", "jobs/s", 1.0 / 86400, QUANTITY_RATE);
    expect("hours/ns,days/ns,steps,groups,cycles", NULL, 1, QUANTITY_OTHER);
    expect("Migrations/sec", "Migrations/s", 1, QUANTITY_RATE);
}

static void what_only_looks_alike_stays_apart(void **state)
{
    (void)state;
    expect("Mb,Mbit", "bit", 1e6, QUANTITY_SIZE);
    expect("Mb/s,Mbps,mbps,Mbit/s", "Gbit/s", 1e-3, QUANTITY_RATE);
    expect("MS/s,GBPS,m/s", NULL, 1, QUANTITY_RATE);
    expect("b,m,M,%,ms/s,FLOPs,ops,tokens,allocs/op,s ms,/", NULL, 1, QUANTITY_OTHER);
    expect(" points ", "points", 1, QUANTITY_OTHER);
}

static void expect_text(double value, const char *unit, const char *wanted)
{
    const Unit kept = unit_parse(unit);
    g_autofree char *text = value_text(unit_convert(kept, value), kept.name);
    assert_string_equal(text, wanted);
}

static void values_read_as_they_were_written(void **state)
{
    (void)state;
    expect_text(1.8, "MiB", "1.8 MiB");
    expect_text(900, "B", "900 B");
    expect_text(512.5, "MB/s", "512.5 MB/s");
    expect_text(1200, "GB/s", "1200 GB/s");
    expect_text(312, "TFLOPS", "312 TFLOP/s");
    expect_text(2.5, "Mops/s", "2500000 ops/s");
    expect_text(12.34, "ms/token", "12.34 ms/token");
    expect_text(0, "errors", "0 errors");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(times_are_kept_in_nanoseconds),
        cmocka_unit_test(sizes_are_kept_in_bytes),
        cmocka_unit_test(rates_are_kept_by_the_second),
        cmocka_unit_test(what_only_looks_alike_stays_apart),
        cmocka_unit_test(values_read_as_they_were_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
