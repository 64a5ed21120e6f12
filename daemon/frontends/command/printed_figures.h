/* Whether output in no known format holds results, so that its wall time is not what was meant. */
#ifndef WARPTREND_FRONTENDS_COMMAND_PRINTED_FIGURES_H
#define WARPTREND_FRONTENDS_COMMAND_PRINTED_FIGURES_H

#include "base/base.h"

typedef enum { PRINTED_NOTHING, PRINTED_FIGURE, PRINTED_TABLE } PrintedFigures;

/* Unless there is nothing, `example` gets a line that shows it. */
PrintedFigures printed_figures_find(const char *output, char **example);

#endif
