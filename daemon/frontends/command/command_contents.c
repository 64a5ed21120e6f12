#include "frontends/command/command_contents.h"

#include "frontends/command/program.h"
#include "frontends/fingerprint/digest.h"
#include "frontends/fingerprint/survey.h"
#include "host/child.h"

/* An inherited variable may name a file of the project too, and a copy then gets its own. */
static void add_inherited_paths(Survey *survey, const Program *program)
{
    const char *original = program->origin ? program->origin : program->directory;
    g_autofree char *inside = g_strconcat(original, "/", NULL);
    g_auto(GStrv) environment = child_environment();
    for (char **variable = environment; *variable; variable++) {
        if (g_regex_match_simple("^((OLD)?PWD|_)=", *variable, G_REGEX_RAW, 0)) {
            continue;
        }
        for (const char *at = *variable; (at = strstr(at, inside));) {
            at += strlen(inside);
            g_autofree char *name = g_strndup(at, strcspn(at, ":"));
            survey_add_arguments(survey, name);
        }
    }
}

char *command_contents_survey(const Side *side)
{
    const Program *program = side->state;
    const Json *command = program->command;
    if (!side->top || !side_needs_fingerprint(side)) {
        return NULL;
    }
    g_autoptr(Json) left_out = json_object_new_array();
    JSON_EACH (shared, json_get(command, "shared")) {
        json_append(left_out, json_object_get(shared));
    }
    if (json_text(command, "result_file")) {
        json_append_text(left_out, json_text(command, "result_file"));
    }
    paths_normalize(left_out, true, NULL);
    g_autoptr(Survey) survey = survey_new(&(Project){
        .workspace = side->workspace,
        .top = side->top,
        .directory = program->directory,
        .left_out = left_out,
        .build = json_text(command, "build"),
    });
    for (const char *const *key = WORDS("run", "select", "test"); *key; key++) {
        survey_add_script(survey, json_text_or(command, *key, ""));
    }
    g_autoptr(GString) line = g_string_new(NULL);
    JSON_EACH (word, json_get(command, "argv")) {
        g_string_append_printf(line, "%s ", json_object_get_string(word));
    }
    survey_add_script(survey, line->str);
    JSON_EACH (assignment, json_get(command, "environment")) {
        survey_add_arguments(survey, json_object_get_string(assignment));
    }
    add_inherited_paths(survey, program);
    EACH (const CommandCase, c, program->cases) {
        g_autofree char *values = params_text(c->params);
        survey_add_arguments(survey, values);
    }
    return survey_finish(survey);
}

void command_contents_set(const Side *side, const char *files)
{
    const Program *program = side->state;
    const char *shared = json_text(side->report->environment, "shared_data");
    g_autofree char *contents =
        files ? digest_of(WORDS(files, json_print(program->command), shared), 3) : NULL;
    json_set_text(side->report->build, "files", files);
    json_set_text(side->report->build, "contents", contents);
}
