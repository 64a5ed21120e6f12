-- What keeps the overview's cost flat, and the feed of changes. Triggers maintain both.

ALTER TABLE series ADD COLUMN status TEXT NOT NULL DEFAULT 'ok'; -- of its latest result

CREATE TABLE benchmarks (
    id INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    benchmark TEXT NOT NULL,
    series INTEGER NOT NULL DEFAULT 0,
    wrong INTEGER NOT NULL DEFAULT 0,
    crashed INTEGER NOT NULL DEFAULT 0, -- or timed out, not building, or disturbed
    missing INTEGER NOT NULL DEFAULT 0, -- skipped
    devices TEXT NOT NULL DEFAULT '[]',
    last_time INTEGER NOT NULL DEFAULT 0,
    UNIQUE (project, benchmark)
) STRICT;
CREATE INDEX failing_benchmarks ON benchmarks (project, benchmark) WHERE wrong + crashed > 0;

-- Inserting a row here adds a series to its benchmark's counts, or with a sign of -1 takes it out.
CREATE VIEW tally (sign, project, benchmark, device, status) AS SELECT 0, 0, 0, 0, 0;
CREATE TRIGGER tallied INSTEAD OF INSERT ON tally BEGIN
    INSERT INTO benchmarks (project, benchmark) SELECT new.project, new.benchmark WHERE NOT EXISTS
        (SELECT 1 FROM benchmarks WHERE project = new.project AND benchmark = new.benchmark);
    UPDATE benchmarks SET
        series = series + new.sign,
        wrong = wrong + new.sign * (new.status = 'wrong'),
        crashed = crashed + new.sign * (new.status NOT IN ('ok', 'wrong', 'skipped')),
        missing = missing + new.sign * (new.status = 'skipped'),
        devices = iif(instr(devices, json_quote(new.device)), devices,
                      json_insert(devices, '$[#]', new.device))
    WHERE project = new.project AND benchmark = new.benchmark;
    DELETE FROM benchmarks WHERE project = new.project AND benchmark = new.benchmark AND series = 0;
END;

CREATE TRIGGER series_added AFTER INSERT ON series BEGIN
    INSERT INTO tally VALUES (1, new.project, new.benchmark, new.device, new.status);
END;
CREATE TRIGGER series_changed AFTER UPDATE OF status, benchmark ON series BEGIN
    INSERT INTO tally VALUES (1, new.project, new.benchmark, new.device, new.status);
    UPDATE benchmarks SET last_time = max(last_time,
        (SELECT last_time FROM benchmarks WHERE project = old.project AND benchmark = old.benchmark))
    WHERE project = new.project AND benchmark = new.benchmark;
    INSERT INTO tally VALUES (-1, old.project, old.benchmark, old.device, old.status);
END;
CREATE TRIGGER series_removed AFTER DELETE ON series BEGIN
    INSERT INTO tally VALUES (-1, old.project, old.benchmark, old.device, old.status);
END;

INSERT INTO tally SELECT 1, project, benchmark, device, status FROM series;
UPDATE series SET status = (SELECT status FROM results WHERE series = series.id
    ORDER BY is_tracked DESC, position DESC, time DESC, id DESC LIMIT 1);
UPDATE benchmarks SET last_time = (SELECT max(r.time) FROM series s JOIN results r ON r.series = s.id
    WHERE s.project = benchmarks.project AND s.benchmark = benchmarks.benchmark);

CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    kind TEXT NOT NULL,
    subject INTEGER NOT NULL
) STRICT;
INSERT INTO changes (kind, subject) SELECT 'run', id FROM runs;

CREATE TRIGGER run_added AFTER INSERT ON runs
    BEGIN INSERT INTO changes (kind, subject) VALUES ('run', new.id); END;
CREATE TRIGGER job_added AFTER INSERT ON jobs
    BEGIN INSERT INTO changes (kind, subject) VALUES ('job', new.id); END;
CREATE TRIGGER job_changed AFTER UPDATE OF state ON jobs WHEN new.state != old.state
    BEGIN INSERT INTO changes (kind, subject) VALUES ('job', new.id); END;
CREATE TRIGGER regression_changed AFTER UPDATE OF state ON regressions
    BEGIN INSERT INTO changes (kind, subject) VALUES ('regression', new.id); END;
CREATE TRIGGER case_added AFTER INSERT ON regression_cases
    BEGIN INSERT INTO changes (kind, subject) VALUES ('regression', new.regression); END;
CREATE TRIGGER case_removed AFTER DELETE ON regression_cases
    BEGIN INSERT INTO changes (kind, subject) VALUES ('regression', old.regression); END;
CREATE TRIGGER series_renamed AFTER UPDATE OF benchmark, muted_until ON series
    BEGIN INSERT INTO changes (kind, subject) VALUES ('series', new.id); END;
CREATE TRIGGER series_joined AFTER DELETE ON series
    BEGIN INSERT INTO changes (kind, subject) VALUES ('series', old.id); END;
CREATE TRIGGER result_excluded AFTER INSERT ON exclusions
    BEGIN INSERT INTO changes (kind, subject) VALUES ('result', new.result); END;
CREATE TRIGGER result_included AFTER DELETE ON exclusions
    BEGIN INSERT INTO changes (kind, subject) VALUES ('result', old.result); END;
CREATE TRIGGER annotation_added AFTER INSERT ON annotations
    BEGIN INSERT INTO changes (kind, subject) VALUES ('annotation', new.id); END;
CREATE TRIGGER annotation_removed AFTER DELETE ON annotations
    BEGIN INSERT INTO changes (kind, subject) VALUES ('annotation', old.id); END;

-- Facts about the whole directory, such as that it holds the demo's synthetic data.
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
