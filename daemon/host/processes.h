/* What /proc says of processes. All of it is safe between fork and exec. */
#ifndef WARPTREND_HOST_PROCESSES_H
#define WARPTREND_HOST_PROCESSES_H

#include <stdbool.h>
#include <sys/types.h>

bool process_descends_from(pid_t process, pid_t ancestor);

/* Sends SIGKILL to the children of this process, dead ones too, and answers one of them or 0.
 * `is_spared` may be NULL. */
pid_t processes_kill_children(bool (*is_spared)(pid_t child));

void process_close_all_but(const int *kept, size_t count);

/* For the paths and settings there, since printf may allocate. Answers the new end. */
char *append_number(char *end, unsigned number);

#endif
