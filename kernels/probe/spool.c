#include "probe/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LARGEST_CHUNK = 16 * SPOOL_PAGE };

/* Each thread writes to a stretch of the file that is its own, so none ever waits for another. */
typedef struct {
    char *start;
    size_t size;
    size_t used;
} Chunk;

static _Thread_local Chunk chunk;
static char directory[PATH_MAX];
static char path[PATH_MAX + sizeof "/XXXXXX"];
static SpoolHeader *_Atomic header;
static atomic_bool is_full;
static bool is_fork;
static bool has_tried;
static pthread_mutex_t opening = PTHREAD_MUTEX_INITIALIZER;
static pthread_key_t thread_end;

/* Room is claimed first, since a write to a mapped hole of a full disk would be a SIGBUS. */
static void *map_stretch(int fd, uint64_t offset, size_t size)
{
    struct rlimit limit;
    if (fd < 0) {
        return NULL;
    }
    const bool has_room = offset + size <= SPOOL_MAX_SIZE && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
                          offset + size <= limit.rlim_cur &&
                          posix_fallocate(fd, (off_t)offset, (off_t)size) == 0;
    void *memory = has_room
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, (off_t)offset)
                       : MAP_FAILED;
    close(fd); /* the program may close or reuse any descriptor */
    return memory == MAP_FAILED ? NULL : memory;
}

static void leave_chunk(void *unused)
{
    (void)unused;
    if (chunk.start) {
        munmap(chunk.start, chunk.size);
    }
    chunk = (Chunk){0};
}

SpoolHeader *spool_header(void)
{
    if (header || !spool_is_wanted()) {
        return header;
    }
    pthread_mutex_lock(&opening);
    SpoolHeader *made = NULL;
    if (!has_tried) {
        has_tried = true;
        snprintf(path, sizeof path, "%s/XXXXXX", directory);
        made = map_stretch(mkostemp(path, O_CLOEXEC), 0, SPOOL_PAGE);
    }
    if (made) {
        *made = (SpoolHeader){SPOOL_MAGIC, (uint64_t)getpid(), SPOOL_PAGE, .is_fork = is_fork};
        header = made;
    }
    pthread_mutex_unlock(&opening);
    if (made && is_fork) {
        probe_each_name(spool_add_name);
    }
    return header;
}

static bool next_chunk(size_t needed)
{
    SpoolHeader *file = spool_header();
    if (!file || needed <= chunk.size - chunk.used) {
        return file != NULL;
    }
    const size_t size = chunk.size == 0              ? SPOOL_PAGE
                        : chunk.size < LARGEST_CHUNK ? 2 * chunk.size
                                                     : chunk.size;
    leave_chunk(NULL);
    char *start = is_full ? NULL
                          : map_stretch(open(path, O_RDWR | O_CLOEXEC),
                                        atomic_fetch_add(&file->size, size), size);
    if (!start) {
        is_full = true;
        file->lost++;
        return false;
    }
    (void)madvise(start, size, MADV_POPULATE_WRITE); /* cheaper than a fault for each page */
    chunk = (Chunk){start, size, 0};
    pthread_setspecific(thread_end, start);
    return true;
}

__attribute__((always_inline)) static inline void
add(SpoolType type, const void *payload, size_t size, const char *text, size_t text_size)
{
    const size_t needed = sizeof(SpoolTag) + (size + text_size + 7) / 8 * 8;
    Chunk *own = &chunk;
    __asm__("" : "+r"(own)); /* or each use would be a call to find this thread's */
    if (needed > own->size - own->used) {
        const int program_errno = errno;
        const bool has_room = next_chunk(needed);
        errno = program_errno;
        if (!has_room) {
            return;
        }
    }
    SpoolTag *tag = (SpoolTag *)(void *)(own->start + own->used);
    memcpy(tag + 1, payload, size);
    if (text) {
        memcpy((char *)(tag + 1) + size, text, text_size);
    }
    tag->size = (uint32_t)(needed - sizeof *tag);
    /* Last, so that a record cut short by a kill does not exist. */
    atomic_store_explicit(&tag->type, type, memory_order_release);
    own->used += needed;
}

void spool_add(SpoolType type, const void *payload, size_t size)
{
    add(type, payload, size, NULL, 0);
}

void spool_add_range(const ProbeRange *range)
{
    add(SPOOL_RANGE, range, sizeof *range, NULL, 0);
}

void spool_add_name(const char *name)
{
    add(SPOOL_NAME, &name, sizeof name, name, strlen(name) + 1);
}

bool spool_is_wanted(void)
{
    return *directory;
}

bool spool_is_ending(void)
{
    char mark[PATH_MAX + sizeof SPOOL_ENDING_SUFFIX];
    snprintf(mark, sizeof mark, "%s" SPOOL_ENDING_SUFFIX, directory);
    return access(mark, F_OK) == 0;
}

/* The child must not write over its parent's records. */
static void after_fork(void)
{
    leave_chunk(NULL);
    header = NULL;
    has_tried = false;
    is_fork = true;
    is_full = false;
    pthread_mutex_init(&opening, NULL);
}

__attribute__((constructor)) static void start(void)
{
    const char *wanted = getenv(SPOOL_VARIABLE);
    if (wanted && strlen(wanted) < sizeof directory &&
        pthread_key_create(&thread_end, leave_chunk) == 0 &&
        pthread_atfork(NULL, NULL, after_fork) == 0) {
        strcpy(directory, wanted); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
    }
}

__attribute__((destructor)) static void end(void)
{
    if (header) {
        header->has_ended = true;
    }
}
