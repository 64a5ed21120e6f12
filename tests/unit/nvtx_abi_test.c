/* The probe's own declarations of NVTX's injection ABI, against the toolkit's header. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#if defined(HAVE_CUDA) && __has_include(<nvtx3/nvToolsExt.h>)

#include <nvtx3/nvToolsExt.h>

#include "probe/nvtx_abi.h"
#include "probe/probe.h"

static void numbers_match(void **state)
{
    (void)state;
    assert_int_equal(INJECTION_CALLBACKS_TABLE, NVTX_ETID_CALLBACKS);
    assert_int_equal(INJECTION_MODULE_CORE, NVTX_CB_MODULE_CORE);
    assert_int_equal(INJECTION_MODULE_DOMAINS, NVTX_CB_MODULE_CORE2);

    assert_int_equal(CORE_RANGE_START_EX, NVTX_CBID_CORE_RangeStartEx);
    assert_int_equal(CORE_RANGE_START_A, NVTX_CBID_CORE_RangeStartA);
    assert_int_equal(CORE_RANGE_START_W, NVTX_CBID_CORE_RangeStartW);
    assert_int_equal(CORE_RANGE_END, NVTX_CBID_CORE_RangeEnd);
    assert_int_equal(CORE_RANGE_PUSH_EX, NVTX_CBID_CORE_RangePushEx);
    assert_int_equal(CORE_RANGE_PUSH_A, NVTX_CBID_CORE_RangePushA);
    assert_int_equal(CORE_RANGE_PUSH_W, NVTX_CBID_CORE_RangePushW);
    assert_int_equal(CORE_RANGE_POP, NVTX_CBID_CORE_RangePop);

    assert_int_equal(DOMAIN_RANGE_START_EX, NVTX_CBID_CORE2_DomainRangeStartEx);
    assert_int_equal(DOMAIN_RANGE_END, NVTX_CBID_CORE2_DomainRangeEnd);
    assert_int_equal(DOMAIN_RANGE_PUSH_EX, NVTX_CBID_CORE2_DomainRangePushEx);
    assert_int_equal(DOMAIN_RANGE_POP, NVTX_CBID_CORE2_DomainRangePop);
    assert_int_equal(DOMAIN_REGISTER_STRING_A, NVTX_CBID_CORE2_DomainRegisterStringA);
    assert_int_equal(DOMAIN_REGISTER_STRING_W, NVTX_CBID_CORE2_DomainRegisterStringW);
    assert_int_equal(DOMAIN_CREATE_A, NVTX_CBID_CORE2_DomainCreateA);
    assert_int_equal(DOMAIN_CREATE_W, NVTX_CBID_CORE2_DomainCreateW);

    assert_int_equal(MESSAGE_ASCII, NVTX_MESSAGE_TYPE_ASCII);
    assert_int_equal(MESSAGE_WIDE, NVTX_MESSAGE_TYPE_UNICODE);
    assert_int_equal(MESSAGE_REGISTERED, NVTX_MESSAGE_TYPE_REGISTERED);
}

static void layouts_match(void **state)
{
    (void)state;
    assert_int_equal(sizeof(EventAttributes), sizeof(nvtxEventAttributes_t));
    assert_int_equal(offsetof(EventAttributes, message_type),
                     offsetof(nvtxEventAttributes_t, messageType));
    assert_int_equal(offsetof(EventAttributes, message), offsetof(nvtxEventAttributes_t, message));
    assert_int_equal(offsetof(InjectionCallbacks, get_module_table),
                     offsetof(NvtxExportTableCallbacks, GetModuleFunctionTable));
}

static void the_real_header_calls_the_probe(void **state)
{
    (void)state;
    assert_int_equal(InitializeInjectionNvtx2(NVTX_VERSIONED_IDENTIFIER(nvtxGetExportTable)), 1);

    nvtxDomainHandle_t domain = nvtxDomainCreateA("library");
    const nvtxEventAttributes_t attributes = {
        .version = NVTX_VERSION,
        .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
        .messageType = NVTX_MESSAGE_TYPE_REGISTERED,
        .message.registered = nvtxDomainRegisterStringA(domain, "registered"),
    };
    const nvtxRangeId_t started = nvtxRangeStartW(L"wide");
    assert_int_equal(nvtxRangePushA("plain"), 0);
    assert_int_equal(nvtxDomainRangePushEx(domain, &attributes), 0);
    assert_int_equal(nvtxRangePop(), 0);
    assert_int_equal(nvtxDomainRangePop(domain), 0);
    nvtxRangeEnd(started);

    ProbeTrace trace = probe_take();
    assert_int_equal(trace.range_count, 3);
    assert_string_equal(trace.ranges[0].name, "plain");
    assert_string_equal(trace.ranges[1].name, "registered");
    assert_string_equal(trace.ranges[1].domain, "library");
    assert_string_equal(trace.ranges[2].name, "wide");
    probe_trace_free(&trace);
}

static const struct CMUnitTest tests[] = {
    cmocka_unit_test(numbers_match),
    cmocka_unit_test(layouts_match),
    cmocka_unit_test(the_real_header_calls_the_probe),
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
