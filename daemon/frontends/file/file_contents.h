/* What a compiled benchmark runs and reads, as digests. */
#ifndef WARPTREND_FRONTENDS_FILE_FILE_CONTENTS_H
#define WARPTREND_FRONTENDS_FILE_FILE_CONTENTS_H

#include "frontends/file/link.h"

/*
 * After the link, sets the "contents" and "variants" that front_end.h describes, if they can be
 * known. `top` is as in a Side.
 */
void file_contents_describe(const Workspace *workspace, const Link *link, const char *top,
                            Json *build);

#endif
