#include "trace/findings.h"

#include "base/demangle.h"
#include "base/wording.h"

/* Fewer repetitions than this are no habit. */
enum { OFTEN = 8, WARP = 32 };

/* A rule's figures are NaN where they are not known, which makes each comparison false. */
typedef bool Rule(const Json *facts, Json *finding);

static double in_loop(const Json *facts, const char *key)
{
    return json_number(json_get(facts, "loop"), key);
}

static double share_of_loop(const Json *facts, const char *key)
{
    return in_loop(facts, key) / in_loop(facts, "duration");
}

static bool set_idle_impact(const Json *facts, Json *finding)
{
    g_autofree char *idle = duration_text(in_loop(facts, "duration") - in_loop(facts, "busy_time"));
    json_set_format(finding, "impact", "The GPU is idle for %s, %.0f%% of the loop.", idle,
                    100 * (1 - share_of_loop(facts, "busy_time")));
    return true;
}

static bool set_cost(const Json *facts, const char *key, Json *finding)
{
    g_autofree char *time = duration_text(in_loop(facts, key));
    json_set_format(finding, "impact", "That takes %s, %.0f%% of the loop.", time,
                    fmin(100 * share_of_loop(facts, key), 100));
    return true;
}

static bool wrapped_size(const Json *facts, Json *finding)
{
    json_set_format(finding, "issue",
                    "A CUDA call was given a size of %s bytes, which looks like a negative number.",
                    json_text_or(facts, "huge_size", ""));
    json_set_text(finding, "impact", "The call fails, or moves gigabytes that were not meant.");
    return json_get(facts, "huge_size") != NULL;
}

static bool failed_call(const Json *facts, Json *finding)
{
    const Json *failures = json_get(facts, "failures");
    const Json *first = json_at(failures, 0);
    json_set_format(finding, "issue", "%s failed with CUDA error %" PRId64 ".",
                    json_text_or(first, "call", ""), json_int(first, "code"));
    json_set_format(
        finding, "impact",
        "%" PRId64
        " calls failed so%s; the work that they stand for was not done, and is not in the time.",
        json_int(first, "count"),
        json_length(failures) > 1 ? ", and others with other errors" : "");
    return first != NULL;
}

static bool leaked_memory(const Json *facts, Json *finding)
{
    g_autofree char *size = g_format_size((guint64)fmax(in_loop(facts, "leaked_bytes"), 0));
    json_set_text(finding, "issue", "Device memory is allocated in the loop, and never freed.");
    json_set_format(finding, "impact", "%s in %.0f allocations over %.0f iterations.", size,
                    in_loop(facts, "leaked_blocks"), in_loop(facts, "iterations"));
    return in_loop(facts, "leaked_blocks") >= OFTEN && in_loop(facts, "leaked_bytes") > 0;
}

static bool leaked_handles(const Json *facts, Json *finding)
{
    const char *kind = in_loop(facts, "leaked_streams") >= OFTEN ? "streams" : "events";
    const double count = in_loop(facts, *kind == 's' ? "leaked_streams" : "leaked_events");
    json_set_format(finding, "issue", "New %s are made in the loop, and never destroyed.", kind);
    json_set_format(finding, "impact", "%.0f of them over %.0f iterations.", count,
                    in_loop(facts, "iterations"));
    return count >= OFTEN;
}

static bool allocation_in_loop(const Json *facts, Json *finding)
{
    json_set_format(finding, "issue", "The loop allocates %.0f times in %.0f iterations.",
                    in_loop(facts, "allocations"), in_loop(facts, "iterations"));
    return in_loop(facts, "allocations") >= fmax(OFTEN, in_loop(facts, "iterations") / 4) &&
           share_of_loop(facts, "allocation_time") >= 0.1 &&
           set_cost(facts, "allocation_time", finding);
}

