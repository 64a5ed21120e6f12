#include "model/units.h"

#include "model/spelling.h"

/* Each word stands between blanks, and is compared in any case. */
typedef struct {
    const char *spellings;
    Unit unit;
} Word;

/* A benchmark prints neither megaseconds nor millisiemens, so "Ms" and "mS" are milliseconds. */
static const Word times[] = {
    {" ns nsec nsecs nsecond nanos nanosec nanosecond nanoseconds ", {"ns", 1, QUANTITY_TIME}},
    {" us \u00b5s \u03bcs usec usecs \u00b5sec \u03bcsec usecond micros microsec microsecond"
     " microseconds ",
     {"ns", 1e3, QUANTITY_TIME}},
    {" ms msec msecs msecond millis millisec millisecond milliseconds ",
     {"ns", 1e6, QUANTITY_TIME}},
    {" s sec sec. secs second seconds ", {"ns", 1e9, QUANTITY_TIME}},
    {" min mins minute minutes ", {"ns", 60e9, QUANTITY_TIME}},
    {" h hr hrs hour hours ", {"ns", 3600e9, QUANTITY_TIME}},
    {" ps psec picosecond picoseconds ", {"ns", 1e-3, QUANTITY_TIME}},
    {0},
};

/* Things are counted by these, but nothing is timed in them. */
static const Word long_periods[] = {
    {" d day days ", {"ns", 86400e9, QUANTITY_TIME}},
    {" week weeks ", {"ns", 7 * 86400e9, QUANTITY_TIME}},
    {0},
};

static const Word sizes[] = {
    {" b byte bytes ", {"B", 1, QUANTITY_SIZE}},
    {" bit bits ", {"bit", 1, QUANTITY_SIZE}},
    {0},
};

/* What is counted, each with the unit of so many a second. */
static const Word things[] = {
    {" b byte bytes ", {"GB/s", 1e-9, QUANTITY_RATE}},
    {" bit bits ", {"Gbit/s", 1e-9, QUANTITY_RATE}},
    {" flop flops ", {"GFLOP/s", 1e-9, QUANTITY_RATE}},
    {" op ops operation operations ", {"ops/s", 1, QUANTITY_RATE}},
    {" tok toks token tokens ", {"tokens/s", 1, QUANTITY_RATE}},
    {" it its iter iters iteration iterations ", {"it/s", 1, QUANTITY_RATE}},
    {" item items ", {"items/s", 1, QUANTITY_RATE}},
    {" elem elems element elements ", {"elements/s", 1, QUANTITY_RATE}},
    {" sample samples ", {"samples/s", 1, QUANTITY_RATE}},
    {" img imgs image images ", {"images/s", 1, QUANTITY_RATE}},
    {" req reqs request requests ", {"req/s", 1, QUANTITY_RATE}},
    {" msg msgs message messages ", {"msg/s", 1, QUANTITY_RATE}},
    {" px pix pixel pixels ", {"pixels/s", 1, QUANTITY_RATE}},
    {" row rows ", {"rows/s", 1, QUANTITY_RATE}},
    {" key keys ", {"keys/s", 1, QUANTITY_RATE}},
    {" call calls ", {"calls/s", 1, QUANTITY_RATE}},
    {" frame frames ", {"fps", 1, QUANTITY_RATE}},
    {" query queries ", {"qps", 1, QUANTITY_RATE}},
    {" te tep teps ", {"GTEPS", 1e-9, QUANTITY_RATE}},
    {" up ups ", {"GUPS", 1e-9, QUANTITY_RATE}},
    {" lup lups ", {"MLUPS", 1e-6, QUANTITY_RATE}},
    {0},
};

