/* The toolkit's real libcupti walks a buffer filled here, for the probe's decoder. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

#if defined(HAVE_CUDA) && __has_include(<cupti.h>)

#include "probe/cupti_records.h"
#include "probe/probe.h"

/* The newest layouts of this toolkit, where the decoder reads through the oldest. */
#include "../fakecuda/cupti/layouts.h"

static _Alignas(ACTIVITY_RECORD_ALIGNMENT) uint8_t buffer[4096];
static size_t used;

static void append(const void *record, size_t size)
{
    memcpy(buffer + used, record, size);
    used += size;
}

static ProbeTrace decode(void)
{
    cupti_records_decode(buffer, used);
    memset(buffer, 0, sizeof buffer);
    used = 0;
    return probe_take();
}

static void append_call(CUpti_ActivityKind kind, uint32_t correlation)
{
    const CUpti_ActivityAPI call = {
        .kind = kind, .start = 90, .end = 95, .threadId = 4321, .correlationId = correlation};
    append(&call, sizeof call);
}

static void reads_a_kernel_and_copies_its_name(void **state)
{
    (void)state;
    char name[] = "_Z5naive5saxpy";
    const kernel_record kernel = {
        .kind = CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL,
        .name = name,
        .start = 100,
        .end = 250,
        .correlationId = 17,
        .streamId = 13,
        .graphNodeId = 1ULL << 32,
        .gridX = 1,
        .gridY = 2,
        .gridZ = 3,
        .blockX = 4,
        .blockY = 5,
        .blockZ = 6,
        .registersPerThread = 72,
        .staticSharedMemory = 1024,
        .dynamicSharedMemory = 16,
    };
    append(&kernel, sizeof kernel);
    ProbeTrace trace = decode();
    name[0] = '\0';

    assert_int_equal(trace.lost_gpu_records, 0);
    assert_int_equal(trace.work_count, 1);
    const ProbeWork *work = trace.work;
    assert_int_equal(work->kind, WORK_KERNEL);
    assert_ptr_equal(work->name, probe_intern("_Z5naive5saxpy"));
    assert_int_equal(work->start, 100);
    assert_int_equal(work->end, 250);
    assert_int_equal(work->correlation, 17);
    assert_int_equal(work->stream, 13);
    assert_true(work->in_graph);
    assert_memory_equal(work->grid, ((int32_t[]){1, 2, 3}), sizeof work->grid);
    assert_memory_equal(work->block, ((int32_t[]){4, 5, 6}), sizeof work->block);
    assert_int_equal(work->registers, 72);
    assert_int_equal(work->shared_memory, 1040);
    probe_trace_free(&trace);
}

static void reads_copies_and_memsets(void **state)
{
    (void)state;
    const uint8_t directions[] = {CUPTI_ACTIVITY_MEMCPY_KIND_HTOD, CUPTI_ACTIVITY_MEMCPY_KIND_DTOH,
                                  CUPTI_ACTIVITY_MEMCPY_KIND_DTOD};
    for (uint32_t i = 0; i < sizeof directions; i++) {
        const copy_record copy = {
            .kind = CUPTI_ACTIVITY_KIND_MEMCPY,
            .copyKind = directions[i],
            .bytes = 1000 + i,
            .end = 200 + i,
            .correlationId = i,
        };
        append(&copy, sizeof copy);
    }
    const CUpti_ActivityMemset4 fill = {
        .kind = CUPTI_ACTIVITY_KIND_MEMSET, .bytes = 1004, .end = 204, .correlationId = 4};
    const CUpti_ActivityMemcpyPtoP4 between_gpus = {
        .kind = CUPTI_ACTIVITY_KIND_MEMCPY2, .bytes = 1003, .end = 203, .correlationId = 3};
    append(&between_gpus, sizeof between_gpus);
    append(&fill, sizeof fill);
    ProbeTrace trace = decode();

    const WorkKind kinds[] = {WORK_UPLOAD, WORK_READBACK, WORK_COPY, WORK_COPY, WORK_MEMSET};
    assert_int_equal(trace.work_count, 5);
    for (size_t i = 0; i < 5; i++) {
        assert_int_equal(trace.work[i].kind, kinds[i]);
        assert_int_equal(trace.work[i].bytes, 1000 + i);
        assert_int_equal(trace.work[i].end, 200 + i);
        assert_int_equal(trace.work[i].correlation, i);
        assert_false(trace.work[i].in_graph);
    }
    probe_trace_free(&trace);
}

static void reads_calls_of_both_apis_around_other_records(void **state)
{
    (void)state;
    const CUpti_ActivityMarker2 marker = {.kind = CUPTI_ACTIVITY_KIND_MARKER};
    append_call(CUPTI_ACTIVITY_KIND_RUNTIME, 1);
    append(&marker, sizeof marker);
    append_call(CUPTI_ACTIVITY_KIND_DRIVER, 2);
    ProbeTrace trace = decode();

    assert_int_equal(trace.lost_gpu_records, 0);
    assert_int_equal(trace.call_count, 2);
    for (size_t i = 0; i < 2; i++) {
        assert_int_equal(trace.calls[i].correlation, i + 1);
        assert_int_equal(trace.calls[i].thread, 4321);
        assert_int_equal(trace.calls[i].start, 90);
    }
    probe_trace_free(&trace);
}

static void counts_an_incomplete_record_as_lost(void **state)
{
    (void)state;
    append_call(CUPTI_ACTIVITY_KIND_RUNTIME, 1);
    append_call(CUPTI_ACTIVITY_KIND_INVALID, 2);
    ProbeTrace trace = decode();

    assert_int_equal(trace.call_count, 1);
    assert_int_equal(trace.lost_gpu_records, 1);
    probe_trace_free(&trace);
}

static void loses_nothing_in_an_empty_buffer(void **state)
{
    (void)state;
    ProbeTrace trace = decode();
    assert_int_equal(trace.lost_gpu_records + trace.work_count + trace.call_count, 0);
    probe_trace_free(&trace);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(reads_a_kernel_and_copies_its_name),
    cmocka_unit_test(reads_copies_and_memsets),
    cmocka_unit_test(reads_calls_of_both_apis_around_other_records),
    cmocka_unit_test(counts_an_incomplete_record_as_lost),
    cmocka_unit_test(loses_nothing_in_an_empty_buffer),
};

#else

static void needs_the_cuda_toolkit(void **state)
{
    (void)state;
    skip();
}

static const struct CMUnitTest tests[] = {cmocka_unit_test(needs_the_cuda_toolkit)};

#endif

int main(void)
{
    return cmocka_run_group_tests(tests, NULL, NULL);
}
