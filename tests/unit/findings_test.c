/*
 * Each rule on a program with its fault and on a close one without. The programs are scripts for a
 * small model of a host and its streams, so that their traces are the same on every machine.
 */
#include "trace/findings.h"
#include "trace/results.h"

/* Last, since its fail() is a macro. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

enum { ITERATIONS = 240, STREAMS = 4, CALL_TIME = 4000, MICRO = 1000 };

typedef struct {
    Trace *trace;
    uint64_t now;
    uint64_t idle_from[STREAMS];
    uint32_t correlation;
    uint32_t stream;
    ProbeWork kernel;
} Model;

static void call(Model *model, const char *name, uint64_t duration, uint32_t result)
{
    const TraceCall added = {
        name, TRACE_THREAD(1, 1), model->now, model->now + duration, ++model->correlation, result};
    g_array_append_val(model->trace->calls, added);
    model->now += duration;
}

static void note(const Model *model, ProbeNote is)
{
    is.time = model->now;
    g_array_append_val(model->trace->notes, ((TraceNote){is, 1}));
}

/* The default stream, 0, waits for the others, and they for it. */
static void submit(Model *model, ProbeWork work, uint64_t duration)
{
    call(model, "cudaLaunchKernel", CALL_TIME, 0);
    work.start = model->now;
    for (uint32_t i = 0; i < STREAMS; i++) {
        work.start = i == 0 || model->stream == 0 || i == model->stream
                         ? MAX(work.start, model->idle_from[i])
                         : work.start;
    }
    work.end = model->idle_from[model->stream] = work.start + duration;
    work.correlation = model->correlation;
    work.stream = model->stream;
    g_array_append_val(model->trace->work, ((TraceWork){work, TRACE_THREAD(1, 0), 0}));
}

static void wait_for_device(Model *model)
{
    uint64_t end = model->now;
    for (int i = 0; i < STREAMS; i++) {
        end = MAX(end, model->idle_from[i]);
    }
    call(model, "cudaDeviceSynchronize", end - model->now + CALL_TIME, 0);
}

static bool set_up(Model *model, char letter, uint64_t number)
{
    switch (letter) {
    case 's':
        model->stream = (uint32_t)number;
        return true;
    case 'g':
        model->kernel.grid[0] = (int32_t)number;
        return true;
    case 'b':
        model->kernel.block[0] = (int32_t)number;
        return true;
    case 'R':
        model->kernel.registers = (uint32_t)number;
        return true;
    case 'l':
        model->kernel.local_memory = (uint32_t)number;
        return true;
    case 'G':
        model->kernel.in_graph = true;
        return true;
    default:
        return false;
    }
}

/* A step is a letter and a number; times are microseconds. */
static void step(Model *model, char letter, uint64_t number)
{
    static const char *const calls[][2] = {
        {"e", "cudaEventCreate"},   {"E", "cudaEventDestroy"},      {"c", "cudaStreamCreate"},
        {"C", "cudaStreamDestroy"}, {"q", "cudaStreamQuery"},       {"x", "cudaLaunchKernel"},
        {"o", "cudaMalloc"},        {"a", "cuPointerGetAttribute"},
    };
    const ProbeWork copy = {.kind = letter == 'r' ? WORK_READBACK : WORK_UPLOAD,
                            .bytes = number * 20000,
                            .is_pageable = letter == 'p'};
    if (letter == 'k') {
        submit(model, model->kernel, number * MICRO);
    } else if (strchr("upr", letter)) {
        submit(model, copy, number * MICRO);
    } else if (letter == 'w') {
        wait_for_device(model);
    } else if (letter == 'h') {
        model->now += number * MICRO;
    } else if (strchr("mM", letter)) {
        note(model, (ProbeNote){NOTE_ALLOCATION, .value = 1 << 20});
        call(model, letter == 'm' ? "cudaMalloc" : "cudaMallocAsync", number * MICRO, 0);
    } else if (letter == 'f') {
        note(model, (ProbeNote){NOTE_RELEASE, .value = 1 << 20});
    } else if (letter == 'z') {
        note(model, (ProbeNote){NOTE_LARGE_SIZE, .value = (uint64_t)-4});
    } else if (!set_up(model, letter, number)) {
        size_t i = 0;
        while (*calls[i][0] != letter) {
            i++;
        }
        call(model, calls[i][1], MICRO, (uint32_t)number);
    }
}

static char *rules_of(Json *findings)
{
    GString *names = g_string_new(NULL);
    JSON_EACH (finding, findings) {
        assert_null(strstr(json_print(finding), "nan"));
        assert_true(json_text(finding, "issue") && json_text(finding, "impact") &&
                    json_text(finding, "fix"));
        g_string_append_printf(names, "%s%s", names->len ? " " : "", json_text(finding, "rule"));
    }
    return g_string_free(names, false);
}

