#include "frontends/command/shell.h"

/*
 * Notes the first command that fails where `set -e -o pipefail` would stop, and lets the rest run,
 * since it may clean up. A subshell cannot hand that on, and so stops. A writer may die of SIGPIPE
 * (141) once its reader has had enough, as in `yes | head`. It is one line, so that the script's
 * own lines keep their numbers.
 */
static const char before[] = "set -Eo pipefail; trap '"
                             "for _code in \"${PIPESTATUS[@]}\"; do case $_code in "
                             "0) ;; "
                             "141) _was_cut=1 ;; "
                             "*) ((BASH_SUBSHELL == 0)) || exit $_code; : ${_failed:=$_code} ;; "
                             "esac; done' ERR; ";
static const char after[] =
    "\n\n_code=$?; exit ${_failed:-$((_code == 141 && ${_was_cut:-0} ? 0 : _code))}";

char **shell_words(const char *script)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(script));
    if (!strpbrk(trimmed, "|;\n")) {
        return g_strdupv((char *[]){"/bin/sh", "-c", trimmed, NULL});
    }
    /* Debian's sh tells only of the last command. Its echo reads backslashes, so bash's must too.
     */
    g_autofree char *guarded = g_strconcat(before, trimmed, after, NULL);
    return g_strdupv((char *[]){"bash", "-O", "xpg_echo", "-c", guarded, NULL});
}
