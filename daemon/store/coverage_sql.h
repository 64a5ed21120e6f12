/* Pieces of the statements that look across devices. */
#ifndef WARPTREND_STORE_COVERAGE_SQL_H
#define WARPTREND_STORE_COVERAGE_SQL_H

/* A commit's number among those of one device of a watch, or NULL. */
#define COMMIT_NUMBER(watch, device, commit)                                                       \
    "(SELECT n.number FROM watch_commits n WHERE n.watch = " watch " AND n.device = " device       \
    " AND n.commit_id = " commit ")"

/* The series `s` and `t` are one case. Each device is timed in the best way that it allows. */
#define IS_SAME_CASE                                                                               \
    "(t.benchmark, t.project, t.variant, t.params, t.metric, t.unit) ="                            \
    " (s.benchmark, s.project, s.variant, s.params, s.metric, s.unit)"

/* The same for all the series of one case. */
#define CASE_NAME(series)                                                                          \
    "json_array(" series ".benchmark, " series ".variant, " series ".params, " series ".metric)"

/* The series `s` of a regression's movements `c`. */
#define SERIES_OF(regression)                                                                      \
    "regression_cases c CROSS JOIN series s ON s.id = c.series AND c.regression = " regression

#endif