static bool wait_in_loop(const Json *facts, Json *finding)
{
    json_set_format(finding, "issue", "The host waits for the GPU %.0f times in %.0f launches.",
                    in_loop(facts, "waits"), in_loop(facts, "launches"));
    return in_loop(facts, "waits") >= fmax(OFTEN, in_loop(facts, "launches") / 4) &&
           share_of_loop(facts, "busy_time") < 0.75 && set_idle_impact(facts, finding);
}

static bool tiny_launches(const Json *facts, Json *finding)
{
    json_set_format(finding, "issue", "%.0f of %.0f launches run for under 5 µs.",
                    in_loop(facts, "tiny_launches"), in_loop(facts, "launches"));
    return in_loop(facts, "tiny_launches") >= fmax(150, in_loop(facts, "launches") / 2) &&
           share_of_loop(facts, "busy_time") < 0.5 && set_idle_impact(facts, finding);
}

static bool idle_gpu(const Json *facts, Json *finding)
{
    json_set_text(finding, "issue", "The GPU spends most of the loop waiting for the host.");
    return in_loop(facts, "duration") >= 5e7 && share_of_loop(facts, "busy_time") < 0.25 &&
           set_idle_impact(facts, finding);
}

static bool default_stream(const Json *facts, Json *finding)
{
    json_set_format(
        finding, "issue",
        "%.0f operations on the default stream stand between those of %.0f other streams.",
        in_loop(facts, "on_default_stream"), in_loop(facts, "other_streams"));
    g_autofree char *time = duration_text(in_loop(facts, "work_time"));
    json_set_format(finding, "impact", "None of the %s of GPU work overlaps.", time);
    return in_loop(facts, "on_default_stream") >= fmax(OFTEN, in_loop(facts, "iterations") / 4) &&
           in_loop(facts, "other_streams") >= 2 &&
           in_loop(facts, "work_time") < 1.02 * in_loop(facts, "busy_time");
}

static bool repeated_transfer(const Json *facts, Json *finding)
{
    json_set_format(finding, "issue",
                    "%.0f times, data is read back and as much is uploaded straight after.",
                    in_loop(facts, "round_trips"));
    return in_loop(facts, "round_trips") >= OFTEN &&
           share_of_loop(facts, "round_trip_time") >= 0.2 &&
           in_loop(facts, "work_time") < 1.02 * in_loop(facts, "busy_time") &&
           set_cost(facts, "round_trip_time", finding);
}

static bool pageable_transfer(const Json *facts, Json *finding)
{
    json_set_text(finding, "issue", "Large copies in the loop use pageable host memory.");
    return in_loop(facts, "transfers") >= OFTEN && share_of_loop(facts, "pageable_time") >= 0.2 &&
           set_cost(facts, "pageable_time", finding);
}

static bool transfers_dominate(const Json *facts, Json *finding)
{
    json_set_format(finding, "issue",
                    "Copies between host and device take %.1f times as long as the kernels.",
                    in_loop(facts, "transfer_time") / in_loop(facts, "kernel_time"));
    return in_loop(facts, "transfers") >= OFTEN &&
           in_loop(facts, "transfer_time") > 2 * in_loop(facts, "kernel_time") &&
           share_of_loop(facts, "transfer_time") >= 0.5 &&
           set_cost(facts, "transfer_time", finding);
}

static double volume(const Json *extent)
{
    double product = json_length(extent) ? 1 : NAN;
    JSON_EACH (size, extent) {
        product *= json_object_get_double(size);
    }
    return product;
}

/* The first kernel that is worth tuning and has the fault, whose cost becomes the impact. */
static char *find_kernel(const Json *facts,
                         bool (*has_fault)(const Json *kernel, const Json *limits),
                         const Json **found, Json *finding)
{
    double all = 0;
    JSON_EACH (kernel, json_get(facts, "kernels")) {
        all += json_number(kernel, "total");
    }
    JSON_EACH (kernel, json_get(facts, "kernels")) {
        const double share = json_number(kernel, "total") / all;
        if (share >= 0.2 && json_number(kernel, "median") >= 20000 &&
            has_fault(kernel, json_get(facts, "limits"))) {
            g_autofree char *time = duration_text(json_number(kernel, "median"));
            g_autofree char *name = demangle(json_text_or(kernel, "name", ""));
            json_set_format(finding, "impact",
                            "It takes %s a launch, and %.0f%% of the kernels' time.", time,
                            100 * share);
            *found = kernel;
            return first_line(name, 100);
        }
    }
    return NULL;
}

