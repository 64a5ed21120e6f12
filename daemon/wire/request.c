#include "wire/request.h"

#include "wire/members.h"
#include "wire/report.h"

static const Member request_members[] = {
    {MEMBER(MeasureRequest, goal), MEMBER_ENUM, .last = GOAL_TUNE},
    {MEMBER(MeasureRequest, allows_unknown_params), MEMBER_FLAG},
    {MEMBER(MeasureRequest, settings.project), MEMBER_TEXT},
    {MEMBER(MeasureRequest, settings.params), MEMBER_OBJECT},
    {MEMBER(MeasureRequest, settings.gpu_pool), MEMBER_NAMES},
    {MEMBER(MeasureRequest, settings.timer), MEMBER_TEXT},
    {MEMBER(MeasureRequest, settings.cache), MEMBER_TEXT},
    {MEMBER(MeasureRequest, settings.python), MEMBER_TEXT},
    {MEMBER(MeasureRequest, settings.seed), MEMBER_INTEGER},
    {MEMBER(MeasureRequest, settings.timeout), MEMBER_NUMBER},
    {MEMBER(MeasureRequest, settings.wait), MEMBER_NUMBER},
    {MEMBER(MeasureRequest, settings.allows_busy), MEMBER_FLAG},
    {MEMBER(MeasureRequest, settings.reads_counters), MEMBER_FLAG},
    {MEMBER(MeasureRequest, settings.sanitizes), MEMBER_FLAG},
    {MEMBER(MeasureRequest, settings.may_take_gpu), MEMBER_FLAG},
    {MEMBER(MeasureRequest, settings.may_take_cpu), MEMBER_FLAG},
    {MEMBER(MeasureRequest, settings.counts_conversion), MEMBER_FLAG},
    {MEMBER(MeasureRequest, settings.refuses_fixed_inputs), MEMBER_FLAG},
    {MEMBER(MeasureRequest, settings.pairs_models), MEMBER_FLAG},
    {MEMBER(MeasureRequest, reading.warmups), MEMBER_INTEGER},
    {MEMBER(MeasureRequest, reading.rounds), MEMBER_INTEGER},
    {MEMBER(MeasureRequest, reading.seconds), MEMBER_NUMBER},
    {MEMBER(MeasureRequest, reading.isolates_variants), MEMBER_FLAG},
    {MEMBER(MeasureRequest, comparison.threshold), MEMBER_NUMBER},
    {MEMBER(MeasureRequest, comparison.max_time), MEMBER_NUMBER},
    {MEMBER(MeasureRequest, comparison.precision), MEMBER_ENUM, .last = PRECISIONS - 1},
    {MEMBER(MeasureRequest, comparison.may_rename), MEMBER_FLAG},
    {MEMBER(MeasureRequest, comparison.stops_at_failure), MEMBER_FLAG},
    {MEMBER(MeasureRequest, comparison.uses_all_time), MEMBER_FLAG},
    {MEMBER(MeasureRequest, comparison.skips_identical), MEMBER_FLAG},
    {MEMBER(MeasureRequest, comparison.matches_compilers), MEMBER_FLAG},
    {MEMBER(MeasureRequest, tuning.search), MEMBER_OBJECT},
    {MEMBER(MeasureRequest, tuning.budget), MEMBER_NUMBER},
    {MEMBER(MeasureRequest, tuning.seconds), MEMBER_NUMBER},
    {0},
};

static const Member borrowed_side_members[] = {
    {MEMBER(SideRequest, label), MEMBER_TEXT},
    {MEMBER(SideRequest, ref), MEMBER_TEXT},
    {MEMBER(SideRequest, revision), MEMBER_OBJECT},
    {MEMBER(SideRequest, origin), MEMBER_TEXT},
    {MEMBER(SideRequest, is_bundled), MEMBER_FLAG},
    {MEMBER(SideRequest, is_shipped), MEMBER_FLAG},
    {MEMBER(SideRequest, name), MEMBER_TEXT},
    {MEMBER(SideRequest, recipe), MEMBER_OBJECT},
    {MEMBER(SideRequest, command), MEMBER_OBJECT},
    {MEMBER(SideRequest, editable), MEMBER_NAMES},
    {MEMBER(SideRequest, patterns), MEMBER_NAMES},
    {MEMBER(SideRequest, shared_data), MEMBER_TEXT},
    {MEMBER(SideRequest, is_checkpoint), MEMBER_FLAG},
    {MEMBER(SideRequest, kept.main_file), MEMBER_TEXT},
    {MEMBER(SideRequest, kept.build), MEMBER_OBJECT},
    {MEMBER(SideRequest, kept.has_moved), MEMBER_FLAG},
    {MEMBER(SideRequest, keep_in), MEMBER_TEXT},
    {MEMBER(SideRequest, allowance), MEMBER_NUMBER},
    {0},
};

