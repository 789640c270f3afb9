-- Every query that has been alerted on, so that it is never alerted on twice.
CREATE TABLE alert_jobs (
  id TEXT PRIMARY KEY,
  storm TEXT NOT NULL,
  ref TEXT NOT NULL,
  name TEXT NOT NULL,
  cause TEXT NOT NULL,
  title TEXT NOT NULL,
  running BOOLEAN NOT NULL,
  began_at BIGINT NOT NULL,
  elapsed_ms BIGINT,
  slot_ms BIGINT,
  seen_at BIGINT NOT NULL
);
CREATE INDEX alert_jobs_storm ON alert_jobs (storm, seen_at);
CREATE INDEX alert_jobs_age ON alert_jobs (seen_at);

-- Queries that share a message. Slack is behind while shown < revision.
CREATE TABLE alert_storms (
  id TEXT PRIMARY KEY,
  connection TEXT NOT NULL,
  kind TEXT NOT NULL,
  subject TEXT NOT NULL,
  resource TEXT NOT NULL,
  channel TEXT NOT NULL,
  lead_ref TEXT NOT NULL,
  lead_name TEXT NOT NULL,
  lead_shape TEXT NOT NULL,
  lead_channel TEXT NOT NULL,
  lead_thread TEXT,
  size INTEGER NOT NULL,
  opened_at BIGINT NOT NULL,
  last_at BIGINT NOT NULL,
  closed_at BIGINT,
  recovered BOOLEAN NOT NULL DEFAULT FALSE,
  culprit TEXT,
  culprit_ref TEXT,
  problem TEXT,
  revision INTEGER NOT NULL DEFAULT 1,
  shown INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX alert_storms_open ON alert_storms (connection, subject) WHERE closed_at IS NULL;
CREATE INDEX alert_storms_live ON alert_storms (id) WHERE closed_at IS NULL OR shown < revision;
CREATE INDEX alert_storms_recent ON alert_storms (connection, opened_at);

-- A row for each connection, locked by whoever is changing its storms.
CREATE TABLE alert_turns (
  connection TEXT PRIMARY KEY
);

-- Snoozes and mutes.
CREATE TABLE alert_silences (
  id TEXT PRIMARY KEY,
  connection TEXT NOT NULL,
  label TEXT NOT NULL,
  person TEXT NOT NULL,
  ends_at BIGINT NOT NULL,
  held INTEGER NOT NULL
);

-- How far each connection has been polled, and the ids, one a line, that were unfinished then.
CREATE TABLE alert_cursors (
  connection TEXT PRIMARY KEY,
  began_at BIGINT NOT NULL,
  polled_to BIGINT NOT NULL,
  unfinished TEXT NOT NULL
);
