/*
 * CUPTI asks for a buffer on a thread that launches work, and would zero it there. So buffers are
 * zeroed when they come back, on the thread that flushes, and are used again.
 */
#include "probe/cupti_buffers.h"

#include "probe/cupti_records.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* A few thousand launches. One unfinished record holds back the whole buffer from a flush. */
enum { BUFFER_SIZE = 1 << 20, MAX_SPARES = 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint8_t *spares[MAX_SPARES];
static size_t spare_count;

static void CUPTIAPI lend(uint8_t **buffer, size_t *size, size_t *max_records)
{
    pthread_mutex_lock(&lock);
    *buffer = NULL;
    if (spare_count > 0) {
        *buffer = spares[--spare_count];
    }
    pthread_mutex_unlock(&lock);
    if (!*buffer) {
        *buffer = calloc(BUFFER_SIZE, 1);
    }
    /* Without a buffer CUPTI drops records, and counts them. */
    *size = *buffer ? BUFFER_SIZE : 0;
    *max_records = 0;
}

static void CUPTIAPI take_back(CUcontext context, uint32_t stream, uint8_t *buffer, size_t size,
                               size_t valid_size)
{
    (void)context;
    (void)stream;
    if (!buffer) {
        return;
    }
    cupti_records_decode(buffer, valid_size);
    memset(buffer, 0, size);
    pthread_mutex_lock(&lock);
    if (spare_count < MAX_SPARES) {
        spares[spare_count++] = buffer;
    } else {
        free(buffer);
    }
    pthread_mutex_unlock(&lock);
}

CUptiResult cupti_buffers_register(void)
{
    uint8_t are_zeroed = 1;
    size_t size = sizeof are_zeroed;
    const CUptiResult result = cuptiActivitySetAttribute(
        CUPTI_ACTIVITY_ATTR_ZEROED_OUT_ACTIVITY_BUFFER, &size, &are_zeroed);
    return result == CUPTI_SUCCESS ? cuptiActivityRegisterCallbacks(lend, take_back) : result;
}