/* Rates that are one word. */
static const Word rates[] = {
    {" flops ", {"GFLOP/s", 1e-9, QUANTITY_RATE}}, {" bps ", {"Gbit/s", 1e-9, QUANTITY_RATE}},
    {" fps ", {"fps", 1, QUANTITY_RATE}},          {" qps ", {"qps", 1, QUANTITY_RATE}},
    {" rps ", {"req/s", 1, QUANTITY_RATE}},        {" tps ", {"tps", 1, QUANTITY_RATE}},
    {" iops ", {"IOPS", 1, QUANTITY_RATE}},        {" hz ", {"Hz", 1, QUANTITY_RATE}},
    {" mips ", {"MIPS", 1, QUANTITY_RATE}},        {" teps ", {"GTEPS", 1e-9, QUANTITY_RATE}},
    {" ups ", {"GUPS", 1e-9, QUANTITY_RATE}},      {" lups ", {"MLUPS", 1e-6, QUANTITY_RATE}},
    {" flups ", {"MFLUPS", 1e-6, QUANTITY_RATE}},  {" cups ", {"GCUPS", 1e-9, QUANTITY_RATE}},
    {" pps ", {"pps", 1, QUANTITY_RATE}},          {" ips ", {"IPS", 1, QUANTITY_RATE}},
    {" sps ", {"SPS", 1, QUANTITY_RATE}},          {" wps ", {"WPS", 1, QUANTITY_RATE}},
    {" rpm ", {"RPM", 1, QUANTITY_RATE}},          {" tpm ", {"TPM", 1, QUANTITY_RATE}},
    {" sypd ", {"SYPD", 1, QUANTITY_RATE}},        {0},
};

/* Nothing here comes in thousandths, so "m" is mega too. */
static const struct {
    const char *text;
    double scale;
} prefixes[] = {
    {"", 1},       {"ki", 0x1p10}, {"mi", 0x1p20}, {"gi", 0x1p30}, {"ti", 0x1p40},
    {"k", 1e3},    {"m", 1e6},     {"g", 1e9},     {"t", 1e12},    {"p", 1e15},
    {"kilo", 1e3}, {"mega", 1e6},  {"giga", 1e9},  {"tera", 1e12},
};

enum { LONGEST_UNIT = 64 };

/* Its name is NULL if no word is spelt so. */
static Unit find(const Word *words, const char *text)
{
    char wanted[LONGEST_UNIT + 4] = " ";
    size_t length = 1;
    for (const char *letter = text; *letter; letter++) {
        wanted[length++] = g_ascii_tolower(*letter);
    }
    wanted[length] = ' ';
    for (const Word *word = words; word->spellings && !strchr(text, ' '); word++) {
        if (strstr(word->spellings, wanted)) {
            return word->unit;
        }
    }
    return (Unit){0};
}

static Unit find_prefixed(const Word *words, const char *text)
{
    for (size_t i = 0; i < G_N_ELEMENTS(prefixes); i++) {
        const size_t length = strlen(prefixes[i].text);
        if (g_ascii_strncasecmp(text, prefixes[i].text, length) != 0) {
            continue;
        }
        const char *rest = text + length + (text[length] == ' ');
        /* "Mb" is megabits and "MBps" megabytes. Those who write "mb" mean bytes. */
        const bool is_bits = strcmp(rest, "b") == 0 && !g_ascii_islower(*text);
        const bool is_bytes = words == rates && strcmp(rest, "Bps") == 0;
        Unit unit = is_bytes ? things[0].unit : find(words, is_bits ? "bit" : rest);
        if (unit.name) {
            unit.scale = round_scaled(unit.scale * prefixes[i].scale);
            return unit;
        }
    }
    return (Unit){0};
}

static Unit parse_word(const char *text)
{
    const Unit time = find(times, text);
    /* "b" may be a bit or a byte, "GBPS" either a second, and "FLOPs" is a plural. */
    if (time.name || strcmp(text, "b") == 0 || strcmp(text, "FLOPs") == 0) {
        return time;
    }
    if (g_str_has_suffix(text, "BPS")) {
        return (Unit){g_intern_string(text), 1, QUANTITY_RATE};
    }
    const bool has_prefix = *text && strchr("KMGT", *text);
    if (has_prefix ? g_ascii_strcasecmp(text + 1, "ops") == 0 : strcmp(text, "OPS") == 0) {
        return find_prefixed(things, text);
    }
    const Unit size = find_prefixed(sizes, text);
    return size.name ? size : find_prefixed(rates, text);
}

