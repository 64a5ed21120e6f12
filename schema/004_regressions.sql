-- Watches, regressions, and what people say about them.

CREATE INDEX runs_by_branch ON runs (branch, position);
CREATE INDEX runs_by_commit ON runs (commit_id);

CREATE TABLE watches (
    name TEXT PRIMARY KEY,
    definition TEXT NOT NULL,
    is_configured INTEGER NOT NULL -- by the file, and not through the API
) STRICT;

CREATE TABLE watch_states (
    watch TEXT NOT NULL REFERENCES watches ON DELETE CASCADE,
    device TEXT NOT NULL,
    job INTEGER NOT NULL REFERENCES jobs,
    commit_id TEXT, -- the last that was measured
    last_good INTEGER, -- when a run last gave a timing
    PRIMARY KEY (watch, device)
) STRICT;

-- What each watched series is compared with.
CREATE TABLE watch_references (
    series INTEGER NOT NULL REFERENCES series,
    watch TEXT NOT NULL REFERENCES watches ON DELETE CASCADE,
    device TEXT NOT NULL,
    branch TEXT NOT NULL,
    entry TEXT NOT NULL, -- the benchmark's path in the repository
    reference TEXT NOT NULL, -- a commit
    known TEXT, -- the commit up to which slowdowns have been reported
    since INTEGER NOT NULL, -- the first result of the present level
    compared INTEGER NOT NULL, -- when a comparison last settled it
    PRIMARY KEY (series, watch, device)
) STRICT;
CREATE INDEX watch_references_by_watch ON watch_references (watch, device, entry);

CREATE TABLE watch_builds (
    watch TEXT NOT NULL REFERENCES watches ON DELETE CASCADE,
    device TEXT NOT NULL,
    entry TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    checkpoint INTEGER NOT NULL REFERENCES checkpoints,
    PRIMARY KEY (watch, device, entry, commit_id)
) STRICT;

-- A suspect that melts away is deleted, and its id must not come back.
CREATE TABLE regressions (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    branch TEXT,
    kind TEXT NOT NULL CHECK (kind IN ('slower', 'failure', 'improvement', 'machine')),
    place TEXT NOT NULL, -- series that move at one place share a regression
    state TEXT NOT NULL CHECK (state IN
        ('suspected', 'confirmed', 'acknowledged', 'accepted', 'dismissed', 'fixed')),
    commit_id TEXT, -- NULL if no single commit is to blame
    last_good TEXT,
    first_bad TEXT,
    time INTEGER NOT NULL, -- of the first result that showed it
    created INTEGER NOT NULL,
    watch TEXT,
    is_announced INTEGER NOT NULL DEFAULT 0,
    evidence TEXT
) STRICT;
CREATE INDEX regressions_by_place ON regressions (place);
CREATE INDEX regressions_by_state ON regressions (state, kind);

CREATE TABLE regression_cases (
    regression INTEGER NOT NULL REFERENCES regressions ON DELETE CASCADE,
    series INTEGER NOT NULL REFERENCES series,
    result INTEGER NOT NULL REFERENCES results,
    ratio REAL, -- of costs: above 1 is worse
    is_certain INTEGER NOT NULL, -- enough for a message
    is_fixed INTEGER NOT NULL DEFAULT 0,
    reference TEXT, -- the commit whose level counts as fixed
    detail TEXT,
    PRIMARY KEY (regression, series)
) STRICT;
CREATE INDEX regression_cases_by_series ON regression_cases (series);

CREATE TABLE regression_events (
    id INTEGER PRIMARY KEY,
    regression INTEGER NOT NULL REFERENCES regressions ON DELETE CASCADE,
    time INTEGER NOT NULL,
    state TEXT NOT NULL,
    author TEXT, -- NULL for warptrend itself
    note TEXT
) STRICT;
CREATE INDEX regression_events_by_regression ON regression_events (regression);

CREATE TABLE annotations (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    benchmark TEXT, -- NULL for all
    time INTEGER NOT NULL,
    text TEXT NOT NULL
) STRICT;

CREATE TABLE exclusions (
    result INTEGER PRIMARY KEY REFERENCES results,
    reason TEXT NOT NULL
) STRICT;

ALTER TABLE series ADD COLUMN muted_until INTEGER;

-- The last result that the detector has seen.
CREATE TABLE detector (result INTEGER NOT NULL) STRICT;
INSERT INTO detector VALUES (0);
