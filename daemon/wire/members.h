/* A struct as JSON and back, by one table of its members. Reading trusts nothing. */
#ifndef WARPTREND_WIRE_MEMBERS_H
#define WARPTREND_WIRE_MEMBERS_H

#include "base/fields.h"

typedef enum {
    MEMBER_FLAG,
    MEMBER_INTEGER,
    MEMBER_COUNT,
    MEMBER_ENUM,
    MEMBER_NUMBER, /* exactly, even if it is infinite or NaN */
    MEMBER_TEXT,
    MEMBER_OBJECT,
    MEMBER_NAMES, /* a JSON list of texts */
} MemberType;

/* A table ends with a member without a name. */
typedef struct {
    const char *name;
    size_t offset;
    MemberType type;
    int last;           /* of an enum's values */
    const Field *inner; /* what an object must hold, among others; may be NULL */
} Member;

/* For the start of a row. `member` may be one of an inner struct. */
#define MEMBER(owner, member) .name = #member, .offset = offsetof(owner, member)

/* The texts are copied, and the documents shared. */
Json *members_write(const void *from, const Member *members);

/* With BORROW the texts and documents stay the object's. With OWN they are the struct's, and
 * replace those that it has. What the object lacks is left as it is. */
typedef enum { MEMBERS_BORROW, MEMBERS_OWN } Ownership;
bool members_read(void *to, const Member *members, const Json *object, Ownership ownership,
                  GError **error);

#endif
