/* Every route. schema/openapi.json describes them, and any other GET is a file of the dashboard. */
#include "api/handlers.h"

const Route routes[] = {
    {"GET", "/healthz", get_health},
    {"GET", "/metrics", get_metrics},
    {"GET", "/api/v1/openapi.json", get_openapi},
    {"GET", "/api/v1/overview", get_overview},
    {"GET", "/api/v1/devices", get_devices},
    {"POST", "/api/v1/doctor", post_doctor},

    {"POST", "/api/v1/runs", post_run},
    {"GET", "/api/v1/runs/{id}", get_run},
    {"GET", "/api/v1/results/{id}", get_result},
    {"GET", "/api/v1/series", list_series},
    {"GET", "/api/v1/series/{id}", get_series},
    {"GET", "/api/v1/series/{id}/points", list_points},

    {"POST", "/api/v1/jobs", post_job},
    {"GET", "/api/v1/jobs", list_jobs},
    {"GET", "/api/v1/jobs/{id}", get_job},
    {"GET", "/api/v1/jobs/{id}/log", list_job_log},
    {"POST", "/api/v1/jobs/{id}/cancel", cancel_job},
    {0},
};