static const char *quotient_name(const char *amount, const char *per)
{
    g_autofree char *name = g_strconcat(amount, "/", per, NULL);
    return g_intern_string(name);
}

/* So much a second. */
static Unit parse_rate(const char *amount)
{
    static const char multiples[] = "kKMG";
    static const double scales[] = {1e3, 1e3, 1e6, 1e9};
    const char *multiple = *amount && !amount[1] ? strchr(multiples, *amount) : NULL;
    if (multiple || !*amount) {
        return (Unit){"1/s", multiple ? scales[multiple - multiples] : 1, QUANTITY_RATE};
    }
    const Unit known = strcmp(amount, "b") == 0 ? things[1].unit : find_prefixed(things, amount);
    return known.name ? known : (Unit){quotient_name(amount, "s"), 1, QUANTITY_RATE};
}

static Unit find_period(const char *text)
{
    const Unit time = find(times, text);
    return time.name ? time : find(long_periods, text);
}

static Unit parse_quotient(const char *amount, const char *per)
{
    const Unit period = find_period(per);
    const Unit dividend = parse_word(amount);
    /* "MS/s" is megasamples, and "ms/s" a share of the time. */
    const bool is_time = find_period(amount).name && !g_str_has_suffix(amount, "S");
    /* Molecular dynamics counts the nanoseconds that it simulates in a day. */
    if (dividend.quantity == QUANTITY_TIME && dividend.scale <= 1e3 && period.scale >= 3600e9) {
        return (Unit){"ns/day", dividend.scale * long_periods[0].unit.scale / period.scale,
                      QUANTITY_RATE};
    }
    if (period.name && !is_time) {
        Unit rate = parse_rate(amount);
        rate.scale *= 1e9 / period.scale;
        return rate;
    }
    if (period.name || !dividend.name) {
        return (Unit){0};
    }
    const Quantity quantity =
        dividend.quantity == QUANTITY_TIME ? QUANTITY_OTHER : dividend.quantity;
    return (Unit){quotient_name(dividend.name, per), dividend.scale, quantity};
}

/* Ends the text before its first "/" or "per", and returns what follows; else NULL. */
static char *cut_at_divider(char *text)
{
    static const char *const dividers[] = {"/", " per ", "_per_", "-per-", " Per "};
    for (size_t i = 0; i < G_N_ELEMENTS(dividers); i++) {
        char *divider = strstr(text, dividers[i]);
        if (divider) {
            *divider = '\0';
            return divider + strlen(dividers[i]);
        }
    }
    return NULL;
}

static Unit parse(char *text)
{
    char *per = cut_at_divider(text);
    if (!per) {
        return parse_word(text);
    }
    /* "tokens/s/GPU" is a rate too. */
    char *each = cut_at_divider(per);
    Unit unit = parse_quotient(g_strstrip(text), g_strstrip(per));
    if (unit.name && each) {
        unit.name = quotient_name(unit.name, g_strstrip(each));
    }
    return unit;
}

Unit unit_parse(const char *text)
{
    if (strcmp(text, "ns") == 0) {
        return times[0].unit;
    }
    char copy[LONGEST_UNIT];
    const bool fits = g_strlcpy(copy, text, sizeof copy) < sizeof copy;
    const Unit unit = fits ? parse(name_trim(copy)) : (Unit){0};
    if (unit.name) {
        return unit;
    }
    g_autofree char *bare = name_trim(g_strdup(text));
    return (Unit){strcmp(bare, text) == 0 ? text : g_intern_string(bare), 1, QUANTITY_OTHER};
}

double unit_convert(Unit unit, double value)
{
    return unit.scale == 1 ? value : round_scaled(value * unit.scale);
}

double round_scaled(double value)
{
    if (value >= 1 && fabs(value - rint(value)) < value * 4e-16) {
        return rint(value);
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", value), NULL);
}
