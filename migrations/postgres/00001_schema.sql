-- +goose Up

-- Timestamps are microseconds since the Unix epoch, from this view and never from a replica's clock.
CREATE VIEW clock AS SELECT (extract(epoch FROM statement_timestamp()) * 1000000)::bigint AS now;

-- The global lock: a transaction that changes the queue or the models first locks this row.
CREATE TABLE turn (id integer PRIMARY KEY);
INSERT INTO turn VALUES (1);

-- A blob is a table, a model or a trace. expires_at is set while it is staged, null once
-- it is published, and 0 once it is marked for deletion.
CREATE TABLE blobs (
    id         text COLLATE "C" PRIMARY KEY,
    chunks     integer NOT NULL DEFAULT 0,
    expires_at bigint
);

CREATE TABLE chunks (
    blob_id text COLLATE "C" NOT NULL REFERENCES blobs ON DELETE CASCADE,
    n       integer NOT NULL,
    data    bytea NOT NULL,
    PRIMARY KEY (blob_id, n)
);
-- Floating-point numbers barely compress, and trying costs more than the write.
ALTER TABLE chunks ALTER data SET STORAGE EXTERNAL;

-- A deleted dataset stays until the jobs that reference it have finished.
CREATE TABLE datasets (
    id         text COLLATE "C" PRIMARY KEY REFERENCES blobs,
    kind       text NOT NULL CHECK (kind IN ('stored', 'upload', 'deleted')),
    row_count  bigint NOT NULL,
    bytes      bigint NOT NULL,
    created_at bigint NOT NULL,
    summary    text NOT NULL
);
CREATE INDEX datasets_kind ON datasets (kind, id);

-- generation is the fencing token: it is incremented when a job is requeued, and every write of a
-- worker is conditional on it. ticket is the id of the River job that delivers a queued job.
-- objection is the reason that a job's version was not promoted.
CREATE TABLE jobs (
    id              text COLLATE "C" PRIMARY KEY,
    model           text COLLATE "C" NOT NULL,
    state           text NOT NULL CHECK (state IN ('queued', 'running', 'succeeded', 'failed', 'cancelled')),
    generation      integer NOT NULL DEFAULT 0,
    recoveries      integer NOT NULL DEFAULT 0,
    ticket          bigint,
    lease_until     bigint,
    idempotency_key text UNIQUE,
    fingerprint     text NOT NULL,
    dataset         text COLLATE "C" NOT NULL,
    start_blob      text COLLATE "C" REFERENCES blobs,
    trace_blob      text COLLATE "C" REFERENCES blobs,
    phase           text NOT NULL DEFAULT 'queued',
    fraction        double precision NOT NULL DEFAULT 0,
    epochs          bigint NOT NULL DEFAULT 0,
    version         integer,
    objection       text NOT NULL DEFAULT '',
    error           text,
    fit_seconds     double precision,
    created_at      bigint NOT NULL,
    started_at      bigint,
    finished_at     bigint,
    spec            text NOT NULL,
    summary         text NOT NULL
);
CREATE INDEX jobs_model ON jobs (model, id);
CREATE INDEX jobs_state ON jobs (state, id);
CREATE INDEX jobs_dataset ON jobs (dataset);
CREATE INDEX jobs_start_blob ON jobs (start_blob) WHERE start_blob IS NOT NULL;
CREATE INDEX jobs_trace_blob ON jobs (trace_blob) WHERE trace_blob IS NOT NULL;

-- A row holds a range of consecutive epochs that ends at number last_epoch.
CREATE TABLE epochs (
    job_id     text COLLATE "C" NOT NULL REFERENCES jobs,
    last_epoch bigint NOT NULL,
    data       bytea NOT NULL,
    PRIMARY KEY (job_id, last_epoch)
);
ALTER TABLE epochs ALTER data SET STORAGE EXTERNAL;

-- revision orders the changes to all models, so that a replica can list those since its last poll.
-- A deleted model keeps its row as a tombstone.
CREATE TABLE models (
    name         text COLLATE "C" PRIMARY KEY,
    last_version integer NOT NULL,
    revision     bigint NOT NULL
);
CREATE INDEX models_revision ON models (revision);

-- contract is the model's signature, as JSON.
CREATE TABLE versions (
    model      text COLLATE "C" NOT NULL REFERENCES models,
    version    integer NOT NULL,
    blob_id    text COLLATE "C" NOT NULL UNIQUE REFERENCES blobs,
    job_id     text COLLATE "C" NOT NULL UNIQUE REFERENCES jobs,
    created_at bigint NOT NULL,
    contract   text NOT NULL,
    report     text NOT NULL,
    PRIMARY KEY (model, version)
);

CREATE TABLE aliases (
    model   text COLLATE "C" NOT NULL,
    alias   text COLLATE "C" NOT NULL,
    version integer NOT NULL,
    PRIMARY KEY (model, alias),
    FOREIGN KEY (model, version) REFERENCES versions
);
