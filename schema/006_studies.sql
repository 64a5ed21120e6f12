-- Where someone expected the GPU to start winning, said before the measurement.
CREATE TABLE predictions (
    id INTEGER PRIMARY KEY,
    project TEXT NOT NULL,
    benchmark TEXT NOT NULL,
    time INTEGER NOT NULL,
    regime TEXT NOT NULL CHECK (regime IN ('sent', 'resident')),
    size REAL, -- NULL for never
    note TEXT
) STRICT;
