-- Times of day are microseconds since 1970. JSON is stored as text.

CREATE TABLE jobs (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    title TEXT NOT NULL,
    device TEXT NOT NULL, -- 'cpu' or a UUID
    runner INTEGER NOT NULL, -- 0 for the daemon; otherwise the command that will run it
    priority INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'queued'
        CHECK (state IN ('queued', 'running', 'done', 'failed', 'cancelled')),
    cancel_requested INTEGER NOT NULL DEFAULT 0,
    interruptions INTEGER NOT NULL DEFAULT 0, -- times that the daemon died under it
    created INTEGER NOT NULL,
    started INTEGER,
    finished INTEGER,
    error TEXT,
    error_status INTEGER,
    request TEXT NOT NULL,
    result TEXT
) STRICT;

CREATE INDEX jobs_by_state ON jobs (state, runner);

CREATE TABLE job_log (
    id INTEGER PRIMARY KEY,
    job INTEGER NOT NULL REFERENCES jobs,
    time INTEGER NOT NULL,
    is_progress INTEGER NOT NULL,
    text TEXT NOT NULL
) STRICT;

CREATE INDEX job_log_by_job ON job_log (job);

-- What the daemon remembers of each benchmark and device that a schedule names.
CREATE TABLE scheduled (
    schedule TEXT NOT NULL,
    benchmark TEXT NOT NULL,
    wanted_device TEXT NOT NULL, -- as configured
    device TEXT NOT NULL, -- the card that it stays on
    job INTEGER NOT NULL REFERENCES jobs, -- the last one queued
    PRIMARY KEY (schedule, benchmark, wanted_device)
) STRICT;

CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    key TEXT UNIQUE, -- the sender's id
    project TEXT NOT NULL,
    commit_id TEXT,
    branch TEXT,
    time INTEGER NOT NULL,
    commit_time INTEGER,
    position INTEGER NOT NULL, -- a time that orders runs by ancestry
    is_tracked INTEGER NOT NULL,
    device TEXT NOT NULL,
    job INTEGER REFERENCES jobs,
    environment TEXT
) STRICT;

CREATE TABLE series (
    id INTEGER PRIMARY KEY,
    benchmark TEXT NOT NULL,
    project TEXT NOT NULL,
    variant TEXT NOT NULL,
    params TEXT NOT NULL, -- names sorted
    device TEXT NOT NULL,
    metric TEXT NOT NULL,
    method TEXT NOT NULL,
    unit TEXT NOT NULL,
    higher_is_better INTEGER NOT NULL,
    UNIQUE (benchmark, project, variant, params, device, metric, method, unit)
) STRICT;

CREATE TABLE results (
    id INTEGER PRIMARY KEY,
    run INTEGER NOT NULL REFERENCES runs,
    series INTEGER NOT NULL REFERENCES series,
    -- The run's, repeated so that one index puts a series in order.
    is_tracked INTEGER NOT NULL,
    position INTEGER NOT NULL,
    time INTEGER NOT NULL,
    status TEXT NOT NULL,
    value REAL,
    low REAL,
    high REAL,
    bytes REAL,
    flops REAL,
    reason TEXT,
    samples BLOB, -- little-endian doubles
    detail TEXT
) STRICT;

CREATE INDEX results_by_series ON results (series, is_tracked, position, time);
CREATE INDEX results_by_run ON results (run);
