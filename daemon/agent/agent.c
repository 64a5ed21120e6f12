#include "agent/agent.h"

#include "agent/unloading.h"
#include "host/devices.h"

void agent_clear(Agent *agent)
{
    g_clear_pointer(&agent->step, step_free);
}

static bool greet(Conduit *conduit, GError **error)
{
    g_autoptr(Json) devices = devices_list();
    g_autoptr(Json) greeting = conduit_message("greeting");
    json_set_text(greeting, "version", WARPTREND_VERSION);
    json_set_int(greeting, "wire", WIRE_VERSION);
    json_set_text(greeting, "host", g_get_host_name());
    json_set(greeting, "devices", json_object_get(json_get(devices, "items")));
    return conduit_send(conduit, greeting, error) && conduit_find_start(conduit, error);
}

static bool take_step(Agent *agent, Conduit *conduit, GError **error)
{
    g_autoptr(Json) order = conduit_receive(conduit, "step", error);
    if (!order) {
        return false;
    }
    if (agent->step && !step_is(agent->step, order)) {
        agent_clear(agent);
    }
    if (!unloading_fetch(order, conduit, error)) {
        return false;
    }
    if (!agent->step) {
        agent->step = step_start(g_steal_pointer(&order), &agent->left_gpu, error);
    }
    return agent->step != NULL;
}

/* The near side stores a report only after it has heard that we have forgotten it. */
static bool conclude(Agent *agent, Conduit *conduit, GError **error)
{
    g_autoptr(Json) done = conduit_receive(conduit, "done", error);
    if (done) {
        agent_clear(agent);
    }
    return done && conduit_send(conduit, done, error);
}

/* It waits for the near side to hang up, which may first have to finish what it is sending. */
static void complain(Conduit *conduit, const GError *failure)
{
    g_autoptr(Json) message = conduit_error_message(failure);
    json_set_format(message, "text", "on %s: %s", g_get_host_name(), failure->message);
    if (conduit_send(conduit, message, NULL)) {
        conduit_drain(conduit);
    }
}

void agent_serve(Agent *agent, ConduitEnds ends)
{
    ends.is_far = true;
    g_autoptr(Conduit) conduit = conduit_new(ends);
    g_autoptr(GError) failure = NULL;
    bool goes_on = greet(conduit, &failure);
    while (goes_on) {
        goes_on = take_step(agent, conduit, &failure) &&
                  step_relate(agent->step, conduit, &failure) && conclude(agent, conduit, &failure);
    }
    const bool is_cut_off =
        conduit_has_broken(failure) || g_cancellable_is_cancelled(ends.cancellable);
    if (!is_cut_off || !agent->keeps_measuring) {
        agent_clear(agent);
    }
    if (!is_cut_off) {
        complain(conduit, failure);
    }
}
