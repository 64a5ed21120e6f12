#ifndef WARPTREND_API_HANDLERS_H
#define WARPTREND_API_HANDLERS_H

#include "api/call.h"

/* service_handlers.c */
Handler get_health, get_metrics, get_openapi, get_devices, post_doctor;

/* overview_handler.c */
Handler get_overview;

/* result_handlers.c */
Handler post_run, list_runs, get_run, get_result, get_previous_point, get_timeline,
    get_side_by_side;

/* series_handlers.c */
Handler list_series, get_series, list_points, list_points_of_many, list_environment_changes,
    list_joins;

/* catalog_handlers.c */
Handler list_benchmarks, list_projects, list_measured_devices, remove_run, remove_benchmark,
    remove_project;

/* transfer_handlers.c */
Handler post_import, get_export, list_changes, get_events;

/* job_handlers.c */
Handler post_job, list_jobs, get_job, list_job_log, cancel_job, rerun_job;

/* campaign_handlers.c */
Handler post_campaign, list_campaigns, get_campaign, post_attempt, get_attempt, get_attempt_source,
    review_attempt, approve_attempt, post_campaign_note, extend_campaign, post_report, get_report,
    get_report_markdown, search_attempts, list_checkpoints;

/* outbox_handlers.c */
Handler list_channels, post_test_message, list_messages, get_message, resend_messages,
    dismiss_messages;

/* regression_handlers.c */
Handler list_regressions, get_regression, post_regression_state, mute_series, mute_regression,
    post_exclusion, post_annotation, remove_annotation, list_annotations, post_rename, post_detect;

/* watch_handlers.c */
Handler list_watches, get_watch, post_watch, remove_watch, list_pull_requests;

/* study_handlers.c */
Handler get_study, post_prediction;

/* admin_handlers.c */
Handler get_own_token, list_tokens, post_token, revoke_token, post_backup;
Handler list_tunings, get_tuning, list_tried_configurations, get_tuning_table, get_tuning_header;

#endif