static bool spills(const Json *kernel, const Json *limits)
{
    (void)limits;
    return json_number_or(kernel, "spill_bytes", json_number(kernel, "local_memory")) > 0;
}

static bool register_spills(const Json *facts, Json *finding)
{
    const Json *kernel = NULL;
    g_autofree char *name = find_kernel(facts, spills, &kernel, finding);
    json_set_format(finding, "issue",
                    "%s keeps %.0f bytes a thread in local memory, beside %" PRId64 " registers.",
                    name ? name : "",
                    json_number_or(kernel, "spill_bytes", json_number(kernel, "local_memory")),
                    json_int(kernel, "registers"));
    return name != NULL;
}

static bool has_few_blocks(const Json *kernel, const Json *limits)
{
    return volume(json_get(kernel, "grid")) < json_number(limits, "multiprocessors") / 2;
}

static bool few_blocks(const Json *facts, Json *finding)
{
    const Json *kernel = NULL;
    g_autofree char *name = find_kernel(facts, has_few_blocks, &kernel, finding);
    const double blocks = volume(json_get(kernel, "grid"));
    json_set_format(finding, "issue", "%s has %.0f block%s for %.0f multiprocessors.",
                    name ? name : "", blocks, blocks == 1 ? "" : "s",
                    json_number(json_get(facts, "limits"), "multiprocessors"));
    /* Narrow kernels on several streams can fill the device between them. */
    return name && !(in_loop(facts, "work_time") > 1.5 * in_loop(facts, "busy_time"));
}

/* Tuned kernels trade occupancy for registers on purpose. Nobody gains by blocks that are too
 * small. */
static double occupancy_by_blocks(const Json *kernel, const Json *limits)
{
    return ceil(volume(json_get(kernel, "block")) / WARP) * json_number(limits, "blocks") /
           json_number(limits, "warps");
}

static bool has_small_blocks(const Json *kernel, const Json *limits)
{
    return occupancy_by_blocks(kernel, limits) <= 0.5 && json_int(kernel, "registers") <= 64 &&
           json_int(kernel, "shared_memory") <= 4096;
}

static bool low_occupancy(const Json *facts, Json *finding)
{
    const Json *kernel = NULL;
    g_autofree char *name = find_kernel(facts, has_small_blocks, &kernel, finding);
    json_set_format(finding, "issue",
                    "%s has blocks of %.0f threads, which caps its occupancy at %.0f%%.",
                    name ? name : "", volume(json_get(kernel, "block")),
                    100 * occupancy_by_blocks(kernel, json_get(facts, "limits")));
    return name != NULL;
}

static double counter(const Json *facts, const char *key)
{
    return json_number(json_get(facts, "counters"), key);
}

static bool uncoalesced(const Json *facts, Json *finding)
{
    const double sectors = counter(facts, "sectors_per_load");
    json_set_format(finding, "issue", "A warp's global load touches %.1f sectors.", sectors);
    json_set_format(finding, "impact",
                    "At least %.0f%% of the bytes that are fetched go unused by that load.",
                    100 * (1 - 16 / sectors));
    return sectors > 20; /* 32 lanes of 16 bytes need 16 */
}

static bool divergence(const Json *facts, Json *finding)
{
    const double threads = counter(facts, "active_threads");
    json_set_format(finding, "issue",
                    "On average %.1f of a warp's 32 threads run each instruction.", threads);
    json_set_format(finding, "impact", "%.0f%% of the lanes that are issued do nothing.",
                    100 * (1 - threads / WARP));
    return threads > 0 && threads < WARP / 2.0 && !(counter(facts, "dram_throughput") > 0.7);
}

