/* Which kind of device a name and a method speak of. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "model/device_kind.h"

static void assert_all_are(const char *const *devices, DeviceKind kind)
{
    for (; *devices; devices++) {
        if (device_kind_of(*devices, "wall") != kind) {
            fail_msg("%s is taken for another kind", *devices);
        }
    }
}

static void gpus_are_known_by_their_models(void **state)
{
    (void)state;
    const char *const devices[] = {
        "H100",
        "h100",
        "A100-SXM4-80GB",
        "a100_80gb",
        "8xH100",
        "H100 PCIe",
        "L4",
        "l40s",
        "T4",
        "A10G",
        "V100S",
        "RTX 4090",
        "rtx4090",
        "RTX A6000",
        "GTX 1080 Ti",
        "B200",
        "GB200",
        "GH200",
        "NVIDIA GH200 Grace Hopper",
        "MI300X",
        "mi250",
        "gfx90a",
        "AMD Radeon RX 7900 XTX",
        "Tesla K80",
        "Intel(R) Arc(TM) A770",
        "Apple M2 GPU",
        "A100 Tensor Core",
        "GPU 1",
        "cuda:0",
        NULL,
    };
    assert_all_are(devices, DEVICE_GPU);
}

static void cpus_are_known_by_their_families(void **state)
{
    (void)state;
    const char *const devices[] = {
        "cpu",
        "CPU",
        "Xeon",
        "Intel(R) Xeon(R) Platinum 8480+",
        "Intel(R) Core(TM) i9-13900K",
        "Core i7",
        "Core Ultra 7 155H",
        "i7-1165G7",
        "AMD EPYC 7763 64-Core Processor",
        "AMD Ryzen 7 7840U w/ Radeon 780M Graphics",
        "AMD A10-7850K",
        "Graviton3",
        "Neoverse-V2",
        "Cortex-A72",
        "NVIDIA Grace",
        "Apple M2",
        "Apple A16",
        "POWER9",
        NULL,
    };
    assert_all_are(devices, DEVICE_CPU);
}

static void any_other_name_is_unknown(void **state)
{
    (void)state;
    const char *const devices[] = {
        "",         "unknown", "Card",        "ci-runner-4", "hal4000",
        "build100", "TPU v5e", "CPU and GPU", "Gerät",       NULL,
    };
    assert_all_are(devices, DEVICE_UNKNOWN);
}

static void a_timer_of_one_kind_decides(void **state)
{
    (void)state;
    assert_int_equal(device_kind_of("Card", "cupti/cold"), DEVICE_GPU);
    assert_int_equal(device_kind_of("Card", "events/warm"), DEVICE_GPU);
    assert_int_equal(device_kind_of("NVIDIA Carmel", "monotonic/warm"), DEVICE_CPU);
    assert_int_equal(device_kind_of(NULL, NULL), DEVICE_UNKNOWN);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gpus_are_known_by_their_models),
        cmocka_unit_test(cpus_are_known_by_their_families),
        cmocka_unit_test(any_other_name_is_unknown),
        cmocka_unit_test(a_timer_of_one_kind_decides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
