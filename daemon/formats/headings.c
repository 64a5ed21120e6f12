#include "formats/headings.h"

#define AND_MORE "([ _]?[(\\[_].*)?"

#define STATISTICS                                                                                 \
    "(low|high|min|max|minimum|maximum|std[ _]?dev|stdev|std|sd|stderr|sem|cv|variance|"           \
    "p[0-9]{2,3}|iqr|error|iterations?|count|rep|repetition|sample|round|trial|result|series|"     \
    "excluded|speed-?up|diff|.+-(min|max))" AND_MORE "|std\\.? dev\\.?"

#define FIGURES                                                                                      \
    "(avg|average|throughput|bandwidth|value|median|mean|duration|elapsed|latency|runtime)" AND_MORE \
    "|time"

#define REMARKS                                                                                        \
    "(.*[^a-z])?(notes?|comments?|remarks?|description|memo|observations?|annotations?|message|"       \
    "subject|todo|author|tester|reviewer|owner|ticket|link|url|bemerkung(en)?|anmerkung(en)?|"         \
    "kommentare?|notiz(en)?|remarques?|commentaires?|observaciones|comentarios?|notas?|备注|備考|" \
    "details?|misc|hinweise?|observaç(ão|ões)|opmerking(en)?|uwagi|poznámk[ay]|commenti|"          \
    "비고|примечание|комментарий)([^a-z].*)?|[a-z]+ed[ _]by"

#define ROW_NUMBERS                                                                                \
    "|#|no\\.|nr\\.?|row|id|idx|index|uuid|unnamed: \\d+|"                                         \
    "(row|run|build|job|pipeline|record|entry)[ _]?(id|no\\.?|number|#)"

#define DATES "(.*[^a-z])?(date|day|when|timestamp|datum|fecha|日期|日付)([^a-z].*)?"

#define PARAMS                                                                                     \
    "([a-z]|(num|n|block|tile|batch)[ _].*|.*(size|len|length|dims?|shape|type|threads|warps|"     \
    "stages|heads|batch|blocks?|grid|tile|width|height|depth|rows|cols|channels|stride|"           \
    "precision|layout|elements|causal|sparsity|density|mode))( ?[(\\[].*)?"

double time_unit_scale(const char *unit)
{
    const Unit parsed = unit_parse(unit ? unit : "");
    return parsed.quantity == QUANTITY_TIME ? parsed.scale : 0;
}

bool is_known_unit(const char *text)
{
    return unit_parse(text).quantity != QUANTITY_OTHER;
}

/* Where the unit starts in "time_ms" or "Latency in us". "time_min" is a minimum, "pad_h" a height
 * and "Variant B" a name. */
static const char *find_suffix(const char *text)
{
    const char *word = text + strlen(text);
    while (word > text && !strchr("_ ", word[-1])) {
        word--;
    }
    const Quantity quantity = unit_parse(word).quantity;
    const bool is_unit = (quantity == QUANTITY_TIME || quantity == QUANTITY_RATE) &&
                         g_ascii_strcasecmp(word, "min") != 0 && g_ascii_strcasecmp(word, "h") != 0;
    return word > text + 1 && is_unit ? word : NULL;
}

static char *find_bracketed(const char *heading, size_t *stem)
{
    enum { LONGEST_UNIT = 64 };
    g_autofree char *unit = NULL;
    size_t depth = 0;
    size_t outermost = 0;
    for (size_t i = 0; heading[i]; i++) {
        depth -= depth > 0 && strchr(")]", heading[i]);
        if (!strchr("([", heading[i])) {
            continue;
        }
        outermost = depth == 0 ? i : outermost;
        depth++;
        g_autofree char *inner = g_strndup(heading + i + 1, LONGEST_UNIT);
        inner[strcspn(inner, ")]")] = '\0';
        const char *suffix = is_known_unit(inner) ? NULL : find_suffix(inner);
        const char *found = suffix ? suffix : inner;
        if (!unit || is_known_unit(found) || !is_known_unit(unit)) {
            g_free(unit);
            unit = g_strdup(found);
            *stem = outermost;
        }
    }
    return g_steal_pointer(&unit);
}

char *heading_unit(const char *heading, size_t *stem)
{
    size_t length = strlen(heading);
    char *unit = find_bracketed(heading, &length);
    const char *suffix = unit ? NULL : find_suffix(heading);
    if (suffix) {
        length = (size_t)(suffix - heading) - 1;
        length -= length > 3 && g_ascii_strncasecmp(heading + length - 3, " in", 3) == 0 ? 3 : 0;
    }
    while (length > 0 && heading[length - 1] == ' ') {
        length--;
    }
    if (stem) {
        *stem = length;
    }
    return unit ? unit : g_strdup(suffix ? suffix : "");
}

double heading_scale(const char *heading)
{
    g_autofree char *unit = heading_unit(heading, NULL);
    return time_unit_scale(unit);
}

int find_unit_column(const CsvTable *table, const char *names)
{
    for (size_t length; *names; names += length + (names[length] == '|')) {
        length = strcspn(names, "|");
        for (int i = 0; i < csv_table_column_count(table); i++) {
            const char *heading = csv_table_heading(table, i);
            if (g_ascii_tolower(*heading) != g_ascii_tolower(*names)) {
                continue;
            }
            size_t stem;
            g_free(heading_unit(heading, &stem));
            if (headings_match(heading, MIN(stem, strcspn(heading, "([")), names, length)) {
                return i;
            }
        }
    }
    return -1;
}

const char *cell_unit(const char *text)
{
    const char *rest = text + strspn(text, "0123456789+-.,' ");
    return rest > text && *rest && is_known_unit(rest) ? rest : NULL;
}

/* Compiling takes far longer than matching, and this is asked of every row. */
bool is_one_of(const char *words, const char *text)
{
    static GMutex lock;
    static GHashTable *compiled;
    g_mutex_lock(&lock);
    if (!compiled) {
        compiled = g_hash_table_new(NULL, NULL);
    }
    GRegex *regex = g_hash_table_lookup(compiled, words);
    if (!regex) {
        g_autofree char *pattern = g_strconcat("^(", words, ")$", NULL);
        regex = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
        g_hash_table_insert(compiled, (void *)words, regex);
    }
    g_mutex_unlock(&lock);
    return g_regex_match(regex, text, 0, NULL);
}

static bool is_time_or_rate(const char *heading)
{
    g_autofree char *unit = heading_unit(heading, NULL);
    if (time_unit_scale(unit)) {
        return is_one_of(".*(time|latency|total|cpu|gpu|wall|user|sys)[ _(\\[].*", heading);
    }
    /* A clock's frequency is set, where other rates are measured. */
    const Unit rate = unit_parse(*unit ? unit : heading);
    return rate.quantity == QUANTITY_RATE && strcmp(rate.name, "Hz") != 0 &&
           (*unit || is_one_of(".*(flop|/ ?s).*", heading));
}

HeadingKind heading_kind(const char *heading)
{
    if (is_one_of(STATISTICS, heading)) {
        return HEADING_STATISTIC;
    }
    if (is_time_or_rate(heading) || is_one_of(FIGURES, heading)) {
        return HEADING_FIGURE;
    }
    if (is_one_of(REMARKS "|" ROW_NUMBERS, heading) &&
        !is_one_of(".*(size|len|length|width)", heading)) {
        return HEADING_ASIDE;
    }
    return is_one_of(PARAMS, heading) ? HEADING_PARAM : HEADING_UNKNOWN;
}

bool heading_speaks_of_dates(const char *heading)
{
    return is_one_of(DATES, heading);
}