static const Member owned_side_members[] = {
    {MEMBER(SideRequest, path), MEMBER_TEXT},
    {MEMBER(SideRequest, checkout), MEMBER_TEXT},
    {MEMBER(SideRequest, kept.path), MEMBER_TEXT},
    {MEMBER(SideRequest, kept.root), MEMBER_TEXT},
    {0},
};

const SideRequest *request_side(const MeasureRequest *request, int index)
{
    if (index < SIDES) {
        return request->sides[index];
    }
    return request->definition == request->sides[SIDE_A] ? NULL : request->definition;
}

Json *request_to_wire(const MeasureRequest *request)
{
    Json *wire = members_write(request, request_members);
    json_set_flag(wire, "is_defined_by_a", request->definition == request->sides[SIDE_A]);
    json_set(wire, "only", request->only ? results_to_wire(request->only) : NULL);
    /* The two machines share no clock. */
    if (request->comparison.deadline) {
        json_set_int(wire, "time_left", request->comparison.deadline - g_get_monotonic_time());
    }
    return wire;
}

Json *side_request_to_wire(const SideRequest *side)
{
    Json *wire = members_write(side, borrowed_side_members);
    g_autoptr(Json) paths = members_write(side, owned_side_members);
    json_merge(wire, paths);
    json_set(wire, "missing", failure_to_wire(side->missing));
    return wire;
}

static bool side_from_wire(SideRequest *side, const Json *wire, GError **error)
{
    side->documents = json_object_new_array();
    return members_read(side, borrowed_side_members, wire, MEMBERS_BORROW, error) &&
           members_read(side, owned_side_members, wire, MEMBERS_OWN, error) &&
           failure_from_wire(&side->missing, json_get(wire, "missing"), error);
}

bool request_from_wire(ReceivedRequest *received, const Json *wire, GError **error)
{
    MeasureRequest *request = &received->request;
    *received = (ReceivedRequest){.only = json_get(wire, "only") ? results_new() : NULL};
    if (!members_read(request, request_members, wire, MEMBERS_BORROW, error) ||
        !results_from_wire(received->only, json_get(wire, "only"), request->settings.project,
                           error)) {
        return false;
    }
    for (int i = 0; i < WIRE_SIDES; i++) {
        const Json *side = json_at(json_get(wire, "sides"), (size_t)i);
        received->sides[i] = side ? g_new0(SideRequest, 1) : NULL;
        if (side && !side_from_wire(received->sides[i], side, error)) {
            return false;
        }
    }
    request->only = received->only;
    request->sides[SIDE_A] = received->sides[SIDE_A];
    request->sides[SIDE_B] = received->sides[SIDE_B];
    request->definition =
        received->sides[json_flag(wire, "is_defined_by_a") ? SIDE_A : WIRE_DEFINITION];
    if (json_get(wire, "time_left")) {
        request->comparison.deadline = MAX(1, g_get_monotonic_time() + json_int(wire, "time_left"));
    }
    return (request->sides[SIDE_A] && (request->sides[SIDE_B] || request->goal != GOAL_COMPARE)) ||
           fail(error, ERROR_FAILED, "the request lacks a side");
}

void received_request_clear(ReceivedRequest *received)
{
    for (int i = 0; i < WIRE_SIDES; i++) {
        g_clear_pointer(&received->sides[i], side_request_free);
    }
    g_clear_pointer(&received->only, g_ptr_array_unref);
}
