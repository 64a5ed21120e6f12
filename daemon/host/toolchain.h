/* The compilers that build benchmarks. They are looked up when needed, not when we were built. */
#ifndef WARPTREND_HOST_TOOLCHAIN_H
#define WARPTREND_HOST_TOOLCHAIN_H

#include "base/base.h"

typedef enum { LANGUAGE_C, LANGUAGE_CXX, LANGUAGE_CUDA, LANGUAGES } Language;

/* By the file's extension. */
bool language_of(const char *path, Language *language, GError **error);

/* The compiler's command, which like $CC may have several words. */
GPtrArray *toolchain_command(Language language, GError **error);

/* All that `--version` prints, and the line of it that names the version. */
char *toolchain_identity(Language language, GCancellable *cancellable, GError **error);
char *toolchain_version(const char *identity);

/* The toolkit's directory that holds this header or library; NULL if there is none. */
char *toolkit_include_directory(const char *header);
char *toolkit_library_directory(const char *library);

#endif
