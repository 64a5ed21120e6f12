/* Sends an answer through libmicrohttpd: its headers, its ETag, compression and streaming. */
#ifndef WARPTREND_API_REPLY_H
#define WARPTREND_API_REPLY_H

#include "api/api.h"

#include <microhttpd.h>

/* Takes over the response's stream, if it has one. */
enum MHD_Result reply_send(struct MHD_Connection *connection, const char *method, const char *path,
                           ApiResponse *response);

const char *request_header(struct MHD_Connection *connection, const char *name);

#endif
