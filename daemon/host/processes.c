#include "host/processes.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <stdalign.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The entries of a directory whose names are numbers. opendir would allocate. */
typedef struct {
    int fd;
    long size;
    long offset;
    alignas(struct dirent64) char entries[2048];
} Listing;

/* -1 if the text does not start with one. */
static int parse_number(const char *text)
{
    int number = -1;
    for (; *text >= '0' && *text <= '9'; text++) {
        number = (number < 0 ? 0 : number * 10) + (*text - '0');
    }
    return number;
}

static Listing listing_open(const char *directory)
{
    return (Listing){.fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
}

/* -1 at the end, where it closes the directory. */
static int listing_next(Listing *listing)
{
    for (;;) {
        if (listing->offset == listing->size) {
            listing->offset = 0;
            listing->size =
                syscall(SYS_getdents64, listing->fd, listing->entries, sizeof listing->entries);
        }
        if (listing->size <= 0) {
            close(listing->fd);
            return -1;
        }
        const struct dirent64 *entry = (const void *)(listing->entries + listing->offset);
        listing->offset += entry->d_reclen;
        const int number = parse_number(entry->d_name);
        if (number >= 0) {
            return number;
        }
    }
}

char *append_number(char *end, unsigned number)
{
    if (number >= 10) {
        end = append_number(end, number / 10);
    }
    end[0] = (char)('0' + number % 10);
    end[1] = '\0';
    return end + 1;
}

/* -1 if it has gone. */
static pid_t parent_of(pid_t process)
{
    char text[256] = "";
    stpcpy(append_number(stpcpy(text, "/proc/"), (unsigned)process), "/stat");
    const int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        return -1;
    }
    const ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    text[size > 0 ? size : 0] = '\0';
    /* "PID (NAME) STATE PARENT", where the name may hold anything. */
    const char *name_end = strrchr(text, ')');
    const size_t gap = strlen(") S ");
    return name_end && strlen(name_end) > gap ? parse_number(name_end + gap) : -1;
}

bool process_descends_from(pid_t process, pid_t ancestor)
{
    while (process > 1) {
        process = parent_of(process);
        if (process == ancestor) {
            return true;
        }
    }
    return false;
}

pid_t processes_kill_children(bool (*is_spared)(pid_t child))
{
    const pid_t self = getpid();
    pid_t killed = 0;
    Listing listing = listing_open("/proc");
    for (pid_t process; (process = listing_next(&listing)) >= 0;) {
        if (parent_of(process) != self || (is_spared && is_spared(process))) {
            continue;
        }
        /* Until we reap it, no other process or group can come by its number. */
        kill(-process, SIGKILL);
        kill(process, SIGKILL);
        killed = process;
    }
    return killed;
}

void process_close_all_but(const int *kept, size_t count)
{
    Listing listing = listing_open("/proc/self/fd");
    for (int fd; (fd = listing_next(&listing)) >= 0;) {
        bool is_kept = fd == listing.fd;
        for (size_t i = 0; i < count; i++) {
            is_kept |= fd == kept[i];
        }
        if (!is_kept) {
            close(fd);
        }
    }
}