static bool bank_conflicts(const Json *facts, Json *finding)
{
    const double share = counter(facts, "bank_conflicts");
    json_set_text(finding, "issue", "Accesses to shared memory conflict on its banks.");
    json_set_format(finding, "impact", "%.0f%% of shared memory's cycles are replays.",
                    100 * share);
    return share > 0.4 && !(counter(facts, "dram_throughput") > 0.7);
}

/* Causes that explain the same loss. A rule speaks only if no earlier one has claimed one of its
 * causes. */
enum { FAILURE = 1, ALLOCATION = 2, IDLENESS = 4, TRANSFERS = 8, OCCUPANCY = 16 };

static const struct {
    const char *name;
    const char *severity;
    unsigned causes;
    Rule *applies;
    const char *fix;
} rules[] = {
    {"wrapped-size", "critical", FAILURE, wrapped_size,
     "Compute sizes in 64 bits, and check them before the call."},
    {"failed-call", "critical", FAILURE, failed_call,
     "Check every call's result, and cudaGetLastError after each launch."},
    {"leaked-memory", "critical", ALLOCATION, leaked_memory,
     "Allocate once before the loop, or free in each iteration."},
    {"leaked-handles", "critical", 0, leaked_handles, "Create them once, and reuse them."},
    {"allocation-in-loop", "high", ALLOCATION | IDLENESS, allocation_in_loop,
     "Reuse the buffers, or use cudaMallocAsync's pool."},
    {"repeated-transfer", "high", TRANSFERS | IDLENESS, repeated_transfer,
     "Keep the data on the device between steps."},
    {"pageable-transfer", "high", TRANSFERS | IDLENESS, pageable_transfer,
     "Use pinned memory and cudaMemcpyAsync."},
    {"wait-in-loop", "high", IDLENESS, wait_in_loop,
     "Queue the work ahead, and wait once at the end."},
    {"tiny-launches", "high", IDLENESS, tiny_launches,
     "Fuse the kernels, batch their work, or capture a CUDA graph."},
    {"idle-gpu", "high", IDLENESS, idle_gpu, "Prepare the next batch while this one runs."},
    {"default-stream", "high", 0, default_stream,
     "Give that work a stream, and make the streams with cudaStreamNonBlocking."},
    {"transfers-dominate", "high", TRANSFERS, transfers_dominate,
     "Send less, or do more with each byte that is sent."},
    {"register-spills", "high", 0, register_spills,
     "Unroll less, index no local array at run time, or relax __launch_bounds__."},
    {"few-blocks", "high", OCCUPANCY, few_blocks,
     "Split the work into at least one block for each multiprocessor."},
    {"low-occupancy", "high", OCCUPANCY, low_occupancy, "Use blocks of 128 threads or more."},
    {"uncoalesced", "high", 0, uncoalesced,
     "Have neighbouring threads read neighbouring addresses."},
    {"divergence", "high", 0, divergence,
     "Give a warp's threads the same path: sort the work, or select in place of branching."},
    {"bank-conflicts", "high", 0, bank_conflicts,
     "Pad the rows of the shared array by one element."},
};

Json *findings_from(const Json *facts)
{
    Json *findings = json_object_new_array();
    unsigned claimed = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(rules); i++) {
        g_autoptr(Json) finding = json_object_new_object();
        json_set_text(finding, "rule", rules[i].name);
        json_set_text(finding, "severity", rules[i].severity);
        if (!(claimed & rules[i].causes) && rules[i].applies(facts, finding)) {
            claimed |= rules[i].causes;
            json_set_text(finding, "fix", rules[i].fix);
            json_append(findings, g_steal_pointer(&finding));
        }
    }
    return findings;
}

bool findings_include(const Json *findings, const Json *finding)
{
    JSON_EACH (other, findings) {
        if (json_text_is(other, "rule", json_text(finding, "rule"))) {
            return true;
        }
    }
    return false;
}
