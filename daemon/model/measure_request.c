#include "model/measure_request.h"

void side_request_free(SideRequest *request)
{
    json_object_put(request->documents);
    g_free(request->path);
    g_free(request->checkout);
    g_free(request->missing);
    g_free(request->kept.path);
    g_free(request->kept.root);
    g_free(request);
}
