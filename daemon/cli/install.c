/* Copies this installation to a host, where an ssh executor looks for it. */
#include "base/files.h"
#include "cli/command.h"
#include "executors/executor_ssh.h"
#include "host/child.h"

#include <errno.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { MAX_SECONDS = 3600, MAX_OUTPUT = 1 << 20 };

/* How the script ends, and how ssh does when it cannot run it. */
#define OTHER_MACHINE 90
#define CANNOT_RUN 91
#define SSH_FAILED 255

/* What comes before it is from the host's login scripts. */
#define MARK "warptrend-install:"

static const char build_there[] = "build this version there, with `make install PREFIX=~/.local`";

/*
 * It takes the archive on stdin, and $machine. Each copy has its own directory, and a link is moved
 * to it once it has run. The copy before it stays, since jobs may be running from that one.
 * Unless the machine is another, it prints the libraries and their versions that are missing.
 * It has no line break, "!" or backslash, which a login shell such as csh or fish would change.
 */
/* clang-format off */
static const char script[] =
    "set -e; echo " MARK "; "
    "test \"$(uname -sm)\" = \"$machine\" || { uname -sm; exit " G_STRINGIFY(OTHER_MACHINE) "; }; "
    "link=~/" INSTALLED_COPY "; "
    "mkdir -p \"${link%/*}\"; cd \"${link%/*}\"; link=${link##*/}; "
    "new=$(mktemp -d $link.XXXXXX); "
    "trap \"rm -rf $new\" EXIT; trap \"exit 1\" HUP PIPE TERM; "
    "tar --extract --touch --no-same-owner --file - --directory $new; "
    "missing() { LC_ALL=C ldd \"$@\" 2>&1 | "
    "sed -n \"s/^[[:space:]]*//; s/ => not found//p; s/.*: version .//; s/. not found .*//p\" | "
    "LC_ALL=C sort -u; }; "
    "$new/warptrend --version >/dev/null || "
    "{ missing $new/warptrend; exit " G_STRINGIFY(CANNOT_RUN) "; }; "
    "missing $new/*.so; "
    "ln -s $new $new/next; "
    "if old=$(readlink $link); then echo \"$old\" >$new/.replaced; "
    "elif test -e $link; then mv $link $new/.old; fi; "
    "trap - EXIT; mv -T $new/next $link; "
    "older=$(cat \"$old/.replaced\" 2>/dev/null) || true; "
    "case $older in */*) ;; $link.*) rm -rf \"$older\" || true; esac";
/* clang-format on */

/* What make/install.mk installs. A build directory holds more. The program comes last, so that it
 * cannot run if the archive was cut short. */
static char **tar_command(const char *home, GError **error)
{
    g_auto(GStrv) names = list_directory(home, error);
    if (!names) {
        return NULL;
    }
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "tar", "--create", "--dereference", "--exclude=__pycache__",
                            "--file=/dev/fd/3", "--directory", home, NULL);
    for (char **name = names; *name; name++) {
        if (g_pattern_match_simple("libwarptrend-*.so", *name)) {
            g_strv_builder_add(words, *name);
        }
    }
    g_strv_builder_add_many(words, "include", "suite", "python", "warptrend-worker", "warptrend",
                            NULL);
    return g_strv_builder_end(words);
}

/* tar opens the file anew, so `archive` stays at its start. */
static bool pack(int archive, GError **error)
{
    g_autofree char *home = installed_path(NULL);
    g_auto(GStrv) argv = tar_command(home, error);
    const ChildSpec spec = {
        .argv = (const char *const *)argv, .fds = &archive, .fd_count = 1, .keeps_user = true};
    g_autoptr(GString) output = argv ? child_output(spec, NULL, error) : NULL;
    if (!output) {
        g_prefix_error(error, "cannot pack %s: ", home);
    }
    return output != NULL;
}

static Child *send_archive(const Executor *executor, const char *machine, int archive,
                           GError **error)
{
    g_autofree char *quoted = g_shell_quote(machine);
    g_autofree char *line = g_strdup_printf("machine=%s; %s", quoted, script);
    g_auto(GStrv) ssh = ssh_command(executor, line);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, "sh", "-c", "exec \"$@\" <&3", "sh", NULL);
    g_strv_builder_addv(words, (const char **)ssh);
    g_auto(GStrv) argv = g_strv_builder_end(words);
    g_auto(GStrv) environment = executor_environment(executor);
    const ChildSpec spec = {.argv = (const char *const *)argv,
                            .environment = environment,
                            .fds = &archive,
                            .fd_count = 1,
                            .max_stdout = MAX_OUTPUT,
                            .keeps_user = true};
    return child_run(&spec, MAX_SECONDS, NULL, error);
}

/* What the script printed, as a list of its lines. NULL if it never began. */
static char *read_answer(const Child *ssh)
{
    const GString *output = child_stdout(ssh);
    const char *mark = output ? memmem(output->str, output->len, MARK, strlen(MARK)) : NULL;
    if (!mark) {
        return NULL;
    }
    g_autofree char *text = g_strstrip(g_utf8_make_valid(mark + strlen(MARK), -1));
    GString *list = g_string_new(text);
    g_string_replace(list, "\n", ", ", 0);
    return g_string_free(list, false);
}

