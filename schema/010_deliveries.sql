-- What a delivery remembers between its attempts, and which devices a watch wants.

-- The recipients of a mail who have it, as a JSON list.
ALTER TABLE deliveries ADD COLUMN reached TEXT NOT NULL DEFAULT '[]';

-- The attempts since it was last queued, which set the pause before the next.
ALTER TABLE deliveries ADD COLUMN streak INTEGER NOT NULL DEFAULT 0;
UPDATE deliveries SET streak = attempts;

-- It failed, and someone has chosen to leave it at that.
ALTER TABLE deliveries ADD COLUMN is_dismissed INTEGER NOT NULL DEFAULT 0;

-- These missed a recipient, and nothing says which.
UPDATE deliveries SET state = 'failed'
    WHERE state = 'sent' AND problem LIKE 'not to every recipient%';

-- A JSON list of ids, or of names as configured where no device answers to them. NULL until a
-- daemon has scheduled the watch.
ALTER TABLE watches ADD COLUMN wanted_devices TEXT;
