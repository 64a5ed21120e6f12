-- Searches for a variant's fastest configuration, each on one device.

CREATE TABLE tunings (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    project TEXT NOT NULL,
    benchmark TEXT NOT NULL,
    variant TEXT NOT NULL,
    device TEXT NOT NULL,
    source TEXT NOT NULL, -- a digest, equal for the tunings that make one table
    identity TEXT NOT NULL, -- a digest of all that must be the same for it to resume
    job INTEGER REFERENCES jobs ON DELETE SET NULL, -- the last that worked on it
    time INTEGER NOT NULL, -- when that last saved it
    outcome TEXT CHECK (outcome IN ('done', 'inconclusive', 'failed')), -- NULL until it is over
    summary TEXT NOT NULL,
    search TEXT NOT NULL
) STRICT;
CREATE INDEX tunings_by_identity ON tunings (identity);
CREATE INDEX tunings_by_source ON tunings (source);
CREATE INDEX tunings_by_job ON tunings (job);
