-- The contents of source files, each once. A "tree" is a snapshot with these hashes for contents.
CREATE TABLE blobs (
    hash TEXT PRIMARY KEY,
    contents BLOB NOT NULL
) STRICT;

-- Something that can be run again: its source, how it is built, and the build.
CREATE TABLE checkpoints (
    id INTEGER PRIMARY KEY,
    created INTEGER NOT NULL,
    tree TEXT NOT NULL,
    spec TEXT NOT NULL, -- build options, or the command
    directory TEXT, -- under checkpoints/ in the data directory, if a build is kept
    build TEXT -- compilers, flags and kernels
) STRICT;

CREATE TABLE campaigns (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    project TEXT NOT NULL,
    benchmark TEXT NOT NULL,
    created INTEGER NOT NULL,
    device TEXT NOT NULL,
    device_name TEXT NOT NULL,
    origin TEXT, -- the user's file or directory, on the user's machine
    settings TEXT NOT NULL,
    cpu_reference TEXT,
    max_attempts INTEGER NOT NULL,
    patience INTEGER NOT NULL,
    forgiven INTEGER NOT NULL DEFAULT 0 -- attempts up to this number count toward no streak
) STRICT;

-- Number 0 is the baseline. A retry is a new row with the same number, which supersedes the old.
CREATE TABLE attempts (
    id INTEGER PRIMARY KEY,
    campaign INTEGER NOT NULL REFERENCES campaigns,
    number INTEGER NOT NULL,
    is_superseded INTEGER NOT NULL DEFAULT 0,
    time INTEGER NOT NULL,
    message TEXT NOT NULL,
    tags TEXT,
    prediction REAL, -- of the speed-up
    parent INTEGER, -- the number of the attempt that was best
    tree TEXT NOT NULL,
    diff TEXT,
    lines_added INTEGER,
    lines_removed INTEGER,
    job INTEGER REFERENCES jobs,
    outcome TEXT, -- NULL until it is measured
    checkpoint INTEGER REFERENCES checkpoints,
    summary TEXT,
    evidence TEXT,
    final TEXT -- its direct comparison with the baseline
) STRICT;

CREATE INDEX attempts_by_campaign ON attempts (campaign, number);

CREATE TABLE campaign_events (
    id INTEGER PRIMARY KEY,
    campaign INTEGER NOT NULL REFERENCES campaigns,
    time INTEGER NOT NULL,
    kind TEXT NOT NULL,
    attempt INTEGER, -- its number
    author TEXT,
    verdict TEXT,
    text TEXT NOT NULL
) STRICT;

CREATE INDEX campaign_events_by_campaign ON campaign_events (campaign);
