-- db-scheduler's layout, twice: people's requests never queue behind background work.
CREATE TABLE people_tasks (
  task_name TEXT NOT NULL,
  task_instance TEXT NOT NULL,
  task_data ${blob},
  execution_time ${instant} NOT NULL,
  picked BOOLEAN NOT NULL,
  picked_by TEXT,
  last_success ${instant},
  last_failure ${instant},
  consecutive_failures INTEGER,
  last_heartbeat ${instant},
  version BIGINT NOT NULL,
  PRIMARY KEY (task_name, task_instance)
);
CREATE INDEX people_tasks_due ON people_tasks (execution_time);

CREATE TABLE background_tasks (
  task_name TEXT NOT NULL,
  task_instance TEXT NOT NULL,
  task_data ${blob},
  execution_time ${instant} NOT NULL,
  picked BOOLEAN NOT NULL,
  picked_by TEXT,
  last_success ${instant},
  last_failure ${instant},
  consecutive_failures INTEGER,
  last_heartbeat ${instant},
  version BIGINT NOT NULL,
  PRIMARY KEY (task_name, task_instance)
);
CREATE INDEX background_tasks_due ON background_tasks (execution_time);

-- Steps that must not happen twice, with the message that each made.
CREATE TABLE steps (
  id TEXT PRIMARY KEY,
  channel TEXT NOT NULL,
  ts TEXT NOT NULL,
  created_at BIGINT NOT NULL
);
CREATE INDEX steps_age ON steps (created_at);

-- When each channel or Slack method may next be called.
CREATE TABLE pacing (
  name TEXT PRIMARY KEY,
  next_at BIGINT NOT NULL
);

-- What a posted diagnosis is about, for its buttons.
CREATE TABLE postings (
  id TEXT PRIMARY KEY,
  connection TEXT NOT NULL,
  ref TEXT NOT NULL,
  asked_by TEXT,
  channel TEXT NOT NULL,
  ts TEXT NOT NULL,
  thread_ts TEXT NOT NULL,
  title TEXT NOT NULL,
  created_at BIGINT NOT NULL
);
CREATE INDEX postings_person ON postings (asked_by, created_at);
CREATE INDEX postings_query ON postings (ref);
CREATE INDEX postings_age ON postings (created_at);

-- A pasted plan cannot be fetched again, so it is kept for its buttons.
CREATE TABLE pastes (
  id TEXT PRIMARY KEY,
  plan TEXT NOT NULL,
  statement TEXT,
  created_at BIGINT NOT NULL
);

CREATE TABLE audit (
  id TEXT PRIMARY KEY,
  created_at BIGINT NOT NULL,
  action TEXT NOT NULL,
  person TEXT NOT NULL,
  channel TEXT NOT NULL,
  connection TEXT NOT NULL,
  detail TEXT NOT NULL
);
CREATE INDEX audit_age ON audit (created_at);
