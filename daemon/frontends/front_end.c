#include "frontends/front_end.h"

#include "frontends/command/command_front_end.h"
#include "frontends/file/file_front_end.h"
#include "frontends/python/python_front_end.h"

/* The last takes whatever is left, and says what is wrong with it. */
static const FrontEnd *const front_ends[] = {&command_front_end, &python_front_end,
                                             &file_front_end};

const FrontEnd *front_end_for(const char *main_file)
{
    size_t i = 0;
    while (i + 1 < G_N_ELEMENTS(front_ends) && !front_ends[i]->recognises(main_file)) {
        i++;
    }
    return front_ends[i];
}

const FrontEnd *front_end_for_path(const char *path)
{
    const bool is_directory = g_path_is_absolute(path) && g_file_test(path, G_FILE_TEST_IS_DIR);
    return front_end_for(is_directory ? NULL : path);
}

Measurable *side_add_measurable(Side *side, Result *listed, Json *c, Json *configuration)
{
    Measurable *measurable = g_new(Measurable, 1);
    *measurable =
        (Measurable){listed, json_object_get(c), json_object_get(configuration), .gpus = 1};
    g_ptr_array_add(side->measurables, measurable);
    return measurable;
}

void measurable_free(Measurable *measurable)
{
    result_free(measurable->listed);
    json_object_put(measurable->c);
    json_object_put(measurable->configuration);
    g_free(measurable);
}

bool side_needs_fingerprint(const Side *side)
{
    const Goal goal = side->whole->goal;
    return (goal != GOAL_CHECK && goal != GOAL_READ) || side->request->checkout ||
           side->request->keep_in;
}

void side_fail(Side *side, Failure *failure)
{
    if (side->report->failure) {
        g_free(failure);
    } else {
        side->report->failure = failure;
    }
}
