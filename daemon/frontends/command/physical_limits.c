#include "frontends/command/physical_limits.h"

#include "base/wording.h"
#include "host/devices.h"

#include <unistd.h>

/*
 * In a nanosecond, which makes them GB/s and GFLOP/s. Nothing is known of a command's data or
 * types, so each limit is for the nearest cache and the narrowest type, with room to spare.
 */
typedef struct {
    double bytes;
    double flops;
} Rates;

static bool has_matrix_unit(void)
{
    return g_regex_match_simple(" (amx_tile|sme)\\b", devices_cpu_identity(), 0, 0);
}

/* A command may widen its own affinity, so every core that is online counts. */
static Rates cpu_limits(void)
{
    /* Above two 64-byte loads and a store in every cycle at 5 GHz. */
    const double bytes_per_core = 1000;
    /* In int8, a matrix unit does 2,048 operations in a cycle, and vector units 256. */
    const double flops_per_core = has_matrix_unit() ? 25000 : 4000;
    const double cores = (double)MAX(sysconf(_SC_NPROCESSORS_ONLN), (long)g_get_num_processors());
    return (Rates){cores * bytes_per_core, cores * flops_per_core};
}

static void add_gpu(Rates *limits, const Json *gpu)
{
    /* L1 and shared memory give 128 bytes in a cycle, and no GPU runs at 4 GHz. */
    const double bytes_per_multiprocessor = 512;
    /* With sparsity, one of Hopper's does 30 TFLOP/s in fp8, and one of Blackwell's 135 in fp4. */
    const bool is_before_fp4 =
        g_regex_match_simple("^sm_\\d\\d$", json_text_or(gpu, "architecture", ""), 0, 0);
    const double flops_per_multiprocessor = is_before_fp4 ? 64e3 : 512e3;
    const double count = json_number_or(json_get(gpu, "limits"), "multiprocessors", INFINITY);
    limits->bytes += count * bytes_per_multiprocessor;
    limits->flops += count * flops_per_multiprocessor;
}

static bool has_any_file(const char *const *paths)
{
    for (; *paths; paths++) {
        if (g_file_test(*paths, G_FILE_TEST_EXISTS)) {
            return true;
        }
    }
    return false;
}

/* False if there is a GPU of which nothing is known, as when we were built without the toolkit. */
static bool add_every_gpu(Rates *limits)
{
    static const char *const drivers[] = {"/dev/nvidiactl", "/dev/dxg", "/dev/nvmap", NULL};
    g_autoptr(Json) list = devices_list();
    bool has_gpu = false;
    JSON_EACH (device, json_get(list, "items")) {
        if (json_text_is(device, "kind", "gpu")) {
            add_gpu(limits, device);
            has_gpu = true;
        }
    }
    return has_gpu || !has_any_file(drivers);
}

static Rates limits_of(const Hardware *hardware)
{
    /* Their work is stored under the CPU, and we cannot tell what they are capable of. */
    static const char *const other_makes[] = {"/dev/kfd", "/dev/accel", "/dev/accel0",
                                              "/dev/neuron0", NULL};
    Rates limits = cpu_limits();
    if (json_text_is(hardware->device, "kind", "gpu")) {
        add_gpu(&limits, hardware->device);
        return limits;
    }
    const bool is_known =
        !has_any_file(other_makes) && (!hardware->may_use_any_gpu || add_every_gpu(&limits));
    return is_known ? limits : (Rates){INFINITY, INFINITY};
}

/* The least that its figures can mean, given how they were rounded. NaN for what it leaves open. */
static Rates claim_of(const Result *result, double rounding)
{
    const char *unit = result->key->unit;
    const double value = result->estimate.median;
    Rates claim = {NAN, NAN};
    if (strcmp(unit, "ns") == 0 && value > 0) {
        claim = (Rates){result->bytes / (value + rounding), result->flops / (value + rounding)};
    } else if (strcmp(unit, "GB/s") == 0) {
        claim.bytes = value - rounding;
    } else if (strcmp(unit, "Gbit/s") == 0) {
        claim.bytes = (value - rounding) / 8;
    } else if (strcmp(unit, "GFLOP/s") == 0) {
        claim.flops = value - rounding;
    }
    return claim;
}

static void refute(Result *result, const char *part, double claim, double limit, const char *unit)
{
    g_autofree char *claimed = value_text(rint(claim), unit);
    g_autofree char *most = value_text(limit, unit);
    g_autofree char *reason = g_strdup_printf(
        "faster than the device's %s could deliver: %s, where the limit is %s; it skips work, "
        "stops its clock early, or overstates its work. For work done elsewhere, give --unbounded",
        part, claimed, most);
    result_set_status(result, STATUS_WRONG, reason);
    g_array_set_size(result->samples, 0);
    result_estimate(result);
}

void physical_limits_check(Result *result, const Hardware *hardware)
{
    const char *device = result->key->device;
    const bool is_of_another_device = *device && !json_text_is(hardware->device, "name", device);
    const bool has_value = result->status == STATUS_OK || result->status == STATUS_DISTURBED;
    const Rates least = claim_of(result, result->step);
    if (!has_value || is_of_another_device || !(least.bytes > 0 || least.flops > 0)) {
        return;
    }
    const Rates limits = limits_of(hardware);
    const Rates claim = claim_of(result, 0);
    if (least.bytes > limits.bytes) {
        refute(result, "memory", claim.bytes, limits.bytes, "GB/s");
    } else if (least.flops > limits.flops) {
        refute(result, "arithmetic", claim.flops, limits.flops, "GFLOP/s");
    }
}
