#include "model/units.h"

Unit unit_parse(const char *text)
{
    static const Unit times[] = {
        {"ns", 1, QUANTITY_TIME},        {"us", 1e3, QUANTITY_TIME},
        {"\u00b5s", 1e3, QUANTITY_TIME}, {"\u03bcs", 1e3, QUANTITY_TIME},
        {"ms", 1e6, QUANTITY_TIME},      {"s", 1e9, QUANTITY_TIME},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(times); i++) {
        if (strcmp(times[i].name, text) == 0) {
            return (Unit){"ns", times[i].scale, QUANTITY_TIME};
        }
    }
    return (Unit){text, 1, QUANTITY_OTHER};
}

double round_scaled(double value)
{
    if (value >= 1 && fabs(value - rint(value)) < value * 4e-16) {
        return rint(value);
    }
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    return g_ascii_strtod(g_ascii_formatd(text, sizeof text, "%.15g", value), NULL);
}
