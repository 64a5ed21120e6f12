-- What regressions and watches remember.

-- A series has one baseline: the commit up to which its changes are accounted for. What came
-- before a slowdown is in that slowdown's own row.
UPDATE watch_references SET reference = known WHERE known NOT NULL;
ALTER TABLE watch_references DROP COLUMN known;

-- The watch's variants and params, as a JSON list, when the series last gave a reading.
ALTER TABLE watch_references ADD COLUMN selection TEXT;
UPDATE watch_references SET selection =
    (SELECT json_extract(definition, '$.variants', '$.params') FROM watches WHERE name = watch);

-- It is fixed, but too recently to tell anyone.
ALTER TABLE regression_cases ADD COLUMN is_recovering INTEGER NOT NULL DEFAULT 0;
