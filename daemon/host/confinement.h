/* Has the kernel hold a child to its reach: by a mount namespace if it can, else by Landlock. */
#ifndef WARPTREND_HOST_CONFINEMENT_H
#define WARPTREND_HOST_CONFINEMENT_H

#include "base/base.h"

/* Whether this kernel can. If not, `*reason` says why; it may be NULL, and is never to be freed.
 * The first call, which must come after job_user_set, tries it out. */
bool confinement_is_available(const char **reason);

/* Whether that is by Landlock alone, which lets nothing be made right above what is hidden. */
bool confinement_is_coarse(void);

typedef struct Confinement Confinement;

/* For a child of this thread that starts in `directory`, or for NULL in ours. It holds no
 * descriptor below `lowest_fd`. Where the kernel cannot confine, it only changes the user. */
Confinement *confinement_new(const char *directory, int lowest_fd, GError **error);
void confinement_free(Confinement *confinement);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Confinement, confinement_free)

/* The rest are for after the fork, and answer false with errno set. */

/* In the child's keeper, which so pays for making and for ending the namespace. */
bool confinement_enter_keeper(const Confinement *confinement);

/* A descriptor that has POLLPRI when the keeper should call confinement_mend, or -1. */
int confinement_watch(const Confinement *confinement);
bool confinement_mend(const Confinement *confinement);

/* In the child itself, for good. It also becomes the user that jobs run as. */
bool confinement_enter_child(const Confinement *confinement);

#endif
