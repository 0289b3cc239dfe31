-- +goose Up

-- is_large is set when a job has moved to the queue of large jobs. restarts counts the shutdowns
-- that interrupted its training, and training_micros sums the time that they discarded.
ALTER TABLE jobs ADD COLUMN is_large boolean NOT NULL DEFAULT false;
ALTER TABLE jobs ADD COLUMN restarts integer NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN training_micros bigint NOT NULL DEFAULT 0;
-- superseded_reason is set on an unfinished job that must not move the alias live.
ALTER TABLE jobs ADD COLUMN superseded_reason text NOT NULL DEFAULT '';
-- changes is a JSON array of the differences from the live version.
ALTER TABLE jobs ADD COLUMN changes text NOT NULL DEFAULT 'null';
-- Format 1 computed fingerprints differently. An empty fingerprint matches every retry.
UPDATE jobs SET fingerprint = '' WHERE idempotency_key IS NOT NULL;

-- A log holds one model's predictions and labels. Every write to it first locks its row and advances updated_at.
-- It is deleted in batches once no settings row refers to it. The learning columns belong to the setting learn.
CREATE TABLE logs (
    id             bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    updated_at     bigint NOT NULL DEFAULT 0,
    next_number    bigint NOT NULL DEFAULT 0,
    learned_at     bigint NOT NULL DEFAULT 0,
    learning_until bigint NOT NULL DEFAULT 0,
    learning_state text NOT NULL DEFAULT '{}'
);

-- shadow_version and canary_version repeat the document's values, or are 0.
CREATE TABLE settings (
    model          text COLLATE "C" PRIMARY KEY REFERENCES models,
    log_id         bigint NOT NULL UNIQUE REFERENCES logs,
    shadow_version integer NOT NULL DEFAULT 0,
    canary_version integer NOT NULL DEFAULT 0,
    document       text NOT NULL DEFAULT '{}'
);

-- The columns, classes and validation metrics of a version that has records.
CREATE TABLE log_schemas (
    log_id   bigint NOT NULL REFERENCES logs ON DELETE CASCADE,
    version  bigint NOT NULL,
    used_at  bigint NOT NULL,
    document text NOT NULL,
    PRIMARY KEY (log_id, version)
);

-- Package logformat describes blocks, runs and pages.
CREATE TABLE log_blocks (
    log_id     bigint NOT NULL REFERENCES logs ON DELETE CASCADE,
    block      bigint NOT NULL,
    created_at bigint NOT NULL,
    data       bytea NOT NULL,
    PRIMARY KEY (log_id, block)
);
ALTER TABLE log_blocks ALTER data SET STORAGE EXTERNAL;

CREATE TABLE log_runs (
    log_id      bigint NOT NULL REFERENCES logs ON DELETE CASCADE,
    run         bigint NOT NULL,
    entry_count bigint NOT NULL,
    newest_at   bigint NOT NULL,
    PRIMARY KEY (log_id, run)
);

CREATE TABLE log_pages (
    log_id bigint NOT NULL,
    run    bigint NOT NULL,
    page   bigint NOT NULL,
    data   bytea NOT NULL,
    PRIMARY KEY (log_id, run, page),
    FOREIGN KEY (log_id, run) REFERENCES log_runs ON DELETE CASCADE
);

-- stratum is the leading bits of id_hash. batch identifies the request that sent the value.
-- No index here starts with log_id: the planner expects one row for a log that is newer than its statistics, and
-- would scan all of that log's rows for each row of a join.
CREATE TABLE labels (
    log_id     bigint NOT NULL,
    id_hash    bigint NOT NULL,
    stratum    bigint NOT NULL,
    batch      bigint NOT NULL,
    updated_at bigint NOT NULL,
    is_matched boolean NOT NULL DEFAULT false,
    value      bytea NOT NULL,
    PRIMARY KEY (id_hash, log_id)
);
CREATE INDEX labels_time ON labels (stratum, log_id, is_matched, updated_at);

-- A copy of each version's latest record for a label. predicted_at is from the replica's clock.
CREATE TABLE matches (
    log_id       bigint NOT NULL,
    id_hash      bigint NOT NULL,
    version      bigint NOT NULL,
    kind         bigint NOT NULL,
    predicted_at bigint NOT NULL,
    outputs      bytea NOT NULL,
    id           bytea NOT NULL,
    inputs       bytea NOT NULL,
    PRIMARY KEY (id_hash, log_id, version, kind),
    FOREIGN KEY (id_hash, log_id) REFERENCES labels ON DELETE CASCADE
);
