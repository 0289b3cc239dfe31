-- The same changes as postgres/00002_format_2.sql, which explains them.

-- +goose Up

ALTER TABLE jobs ADD COLUMN is_large boolean NOT NULL DEFAULT false;
ALTER TABLE jobs ADD COLUMN restarts integer NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN training_micros integer NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN superseded_reason text NOT NULL DEFAULT '';
ALTER TABLE jobs ADD COLUMN changes text NOT NULL DEFAULT 'null';
UPDATE jobs SET fingerprint = '' WHERE idempotency_key IS NOT NULL;

CREATE TABLE logs (
    id             integer PRIMARY KEY AUTOINCREMENT,
    updated_at     integer NOT NULL DEFAULT 0,
    next_number    integer NOT NULL DEFAULT 0,
    learned_at     integer NOT NULL DEFAULT 0,
    learning_until integer NOT NULL DEFAULT 0,
    learning_state text NOT NULL DEFAULT '{}'
);

CREATE TABLE settings (
    model          text PRIMARY KEY REFERENCES models,
    log_id         integer NOT NULL UNIQUE REFERENCES logs,
    shadow_version integer NOT NULL DEFAULT 0,
    canary_version integer NOT NULL DEFAULT 0,
    document       text NOT NULL DEFAULT '{}'
);

CREATE TABLE log_schemas (
    log_id   integer NOT NULL REFERENCES logs ON DELETE CASCADE,
    version  integer NOT NULL,
    used_at  integer NOT NULL,
    document text NOT NULL,
    PRIMARY KEY (log_id, version)
);

CREATE TABLE log_blocks (
    log_id     integer NOT NULL REFERENCES logs ON DELETE CASCADE,
    block      integer NOT NULL,
    created_at integer NOT NULL,
    data       blob NOT NULL,
    PRIMARY KEY (log_id, block)
);

CREATE TABLE log_runs (
    log_id      integer NOT NULL REFERENCES logs ON DELETE CASCADE,
    run         integer NOT NULL,
    entry_count integer NOT NULL,
    newest_at   integer NOT NULL,
    PRIMARY KEY (log_id, run)
);

CREATE TABLE log_pages (
    log_id integer NOT NULL,
    run    integer NOT NULL,
    page   integer NOT NULL,
    data   blob NOT NULL,
    PRIMARY KEY (log_id, run, page),
    FOREIGN KEY (log_id, run) REFERENCES log_runs ON DELETE CASCADE
);

CREATE TABLE labels (
    log_id     integer NOT NULL,
    id_hash    integer NOT NULL,
    stratum    integer NOT NULL,
    batch      integer NOT NULL,
    updated_at integer NOT NULL,
    is_matched boolean NOT NULL DEFAULT false,
    value      blob NOT NULL,
    PRIMARY KEY (id_hash, log_id)
) WITHOUT ROWID;
CREATE INDEX labels_time ON labels (stratum, log_id, is_matched, updated_at);

CREATE TABLE matches (
    log_id       integer NOT NULL,
    id_hash      integer NOT NULL,
    version      integer NOT NULL,
    kind         integer NOT NULL,
    predicted_at integer NOT NULL,
    outputs      blob NOT NULL,
    id           blob NOT NULL,
    inputs       blob NOT NULL,
    PRIMARY KEY (id_hash, log_id, version, kind),
    FOREIGN KEY (id_hash, log_id) REFERENCES labels ON DELETE CASCADE
) WITHOUT ROWID;
