/* Which output holds results in no known format, and which is only a program's chatter. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#undef fail
#include "frontends/command/printed_figures.h"

static const struct {
    const char *output;
    PrintedFigures expected;
} rows[] = {
    {"benchmark,time_ms\nsum,1.5\n", PRINTED_TABLE},
    {"name;Zeit (ms)\r\nsum;1,5\r\n", PRINTED_TABLE},
    {"kernel\tn\tGB/s\ncopy\t1024\t900.5\n", PRINTED_TABLE},
    {"| case | median |\n|---|---:|\n| sum | 12.5 |\n", PRINTED_TABLE},
    {"benchmark value unit\nsum 100.0 us\n", PRINTED_TABLE},
    {"Running\n-----\nBenchmark   Time   CPU   Iterations\n-----\nBM_sum/8   12 ns   12 ns   "
     "5000\n",
     PRINTED_TABLE},
    {"BenchmarkSum-8   1000   1234 ns/op\nBenchmarkMax-8   1000   99 ns/op\n", PRINTED_TABLE},
    {"load 10.0 ms\nsave 20.0 ms\n", PRINTED_TABLE},
    {"n=1024: 12.3ms\nn=2048: 25.1ms\n", PRINTED_TABLE},
    {"copy: 812 GB/s\ntriad: 790 GB/s\n", PRINTED_TABLE},
    {"      N   Triton   Torch\n0  256.0  480.1  512.9\n1  512.0  655.3  701.0\n", PRINTED_TABLE},
    {"name,size,best\nsum,1024,1.5\nmax,1024,1.25\n", PRINTED_TABLE},
    {"name   time\nload   \033[32m12.3 ms\033[0m\n", PRINTED_TABLE},
    {"{\n \"benchmark\": \"a\",\n \"unit\": \"ms\",\n \"value\": 1.2\n}\n", PRINTED_TABLE},
    {"[rank0] {'name': 'a', 'unit': 'ms', 'value': 1.2}\n", PRINTED_TABLE},
    {"date,benchmark,time (ms)\n2026-01-05,sum,1.5\n", PRINTED_TABLE},
    {"date;name;ms\n2026-01-05T10:00:01Z;sum;2\n", PRINTED_TABLE},
    {"time, please\n2026-01-05 10:00:01,123 took 3 ms\n", PRINTED_NOTHING},
    {"n\tcycles\n1024\t1200\n", PRINTED_TABLE},
    {"{\"load_ms\": 12.3}\n", PRINTED_FIGURE},
    {"sorted 1000 rows\nelapsed: 1.25 s\n", PRINTED_FIGURE},
    {"sum,1024,1.5\nmax,1024,1.25\n", PRINTED_FIGURE},
    {"sum 1.5\nmax 1.25\n", PRINTED_FIGURE},
    {"loss 0.25\nelapsed: 1.25 s\n", PRINTED_FIGURE},
    {"this is version 1.2\n", PRINTED_NOTHING},
    {"", PRINTED_NOTHING},
    {"1\n2\n3\n", PRINTED_NOTHING},
    {"read 12 sheets\nwrote 3 summaries\n", PRINTED_NOTHING},
    {"id,city\n1,Oslo\n2,Lima\n", PRINTED_NOTHING},
    {"epoch 1: loss 0.52, 12.1 s\nepoch 2: loss 0.41, 12.0 s\n", PRINTED_NOTHING},
    {"[INFO] loaded in 3 ms\n[INFO] saved in 4 ms\n", PRINTED_NOTHING},
    {"2026-01-05 10:00:01 took 3 ms\n2026-01-05 10:00:02 took 4 ms\n", PRINTED_NOTHING},
    {"This may take some time, so please wait a little\nanswer 42\n", PRINTED_NOTHING},
    {"It is time to start\nprocessed 1000 rows\n", PRINTED_NOTHING},
};

static void each_output_is_recognised(void **state)
{
    (void)state;
    for (size_t i = 0; i < G_N_ELEMENTS(rows); i++) {
        g_autofree char *example = NULL;
        const bool is_right = printed_figures_find(rows[i].output, &example) == rows[i].expected;
        assert_string_equal(is_right ? "" : rows[i].output, "");
        assert_int_equal(example != NULL, rows[i].expected != PRINTED_NOTHING);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_output_is_recognised)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
