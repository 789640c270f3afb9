package planbot.sql;

/** The SQL language of a statement. */
public enum Dialect {
  BIGQUERY,
  REDSHIFT
}
