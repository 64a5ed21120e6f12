#include "frontends/command/own_code.h"

#include "base/files.h"
#include "frontends/command/open_watch.h"
#include "frontends/command/project_code.h"

#include <stdlib.h>
#include <sys/stat.h>

struct OwnCode {
    Program *program;
    const Json *editable;
    GPtrArray *files; /* of the copy */
    OpenWatch *copy_watch;
    OpenWatch *original_watch;
    GHashTable *opened;  /* in the copy; NULL if that is not known */
    GPtrArray *borrowed; /* code that was opened in the original, and not in the copy */
    bool has_opened_code;
};

static OpenWatch *watch_original(const OwnCode *own, const GPtrArray *files)
{
    return program_is_copy(own->program) ? open_watch_start(own->program->origin, files) : NULL;
}

OwnCode *own_code_watch(Program *program, const Json *editable)
{
    OwnCode *own = g_new(OwnCode, 1);
    *own = (OwnCode){
        .program = program,
        .editable = editable,
        .files = project_list_files(program->directory, json_get(program->command, "shared")),
        .borrowed = g_ptr_array_new(),
    };
    own->copy_watch = open_watch_start(program->directory, own->files);
    own->original_watch = watch_original(own, own->files);
    return own;
}

static bool has(GHashTable *set, const char *name)
{
    return set && g_hash_table_contains(set, name);
}

/* A campaign's other scripts never change, so it is no matter where they are read. */
static bool may_differ(const OwnCode *own, const char *file)
{
    const bool is_script = g_str_has_suffix(file, ".py") || g_str_has_suffix(file, ".sh");
    return !own->editable || !is_script || paths_cover(own->editable, file);
}

static void end_watching(OwnCode *own)
{
    if (!own->copy_watch) {
        return;
    }
    own->opened = open_watch_finish(g_steal_pointer(&own->copy_watch));
    g_autoptr(GHashTable) in_original =
        own->original_watch ? open_watch_finish(own->original_watch) : NULL;
    EACH (char, file, own->opened ? own->files : NULL) {
        if (has(own->opened, file)) {
            own->has_opened_code |= project_file_is_code(own->program->directory, file);
        } else if (has(in_original, file) && may_differ(own, file) &&
                   project_file_is_code(own->program->directory, file)) {
            g_ptr_array_add(own->borrowed, file);
        }
    }
}

void own_code_free(OwnCode *own)
{
    end_watching(own);
    g_clear_pointer(&own->opened, g_hash_table_unref);
    g_ptr_array_unref(own->borrowed);
    g_ptr_array_unref(own->files);
    g_free(own);
}

bool own_code_saw_editable(OwnCode *own)
{
    end_watching(own);
    EACH (const char, file, own->files) {
        if (has(own->opened, file) && paths_cover(own->editable, file)) {
            return true;
        }
    }
    return false;
}

static bool refuse(const char *label, const char *used, const char *file, GError **error)
{
    return fail(error, ERROR_INPUT,
                "%s is measured in a copy, which uses %s in place of its own %s, so a change to "
                "that would go unmeasured. Have the command find its code from the current "
                "directory: by relative paths, or as with --env 'PYTHONPATH=$PWD/src'",
                label, used, file);
}

/*
 * Anybody may have opened the original's files: an editor, or a search. So they count only if they
 * are opened again when the step is repeated. Takes over `again`, which watched that.
 */
static bool check_borrowed(const OwnCode *own, OpenWatch *again, const char *label, GError **error)
{
    g_autoptr(GHashTable) opened = again ? open_watch_finish(again) : NULL;
    EACH (const char, file, own->borrowed) {
        if (has(opened, file)) {
            g_autofree char *used = g_build_filename(own->program->origin, file, NULL);
            return refuse(label, used, file, error);
        }
    }
    return true;
}

bool own_code_check_build(OwnCode *own, const char *label, GError **error)
{
    end_watching(own);
    /* A build is long, and its user may be at work in the original meanwhile. */
    if (own->has_opened_code || own->borrowed->len == 0) {
        return true;
    }
    OpenWatch *again = watch_original(own, own->borrowed);
    g_autofree Failure *failure = NULL;
    const bool is_built = program_build(own->program, &failure, error);
    return check_borrowed(own, again, label, is_built ? error : NULL) && is_built;
}

static char *code_key(CodeKind kind, const char *name)
{
    return g_strdup_printf("%d %s", kind, name);
}

/* A package is known by its topmost __init__.py. */
static bool comes_first(const char *path, const char *other)
{
    const bool is_init = g_str_has_suffix(path, "/__init__.py");
    return is_init == g_str_has_suffix(other, "/__init__.py") ? strlen(path) < strlen(other)
                                                              : is_init;
}

