#ifndef HASH_JOIN_H
#define HASH_JOIN_H

#include "warptrend.h"

/* Two 32-bit numbers, in the 64-bit type that atomicCAS takes. */
typedef unsigned long long couple;

struct hash_join {
    int64_t n;      /* rows of the build side */
    int percent;    /* how many of the probe rows find a match, on average */
    double ratio;   /* probe rows for each build row */
    int64_t copies; /* build rows with the same key */
    int64_t probes; /* rows of the probe side */
    const uint32_t *build_keys;
    const uint32_t *probe_keys;
    couple *pairs; /* a build row and a probe row, so that no check can part them */
    uint32_t *count;

    /* The rest belongs to the variants. */
    uint32_t size; /* of the table, in its own units */
    uint32_t *heads;
    uint32_t *links;
    couple *slots; /* a key and its row */
    struct bucket *buckets;
    uint32_t *offsets;
    couple *moved; /* the rows of both sides, in partitions */
    int bits;      /* the most bits of the hash that one pass partitions by */
};

/* No row has this number, so no key needs to be set aside to mark an empty slot. */
#define NO_ROW UINT32_MAX
#define EMPTY_SLOT (~(couple)0)

WT_INLINE couple couple_of(uint32_t first, uint32_t second)
{
    return (couple)first << 32 | second;
}

WT_INLINE uint32_t first_of(couple both)
{
    return (uint32_t)(both >> 32);
}

WT_INLINE uint32_t second_of(couple both)
{
    return (uint32_t)both;
}

/* One to one. Its low bits choose a partition, and its high bits a place in a table. */
WT_INLINE uint32_t hash_of(uint32_t key)
{
    const uint32_t once = (key ^ key >> 16) * 0x9e3779b1U;
    const uint32_t twice = (once ^ once >> 15) * 0x9e3779b1U;
    return twice ^ twice >> 16;
}

/* Scaling, unlike masking, lets a table be equally full at every n. */
WT_INLINE uint32_t home_of(uint32_t key, uint32_t size)
{
    return (uint32_t)((uint64_t)hash_of(key) * size >> 32);
}

WT_INLINE uint32_t step_around(uint32_t place, uint32_t step, uint32_t size)
{
    return place + step < size ? place + step : 0;
}

#endif