/* Steps before a bar run in the first 20 iterations only, and steps after a second bar in as many
 * again at the end. */
static void expect(const char *script, const char *expected)
{
    g_autoptr(Trace) trace = trace_new();
    Model model = {
        trace, .now = 1,
        .kernel = {.name = "k", .grid = {1000, 1, 1}, .block = {256, 1, 1}, .registers = 32}};
    note(&model, (ProbeNote){NOTE_DEVICE, .value = 100, .max_warps = 64, .max_blocks = 32});
    note(&model, (ProbeNote){NOTE_DEFAULT_STREAM, .value = 0});
    g_auto(GStrv) parts = g_strsplit(script, "|", 3);
    for (int i = 0; i < 2 * ITERATIONS; i++) {
        g_autofree char *steps = i < ITERATIONS
                                     ? g_strconcat(i < 20 ? parts[0] : "", " ", parts[1], NULL)
                                     : g_strdup(parts[2] ? parts[2] : "");
        for (char *next = steps; *(next += strspn(next, " "));) {
            const char letter = *next++;
            step(&model, letter, g_ascii_isdigit(*next) ? g_ascii_strtoull(next, &next, 10) : 0);
        }
    }
    trace_link(trace);
    g_autoptr(Json) entry = json_object_new_object();
    trace_summarise(trace, NULL, (double)model.now, 1, entry);
    g_autofree char *found = rules_of(json_get(entry, "findings"));
    g_autofree char *actual = g_strconcat(script, ": ", found, NULL);
    g_autofree char *wanted = g_strconcat(script, ": ", expected, NULL);
    assert_string_equal(actual, wanted);
}

static void each_fault_has_one_finding_and_its_twin_none(void **state)
{
    (void)state;
    static const char *const pairs[][3] = {
        {"failed-call", "|k100 x9", "|k100 q600"},
        {"failed-call", "|k100 o2", "o2 m1|k100"},
        {"wrapped-size", "z o2|k100", "m1|k100"},
        {"leaked-memory", "|m200 k100", "m200|k100"},
        {"leaked-handles", "|e k100", "|e k100|E"},
        {"leaked-handles", "|c k100", "|c k100 C"},
        {"allocation-in-loop", "|m200 k100 w f", "|M2 k100 f"},
        {"wait-in-loop", "|k30 w h30", "|k3000 w h30"},
        {"tiny-launches", "|k1 k1", "G|k1 k1"},
        {"idle-gpu", "|k100 h2000", "|k2000 h1900"},
        {"default-stream", "|s1 k100 s0 k30 s2 k100 s0 k30", "|s1 k100 s3 k30 s2 k100"},
        {"repeated-transfer", "|k100 r100 u100", "|k100 r1"},
        {"pageable-transfer", "|p100 k100", "|u100 k100"},
        {"transfers-dominate", "|u500 k100", "u500|k100"},
        {"register-spills", "l64|k100", "l64|k10"},
        {"few-blocks", "g8|k100", "g8|s1 k100 s2 k100 s3 k100"},
        {"low-occupancy", "b32|k100", "b32 R200|k100"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        expect(pairs[i][1], pairs[i][0]);
        expect(pairs[i][2], "");
    }
}

static void other_clean_programs_have_no_finding(void **state)
{
    (void)state;
    static const char *const scripts[] = {
        "|",                                 /* no GPU work */
        "k100|h1000",                        /* nor a loop of it */
        "|k100 a1 a1",                       /* a library that probes pointers */
        "|k100|x4",                          /* calls after the runtime has unloaded */
        "|k50 k50 k50 k50 k50 k50 r1 w h20", /* a training step that reads its loss */
        "|s1 u100 s2 k120 s3 r100",          /* a pipeline */
        "|m1 k500|f",                        /* results that are kept until the end */
        "h50000 p900 m300|k100",             /* slow loading */
        "|k900 k2 k2 k2",                    /* small kernels behind a long one */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(scripts); i++) {
        expect(scripts[i], "");
    }
}

static void counters_have_their_rules(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"{'sectors_per_load': 32}", "uncoalesced"},
        {"{'sectors_per_load': 16}", ""},
        {"{'active_threads': 9}", "divergence"},
        {"{'active_threads': 9, 'dram_throughput': 0.9}", ""},
        {"{'bank_conflicts': 0.9}", "bank-conflicts"},
        {"{'bank_conflicts': 0.1}", ""},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Json) facts = json_object_new_object();
        json_set(facts, "counters", json_tokener_parse(cases[i][0]));
        g_autoptr(Json) findings = findings_from(facts);
        g_autofree char *found = rules_of(findings);
        assert_string_equal(found, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_has_one_finding_and_its_twin_none),
        cmocka_unit_test(other_clean_programs_have_no_finding),
        cmocka_unit_test(counters_have_their_rules),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