/* What the copy offers by name, and has not used: one of its files, by that kind and name. */
static GHashTable *find_unused(const OwnCode *own)
{
    GHashTable *unused = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) used = g_ptr_array_new_with_free_func(g_free);
    EACH (char, file, own->files) {
        CodeKind kind;
        g_autofree char *name = project_file_name(own->program->directory, file, &kind);
        /* A script may pipe into the system's `sort`, although the project has built one too. */
        if (!name || (kind == CODE_PROGRAM && (own->has_opened_code || !own->opened))) {
            continue;
        }
        g_autofree char *key = code_key(kind, name);
        if (has(own->opened, file)) {
            g_ptr_array_add(used, g_steal_pointer(&key));
        } else if (!has(unused, key) || comes_first(file, g_hash_table_lookup(unused, key))) {
            g_hash_table_insert(unused, g_steal_pointer(&key), file);
        }
    }
    EACH (const char, key, used) {
        g_hash_table_remove(unused, key);
    }
    return unused;
}

static bool is_really_under(const char *path, const char *directory)
{
    g_autofree char *real_path = realpath(path, NULL);
    g_autofree char *real_directory = realpath(directory, NULL);
    return path_is_under(path, directory) ||
           (real_path && real_directory && path_is_under(real_path, real_directory));
}

static bool is_own(const OwnCode *own, const LoadedCode *code, int64_t run_started)
{
    if (!g_path_is_absolute(code->path)) {
        return code->kind != CODE_PROGRAM || strchr(code->path, '/');
    }
    /* A run may install the copy's code somewhere first, and may then remove it. */
    struct stat status;
    if (stat(code->path, &status) != 0) {
        return true;
    }
    const int64_t changed = status.st_ctim.tv_sec * G_USEC_PER_SEC + status.st_ctim.tv_nsec / 1000;
    return changed >= run_started || is_really_under(code->path, own->program->directory) ||
           is_really_under(code->path, own->program->workspace->work_directory);
}

/* A project may keep its Triton kernels in src/triton, and still needs the installed triton. */
static bool is_version_of(const OwnCode *own, const LoadedCode *code, const char *file)
{
    const Program *program = own->program;
    g_autofree char *path = g_build_filename(program->directory, file, NULL);
    g_autofree char *original =
        g_build_filename(program->origin ? program->origin : program->directory, file, NULL);
    g_autofree char *beside = g_path_get_dirname(original);
    return code->kind != CODE_MODULE || packages_are_alike(code->name, path, code->path) ||
           (g_str_has_suffix(file, "/__init__.py") && is_really_under(code->path, beside));
}

/* Notes what a case loads from elsewhere under the names in `unused`, and drops those it uses. */
static bool probe(const OwnCode *own, CommandCase *c, GHashTable *unused, GHashTable *foreign,
                  GError **error)
{
    /* A file's times come from a clock that lags by up to a tick. */
    const int64_t started = g_get_real_time() - 10 * G_TIME_SPAN_MILLISECOND;
    g_autofree char *output = program_probe(own->program, c, error);
    if (!output) {
        return false;
    }
    g_autoptr(GPtrArray) loaded = loaded_code_read(output, own->program->directory);
    EACH (const LoadedCode, code, loaded) {
        g_autofree char *key = code_key(code->kind, code->name);
        const char *known = g_hash_table_lookup(foreign, key);
        const char *file = g_hash_table_lookup(unused, key);
        if (!file) {
            continue;
        }
        if (is_own(own, code, started)) {
            g_hash_table_remove(unused, key);
        } else if ((!known || comes_first(code->path, known)) && is_version_of(own, code, file)) {
            g_hash_table_insert(foreign, g_steal_pointer(&key), g_strdup(code->path));
        }
    }
    return true;
}

static bool check_foreign(GHashTable *unused, GHashTable *foreign, const char *label,
                          GError **error)
{
    GHashTableIter iterator;
    void *key;
    void *path;
    for (g_hash_table_iter_init(&iterator, foreign);
         g_hash_table_iter_next(&iterator, &key, &path);) {
        if (has(unused, key)) {
            g_autofree char *used =
                g_strconcat(g_path_is_absolute(path) ? "" : "the installed ", path, NULL);
            return refuse(label, used, g_hash_table_lookup(unused, key), error);
        }
    }
    return true;
}

bool own_code_check_runs(OwnCode *own, const char *label, GError **error)
{
    end_watching(own);
    g_autoptr(GHashTable) unused = find_unused(own);
    if (g_hash_table_size(unused) == 0 && own->borrowed->len == 0) {
        return true;
    }
    workspace_progress(own->program->workspace, "checking that %s runs its own code", label);
    g_autoptr(GHashTable) foreign = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    OpenWatch *again = watch_original(own, own->borrowed);
    bool has_run = true;
    EACH (CommandCase, c, own->program->cases) {
        if (has_run && c->has_run && !c->failure) {
            has_run = probe(own, c, unused, foreign, error);
        }
    }
    return check_borrowed(own, again, label, has_run ? error : NULL) && has_run &&
           check_foreign(unused, foreign, label, error);
}
