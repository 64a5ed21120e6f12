/* Every route. schema/openapi.json describes them, and any other GET is a file of the dashboard. */
#include "api/handlers.h"

const Route routes[] = {
    {"GET", "/healthz", get_health, ROLE_NONE},
    {"GET", "/metrics", get_metrics, ROLE_NONE},
    {"GET", "/api/v1/openapi.json", get_openapi, ROLE_NONE},
    {"GET", "/api/v1/overview", get_overview, ROLE_NONE},
    {"GET", "/api/v1/devices", get_devices, ROLE_NONE},
    {"POST", "/api/v1/doctor", post_doctor, ROLE_RUN},

    {"POST", "/api/v1/runs", post_run, ROLE_RUN},
    {"GET", "/api/v1/runs/{id}", get_run, ROLE_NONE},
    {"GET", "/api/v1/results/{id}", get_result, ROLE_NONE},
    {"GET", "/api/v1/series", list_series, ROLE_NONE},
    {"GET", "/api/v1/series/{id}", get_series, ROLE_NONE},
    {"GET", "/api/v1/series/{id}/points", list_points, ROLE_NONE},

    {"POST", "/api/v1/jobs", post_job, ROLE_RUN},
    {"GET", "/api/v1/jobs", list_jobs, ROLE_NONE},
    {"GET", "/api/v1/jobs/{id}", get_job, ROLE_NONE},
    {"GET", "/api/v1/jobs/{id}/log", list_job_log, ROLE_NONE},
    {"POST", "/api/v1/jobs/{id}/cancel", cancel_job, ROLE_RUN},

    {"POST", "/api/v1/campaigns", post_campaign, ROLE_RUN},
    {"GET", "/api/v1/campaigns", list_campaigns, ROLE_NONE},
    {"GET", "/api/v1/campaigns/{id}", get_campaign, ROLE_NONE},
    {"POST", "/api/v1/campaigns/{id}/attempts", post_attempt, ROLE_RUN},
    {"GET", "/api/v1/campaigns/{id}/attempts/{attempt}", get_attempt, ROLE_NONE},
    {"GET", "/api/v1/campaigns/{id}/attempts/{attempt}/source", get_attempt_source, ROLE_NONE},
    {"POST", "/api/v1/campaigns/{id}/attempts/{attempt}/review", review_attempt, ROLE_RUN},
    {"POST", "/api/v1/campaigns/{id}/attempts/{attempt}/approve", approve_attempt, ROLE_ADMIN},
    {"POST", "/api/v1/campaigns/{id}/notes", post_campaign_note, ROLE_RUN},
    {"POST", "/api/v1/campaigns/{id}/extend", extend_campaign, ROLE_RUN},
    {"POST", "/api/v1/campaigns/{id}/report", post_report, ROLE_RUN},
    {"GET", "/api/v1/campaigns/{id}/report", get_report, ROLE_NONE},
    {"GET", "/api/v1/campaigns/{id}/report.md", get_report_markdown, ROLE_NONE},
    {0},
};
