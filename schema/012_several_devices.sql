-- What it takes to tell of one slowdown on several devices in one message.

-- For a watch of several devices: the commits that each has got past, numbered oldest first, so
-- that their order is known without the repository.
CREATE TABLE watch_commits (
    number INTEGER PRIMARY KEY,
    watch TEXT NOT NULL REFERENCES watches ON DELETE CASCADE,
    device TEXT NOT NULL,
    commit_id TEXT NOT NULL,
    UNIQUE (watch, commit_id, device)
) STRICT;
CREATE INDEX watch_commits_by_device ON watch_commits (watch, device);

-- What a night that measured `tip` made of the commits after `baseline`, in one series.
CREATE TABLE watch_findings (
    series INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    tip INTEGER NOT NULL REFERENCES watch_commits ON DELETE CASCADE,
    baseline INTEGER NOT NULL, -- a number of watch_commits; 0 is older than they are
    finding INTEGER NOT NULL, -- a Finding of store/coverage.h
    PRIMARY KEY (series, tip, baseline)
) STRICT, WITHOUT ROWID;
CREATE INDEX watch_findings_by_tip ON watch_findings (tip);

-- A regression's message waits for the jobs that there were at `since`.
CREATE TABLE held_alerts (
    regression INTEGER PRIMARY KEY REFERENCES regressions ON DELETE CASCADE,
    since INTEGER NOT NULL,
    until INTEGER NOT NULL
) STRICT;
