-- What joins a watch's history across a change of driver, toolkit or device.

-- One series' move from a set-up to another. The two series are one unless the model changed.
CREATE TABLE joins (
    id INTEGER PRIMARY KEY,
    old_series INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    new_series INTEGER NOT NULL REFERENCES series ON DELETE CASCADE,
    old_setup TEXT NOT NULL,
    new_setup TEXT NOT NULL,
    time INTEGER NOT NULL, -- of the first night on the new set-up
    commit_id TEXT NOT NULL, -- the reference
    is_paired INTEGER NOT NULL,
    result INTEGER REFERENCES results ON DELETE SET NULL, -- its old reading, unless it is paired
    old_value REAL,
    new_value REAL,
    factor REAL, -- of values, whichever way is better; NULL for a break
    low REAL,
    high REAL,
    reason TEXT -- for a break
) STRICT;
CREATE INDEX joins_by_old_series ON joins (old_series);
CREATE INDEX joins_by_new_series ON joins (new_series);
CREATE INDEX joins_by_result ON joins (result);

CREATE TRIGGER join_added AFTER INSERT ON joins
    BEGIN INSERT INTO changes (kind, subject) VALUES ('series', new.new_series); END;
