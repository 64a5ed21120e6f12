-- The head of each open pull request that a watch gates. One that has ended stays until its forge
-- has been told, and so does not go with its watch.
CREATE TABLE pull_heads (
    id INTEGER PRIMARY KEY AUTOINCREMENT, -- by which its jobs name it
    watch TEXT NOT NULL,
    number INTEGER NOT NULL,
    commit_id TEXT NOT NULL,
    branch TEXT NOT NULL, -- that it is to be merged into
    title TEXT NOT NULL,
    author TEXT NOT NULL,
    url TEXT,
    voucher TEXT, -- whose word lets it run
    ending INTEGER NOT NULL DEFAULT 0, -- a PullEnding of store/pull_requests.h
    standing TEXT, -- NULL until the forge has said whether it has a voucher
    sent_status TEXT, -- what the forge's status and comment were last made from
    sent_comment TEXT,
    error TEXT -- why the forge has not been told
) STRICT;
CREATE UNIQUE INDEX open_pull_heads ON pull_heads (watch, number) WHERE ending = 0;
CREATE INDEX pull_heads_of_commit ON pull_heads (watch, commit_id);

CREATE INDEX gate_jobs ON jobs (request ->> 'pull_head') WHERE kind = 'gate';

-- How asking each watch's forge last went.
CREATE TABLE pull_polls (
    watch TEXT PRIMARY KEY,
    last_good INTEGER,
    error TEXT
) STRICT;
