-- Rows can be removed, so their last id is no longer their number, and no id is ever used twice.
CREATE TABLE ledger (
    last_run INTEGER NOT NULL,
    last_result INTEGER NOT NULL,
    last_series INTEGER NOT NULL,
    runs INTEGER NOT NULL,
    results INTEGER NOT NULL,
    rewrites INTEGER NOT NULL -- how often results were removed, or given to another series
) STRICT;
INSERT INTO ledger SELECT run, result, series, run, result, 0 FROM (SELECT
    (SELECT coalesce(max(id), 0) FROM runs) AS run,
    (SELECT coalesce(max(id), 0) FROM results) AS result,
    (SELECT coalesce(max(id), 0) FROM series) AS series);

-- An import writes in many transactions, and nobody sees its rows until it is published.
CREATE TABLE pending_import (
    first_result INTEGER NOT NULL,
    runs INTEGER NOT NULL DEFAULT 0,
    results INTEGER NOT NULL DEFAULT 0,
    is_published INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE TABLE pending_runs (id INTEGER PRIMARY KEY) STRICT;

-- The series that it made. They are not counted in `benchmarks` yet.
CREATE TABLE pending_series (id INTEGER PRIMARY KEY) STRICT;

-- What its results will do to a series.
CREATE TABLE pending_effects (
    series INTEGER PRIMARY KEY,
    higher_is_better INTEGER, -- NULL if it stays
    has_failure INTEGER NOT NULL, -- a result that is not ok
    starts_tracking INTEGER NOT NULL,
    last_tracked INTEGER, -- times
    last_trial INTEGER
) STRICT;

DROP TRIGGER series_added;
CREATE TRIGGER series_added AFTER INSERT ON series WHEN new.id NOT IN pending_series BEGIN
    INSERT INTO tally VALUES (1, new.project, new.benchmark, new.device, new.status);
END;

CREATE TRIGGER series_admitted AFTER DELETE ON pending_series BEGIN
    INSERT INTO tally SELECT 1, project, benchmark, device, status FROM series WHERE id = old.id;
END;

DROP TRIGGER series_changed;
CREATE TRIGGER series_changed AFTER UPDATE OF status, benchmark ON series
WHEN new.id NOT IN pending_series BEGIN
    INSERT INTO tally VALUES (1, new.project, new.benchmark, new.device, new.status);
    UPDATE benchmarks SET last_time = max(last_time,
        (SELECT last_time FROM benchmarks WHERE project = old.project AND benchmark = old.benchmark))
    WHERE project = new.project AND benchmark = new.benchmark;
    INSERT INTO tally VALUES (-1, old.project, old.benchmark, old.device, old.status);
END;

DROP TRIGGER series_removed;
DROP TRIGGER series_joined;
CREATE TRIGGER series_removed AFTER DELETE ON series WHEN old.id NOT IN pending_series BEGIN
    INSERT INTO tally VALUES (-1, old.project, old.benchmark, old.device, old.status);
    INSERT INTO changes (kind, subject) VALUES ('series', old.id);
END;

DROP TRIGGER run_added;
CREATE TRIGGER run_added AFTER INSERT ON runs WHEN new.id NOT IN pending_runs
    BEGIN INSERT INTO changes (kind, subject) VALUES ('run', new.id); END;
CREATE TRIGGER run_removed AFTER DELETE ON runs WHEN old.id NOT IN pending_runs
    BEGIN INSERT INTO changes (kind, subject) VALUES ('run', old.id); END;

-- Removing a result looks for what refers to it.
CREATE INDEX regression_cases_by_result ON regression_cases (result);

-- The next job of each device, however many wait.
CREATE INDEX queued_jobs ON jobs (runner, device, priority DESC, id) WHERE state = 'queued';

-- The path at which a command's build was made, and which it may remember. NULL if that is where it
-- is now, and empty if it must not be used.
ALTER TABLE checkpoints ADD COLUMN built_in TEXT;
