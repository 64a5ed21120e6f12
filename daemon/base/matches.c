#include "base/matches.h"

GPtrArray *find_matches(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GPtrArray *matches = g_ptr_array_new_with_free_func((GDestroyNotify)g_strfreev);
    for (bool found = g_regex_match(regex, text, 0, &match); found;
         found = g_match_info_next(match, NULL)) {
        g_ptr_array_add(matches, g_match_info_fetch_all(match));
    }
    return matches;
}
