CREATE TABLE tokens (
    name TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    role TEXT NOT NULL CHECK (role IN ('read', 'submit', 'run', 'admin')),
    created INTEGER NOT NULL
) STRICT;

-- GPUs that failed a probe, until they pass one.
CREATE TABLE set_aside (device TEXT PRIMARY KEY, since INTEGER NOT NULL, reason TEXT NOT NULL) STRICT;

-- Facts about this installation, which no export carries.
CREATE TABLE site (name TEXT PRIMARY KEY, value TEXT NOT NULL) STRICT;
INSERT INTO site VALUES ('id', lower(hex(randomblob(8))));
