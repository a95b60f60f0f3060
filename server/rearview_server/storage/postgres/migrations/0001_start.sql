-- `namespace` is always the hash of a name. Keys and values are those of a single machine's store.

-- Each namespace's head. A commit holds this row's lock.
CREATE TABLE rearview.namespaces (
    namespace bytea PRIMARY KEY,
    -- Counts every commit, as a revision does not count bookkeeping.
    number bigint NOT NULL DEFAULT 0,
    -- Random, so that the same number in another history is told apart.
    token bigint NOT NULL DEFAULT 0,
    -- Raised by each erasure and purge, to its time in microseconds.
    epoch bigint NOT NULL DEFAULT 0,
    -- Both are null once it is erased. The name is UTF-8, and may hold a NUL.
    name bytea,
    record bytea,
    erasure bytea,
    has_jobs boolean NOT NULL DEFAULT false,
    -- A digest of the namespace as `rearview migrate` found it.
    origin bytea
) WITH (fillfactor = 70);
CREATE INDEX namespaces_by_name ON rearview.namespaces (name) WHERE name IS NOT NULL;
CREATE INDEX namespaces_by_epoch ON rearview.namespaces (epoch) WHERE epoch > 0;

-- What a namespace holds now. Nodes copy it.
CREATE TABLE rearview.entries (
    namespace bytea,
    key bytea,
    value bytea NOT NULL,
    PRIMARY KEY (namespace, key)
) WITH (fillfactor = 90);

-- Earlier versions, the change log, receipts and finished jobs. Nodes read them here.
CREATE TABLE rearview.past (
    namespace bytea,
    key bytea,
    value bytea NOT NULL,
    -- For what expires: the byte that names its queue, and the time of storing in microseconds.
    expiry bytea,
    PRIMARY KEY (namespace, key)
);
CREATE INDEX past_by_expiry ON rearview.past (expiry) WHERE expiry IS NOT NULL;

-- Which entries each recent commit changed, so that a node fetches only those.
CREATE TABLE rearview.commits (
    namespace bytea,
    number bigint,
    parent_token bigint NOT NULL,
    -- Null if it deleted a whole range.
    keys bytea[],
    made timestamptz NOT NULL DEFAULT now(),
    PRIMARY KEY (namespace, number)
);
CREATE INDEX commits_by_time ON rearview.commits (made);

-- A namespace's background work: who does it, and when any node may take it.
CREATE TABLE rearview.claims (
    namespace bytea PRIMARY KEY,
    worker bigint,
    -- The end of the worker's lease, or with no worker the next sweep for the archive.
    due timestamptz,
    -- It lacks vectors that the last node to commit had no model for.
    awaits_embedder boolean NOT NULL DEFAULT false
);
CREATE INDEX claims_by_due ON rearview.claims (due);

CREATE TABLE rearview.api_keys (
    id text PRIMARY KEY,
    -- Each change takes a higher one than any before it.
    version bigint NOT NULL UNIQUE,
    record bytea NOT NULL
);
