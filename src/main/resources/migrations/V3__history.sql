-- One query shape's figures for one UTC day. The shape is the warehouse's hash: no SQL is kept.
CREATE TABLE history_days (
  connection TEXT NOT NULL,
  shape TEXT NOT NULL,
  day_start BIGINT NOT NULL,
  runs BIGINT NOT NULL,
  work_ms BIGINT NOT NULL,
  bytes BIGINT,
  histogram TEXT NOT NULL,
  PRIMARY KEY (connection, shape, day_start)
);
CREATE INDEX history_days_age ON history_days (day_start);

-- When a connection's daily figures were last read, so that only newer days are asked for.
CREATE TABLE history_readings (
  connection TEXT PRIMARY KEY,
  read_at BIGINT NOT NULL
);