static bool check_ending(Child *ssh, const char *host, const char *machine, const char *answer,
                         GError **error)
{
    const int code = child_exit_code(ssh);
    if (answer && code == 0) {
        return true;
    }
    if (answer && code == OTHER_MACHINE) {
        return fail(error, ERROR_FAILED,
                    "%s is %s, and this copy is for %s. Install from a machine of its kind, or %s",
                    host, answer, machine, build_there);
    }
    if (answer && *answer && code == CANNOT_RUN) {
        return fail(error, ERROR_FAILED,
                    "this copy cannot run on %s, which lacks %s. Install that there, or %s", host,
                    answer, build_there);
    }
    g_autofree char *log = child_take_log(ssh);
    g_autofree char *ending = child_describe_exit(ssh);
    const char *reason = *log ? log : ending;
    if (code == CANNOT_RUN) {
        return fail(error, ERROR_FAILED,
                    "this copy cannot run on %s: %s\nIf programs may run from that home, %s", host,
                    reason, build_there);
    }
    if (!answer && code == SSH_FAILED) {
        return fail(error, ERROR_UNAVAILABLE,
                    "cannot reach %s: %s\nssh must be able to log in there without a question",
                    host, reason);
    }
    return fail(error, ERROR_FAILED, "cannot install on %s: %s", host, reason);
}

/* NULL if nothing stands between the copy and the host's GPUs. */
static char *describe_gpu_problem(const char *missing_libraries)
{
    g_autofree char *runtime = installed_path("libwarptrend-cuda.so");
    if (!g_file_test(runtime, G_FILE_TEST_EXISTS)) {
        return g_strdup("This copy was built without the CUDA toolkit, so it can measure only the "
                        "CPU. For GPUs, install the host's version of the toolkit here, which "
                        "needs no GPU. Then build warptrend again, and repeat this command.");
    }
    if (*missing_libraries) {
        return g_strdup_printf("To measure on its GPUs, the host needs %s. Install that version "
                               "of the CUDA toolkit there. Or build warptrend with the host's "
                               "version, and repeat this command.",
                               missing_libraries);
    }
    return NULL;
}

static Json *install_on(const Executor *executor, GError **error)
{
    struct utsname system;
    const int archive = uname(&system) == 0 ? memfd_create("archive", MFD_CLOEXEC) : -1;
    if (archive < 0) {
        return fail_null(error, ERROR_FAILED, "cannot make an archive: %s", g_strerror(errno));
    }
    g_autofree char *machine = g_strdup_printf("%s %s", system.sysname, system.machine);
    g_autoptr(Child) ssh =
        pack(archive, error) ? send_archive(executor, machine, archive, error) : NULL;
    close(archive);
    const char *host = json_text(executor->settings, "host");
    g_autofree char *answer = ssh ? read_answer(ssh) : NULL;
    if (!ssh || !check_ending(ssh, host, machine, answer, error)) {
        return NULL;
    }
    g_autofree char *gpu_problem = describe_gpu_problem(answer);
    Json *output = json_object_new_object();
    json_set_text(output, "host", host);
    json_set_text(output, "version", WARPTREND_VERSION);
    json_set_text(output, "program", "~/" INSTALLED_COPY "/warptrend");
    json_set_text(output, "gpu_problem", gpu_problem);
    return output;
}

static bool run(Invocation *invocation, GError **error)
{
    if (client_is_remote(invocation->client)) {
        return fail(error, ERROR_INPUT,
                    "install copies this machine's warptrend: run it where the daemon runs, as "
                    "its user");
    }
    const char *host = invocation_argument(invocation, 0);
    if (!ssh_check_host(host, error)) {
        return false;
    }
    g_autoptr(Json) settings = json_object_new_object();
    json_set_text(settings, "host", host);
    json_set(settings, "options", json_object_get(json_get(invocation->options, "command")));
    const Executor executor = {.type = &ssh_executor, .settings = settings};
    invocation->output = install_on(&executor, error);
    return invocation->output != NULL;
}

static void print(Json *output)
{
    printf("warptrend %s runs on %s, as %s.\n", json_text(output, "version"),
           json_text(output, "host"), json_text(output, "program"));
    if (json_text(output, "gpu_problem")) {
        puts(json_text(output, "gpu_problem"));
    }
}

const Command install_command = {
    .name = "install",
    .arguments = "[USER@]HOST[:PORT] [-- SSH-OPTION...]",
    .summary = "Copy this warptrend into your home directory on a host, to measure there over SSH",
    .examples = "  warptrend install gpu7\n"
                "  warptrend install bench@gpu7.example.org:2222 -- -i ~/.ssh/bench",
    .min_arguments = 1,
    .max_arguments = 1,
    .takes_command = true,
    .run = run,
    .print = print,
};
