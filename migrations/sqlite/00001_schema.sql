-- The same tables as postgres/00001_schema.sql, which explains them.

-- +goose Up

CREATE VIEW clock AS SELECT CAST(round(unixepoch('subsec') * 1000) AS integer) * 1000 AS now;

CREATE TABLE blobs (
    id         text PRIMARY KEY,
    chunks     integer NOT NULL DEFAULT 0,
    expires_at integer
);

CREATE TABLE chunks (
    blob_id text NOT NULL REFERENCES blobs ON DELETE CASCADE,
    n       integer NOT NULL,
    data    blob NOT NULL,
    PRIMARY KEY (blob_id, n)
);

CREATE TABLE datasets (
    id         text PRIMARY KEY REFERENCES blobs,
    kind       text NOT NULL CHECK (kind IN ('stored', 'upload', 'deleted')),
    row_count  integer NOT NULL,
    bytes      integer NOT NULL,
    created_at integer NOT NULL,
    summary    text NOT NULL
);
CREATE INDEX datasets_kind ON datasets (kind, id);

CREATE TABLE jobs (
    id              text PRIMARY KEY,
    model           text NOT NULL,
    state           text NOT NULL CHECK (state IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')),
    generation      integer NOT NULL DEFAULT 0,
    recoveries      integer NOT NULL DEFAULT 0,
    ticket          integer,
    lease_until     integer,
    idempotency_key text UNIQUE,
    fingerprint     text NOT NULL,
    dataset         text NOT NULL,
    start_blob      text REFERENCES blobs,
    trace_blob      text REFERENCES blobs,
    phase           text NOT NULL DEFAULT 'queued',
    fraction        real NOT NULL DEFAULT 0,
    epochs          integer NOT NULL DEFAULT 0,
    version         integer,
    objection       text NOT NULL DEFAULT '',
    error           text,
    fit_seconds     real,
    created_at      integer NOT NULL,
    started_at      integer,
    finished_at     integer,
    spec            text NOT NULL,
    summary         text NOT NULL
);
CREATE INDEX jobs_model ON jobs (model, id);
CREATE INDEX jobs_state ON jobs (state, id);
CREATE INDEX jobs_dataset ON jobs (dataset);
CREATE INDEX jobs_start_blob ON jobs (start_blob) WHERE start_blob IS NOT NULL;
CREATE INDEX jobs_trace_blob ON jobs (trace_blob) WHERE trace_blob IS NOT NULL;

CREATE TABLE epochs (
    job_id     text NOT NULL REFERENCES jobs,
    last_epoch integer NOT NULL,
    data       blob NOT NULL,
    PRIMARY KEY (job_id, last_epoch)
);

CREATE TABLE models (
    name         text PRIMARY KEY,
    last_version integer NOT NULL,
    revision     integer NOT NULL
);
CREATE INDEX models_revision ON models (revision);

CREATE TABLE versions (
    model      text NOT NULL REFERENCES models,
    version    integer NOT NULL,
    blob_id    text NOT NULL UNIQUE REFERENCES blobs,
    job_id     text NOT NULL UNIQUE REFERENCES jobs,
    created_at integer NOT NULL,
    contract   text NOT NULL,
    report     text NOT NULL,
    PRIMARY KEY (model, version)
);

CREATE TABLE aliases (
    model   text NOT NULL,
    alias   text NOT NULL,
    version integer NOT NULL,
    PRIMARY KEY (model, alias),
    FOREIGN KEY (model, version) REFERENCES versions
);
