/*
 * In a traced program the probe writes to a file of the directory that SPOOL_VARIABLE names, one
 * for each process. The file is mapped, so what was recorded survives any death. The daemon reads
 * it.
 */
#ifndef WARPTREND_PROBE_SPOOL_H
#define WARPTREND_PROBE_SPOOL_H

#include "probe/probe.h"

#define SPOOL_VARIABLE "WARPTREND_TRACE_DIR"
/* A file beside that directory, with this added to its name, says that a kill is coming. */
#define SPOOL_ENDING_SUFFIX ".ending"
#define SPOOL_MAGIC 0x3130435254545257 /* "WRTTRC01" */

enum { SPOOL_FLUSH_MILLISECONDS = 100 };
enum { SPOOL_PAGE = 1 << 16, SPOOL_PROBLEM_SIZE = 256 };
#define SPOOL_MAX_SIZE ((uint64_t)1 << 30)

/* The first page. */
typedef struct {
    uint64_t magic;
    uint64_t process;
    _Atomic uint64_t size; /* that has been handed to threads */
    _Atomic uint64_t lost;
    bool is_fork;
    bool uses_cuda;
    bool has_ended;
    char problem[SPOOL_PROBLEM_SIZE];
} SpoolHeader;

/* A name is its address in the process, which its record defines: the address, and then the text.
 */
typedef enum {
    SPOOL_NONE, /* nothing more in this page */
    SPOOL_NAME,
    SPOOL_RANGE,
    SPOOL_CALL,
    SPOOL_WORK,
    SPOOL_NOTE,
} SpoolType;

/* Each record starts with this, and its payload is padded to 8 bytes. */
typedef struct {
    _Atomic uint32_t type;
    uint32_t size;
} SpoolTag;

bool spool_is_wanted(void);
bool spool_is_ending(void);
void spool_add(SpoolType type, const void *payload, size_t size);
void spool_add_range(const ProbeRange *range); /* the same, inlined for the commonest */
void spool_add_name(const char *name);

/* NULL if there is no file. */
SpoolHeader *spool_header(void);

#endif
