-- The daemon's channels, less their addresses and secrets, so that any process can address a
-- message. Times are microseconds since 1970.
CREATE TABLE channels (
    name TEXT PRIMARY KEY,
    type TEXT NOT NULL,
    projects TEXT, -- a JSON list, or NULL for all
    kinds TEXT NOT NULL,
    quiet_until INTEGER NOT NULL DEFAULT 0 -- as Retry-After asked
) STRICT;

CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    content TEXT NOT NULL
) STRICT;

CREATE TABLE deliveries (
    message INTEGER NOT NULL REFERENCES messages,
    channel TEXT NOT NULL, -- outlives its row in channels
    is_test INTEGER NOT NULL,
    state TEXT NOT NULL DEFAULT 'pending' CHECK (state IN ('pending', 'sent', 'failed')),
    attempts INTEGER NOT NULL DEFAULT 0,
    due INTEGER NOT NULL,
    expires INTEGER NOT NULL,
    attempted INTEGER,
    problem TEXT,
    PRIMARY KEY (message, channel)
) STRICT;

CREATE INDEX deliveries_by_state ON deliveries (state, channel, is_test DESC, message);
