#include "machine.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

void give_up(const char *what)
{
    fprintf(stderr, "fakecuda: cannot %s (errno %d)\n", what, errno);
    abort();
}

void *allocate_zeroed(size_t size)
{
    void *memory = calloc(1, size);
    require(memory != NULL, "allocate memory");
    return memory;
}

uint64_t realtime_ns(void)
{
    struct timespec now;
    require(clock_gettime(CLOCK_REALTIME, &now) == 0, "read the clock");
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

const char *gpu_uuid(int gpu)
{
    static const char *const uuids[GPU_COUNT] = {
        "GPU-a0a1a2a3-a4a5-a6a7-a8a9-aaabacadae00", "GPU-b0b1b2b3-b4b5-b6b7-b8b9-babbbcbdbe01",
        "GPU-90919293-9495-9697-9899-9a9b9c9d9e04", "GPU-e0e1e2e3-e4e5-e6e7-e8e9-eaebecedee05",
        "MIG-c0c1c2c3-c4c5-c6c7-c8c9-cacbcccdce02", "MIG-d0d1d2d3-d4d5-d6d7-d8d9-dadbdcddde03",
    };
    return uuids[gpu];
}

int gpu_card(int gpu)
{
    return gpu < CARD_COUNT ? gpu : SPLIT_CARD;
}

int present_cards(void)
{
    const long cards = USUAL_CARDS + setting("more-cards");
    return cards < CARD_COUNT ? (int)cards : CARD_COUNT;
}

bool gpu_exists(int gpu)
{
    return gpu < CARD_COUNT ? gpu < present_cards() : setting("mig") != 0;
}

bool is_spared(int gpu)
{
    return (setting("spared") >> gpu) & 1;
}

long gpu_setting(int gpu, const char *name)
{
    const long value = setting(name);
    return value && !is_spared(gpu) ? value : 0;
}

long foreign_load(int gpu)
{
    return gpu_setting(gpu, "tenant-load") + gpu_setting(gpu, "desktop") +
           gpu_setting(gpu, "unreported-load");
}

static int open_state(const char *name, int flags)
{
    const char *directory = getenv("FAKECUDA_DIR");
    require(directory != NULL, "work without FAKECUDA_DIR");

    char path[PATH_MAX];
    require(snprintf(path, sizeof path, "%s/%s", directory, name) < PATH_MAX, "name a state file");
    return open(path, flags | O_CLOEXEC, 0600);
}

static long setting_from_environment(const char *name)
{
    char variable[64];
    snprintf(variable, sizeof variable, "FAKECUDA_%s", name);
    for (char *letter = variable; *letter; letter++) {
        *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
    }

    const char *text = getenv(variable);
    return text ? strtol(text, NULL, 0) : 0;
}

long setting(const char *name)
{
    const int file = open_state(name, O_RDONLY);
    if (file < 0) {
        return setting_from_environment(name);
    }

    char text[32] = "";
    require(read(file, text, sizeof text - 1) >= 0, "read a setting");
    close(file);
    return strtol(text, NULL, 0);
}

bool fault_strikes(const char *name)
{
    const long times = setting(name);
    for (long strike = 0; strike < times; strike++) {
        char claim[64];
        snprintf(claim, sizeof claim, "%s.struck.%ld", name, strike);
        const int file = open_state(claim, O_WRONLY | O_CREAT | O_EXCL);
        if (file >= 0) {
            close(file);
            log_event("struck fault=%s", name);
            return true;
        }
    }
    return times < 0;
}

void log_event(const char *format, ...)
{
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    const int file = open_state("log", O_WRONLY | O_CREAT | O_APPEND);
    require(file >= 0 && dprintf(file, "%d %s\n", getpid(), text) > 0, "write the log");
    close(file);
}

/* A tenant holds a lock on a file of its own, which even SIGKILL releases. */
void join_tenants(int gpu)
{
    char name[64];
    snprintf(name, sizeof name, "context.%d.%d", gpu, getpid());
    const int file = open_state(name, O_WRONLY | O_CREAT);
    require(file >= 0 && flock(file, LOCK_EX) == 0, "hold a context");

    snprintf(name, sizeof name, "joined.%d", gpu);
    const int mark = open_state(name, O_WRONLY | O_CREAT);
    require(mark >= 0 && futimens(mark, NULL) == 0, "note the time of a context");
    close(mark);
}

static bool open_working_mark(unsigned pid, int flags)
{
    char name[64];
    snprintf(name, sizeof name, "working.%u", pid);
    const int file = open_state(name, flags);
    return file >= 0 && close(file) == 0;
}

void mark_working(void)
{
    static bool is_marked;
    require(is_marked || open_working_mark((unsigned)getpid(), O_WRONLY | O_CREAT), "note work");
    is_marked = true;
}

bool is_working(unsigned pid)
{
    return open_working_mark(pid, O_RDONLY);
}

bool was_joined_within(int gpu, long milliseconds)
{
    char name[64];
    snprintf(name, sizeof name, "joined.%d", gpu);
    const int mark = open_state(name, O_RDONLY);
    if (mark < 0) {
        return false;
    }
    struct stat status;
    require(fstat(mark, &status) == 0, "read the time of a context");
    close(mark);
    const long joined = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000;
    return milliseconds > 0 && (long)(realtime_ns() / 1000000) - joined < milliseconds;
}

static bool is_locked(const char *name)
{
    const int file = open_state(name, O_RDONLY);
    require(file >= 0, "open a context");
    const bool locked = flock(file, LOCK_SH | LOCK_NB) != 0;
    close(file);
    return locked;
}

size_t list_tenants(int gpu, unsigned *pids, size_t capacity)
{
    char prefix[32];
    const size_t prefix_length = (size_t)snprintf(prefix, sizeof prefix, "context.%d.", gpu);

    const int file = open_state(".", O_RDONLY | O_DIRECTORY);
    DIR *directory = file < 0 ? NULL : fdopendir(file);
    require(directory != NULL, "list the contexts");

    size_t count = 0;
    const struct dirent *entry;
    while (count < capacity && (entry = readdir(directory))) {
        if (strncmp(entry->d_name, prefix, prefix_length) == 0 && is_locked(entry->d_name)) {
            pids[count++] = (unsigned)strtoul(entry->d_name + prefix_length, NULL, 10);
        }
    }
    closedir(directory);
    return count;
}
