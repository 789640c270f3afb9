package planbot.plan;

import planbot.sql.Dialect;

/** A kind of warehouse. */
public enum Engine {
  BIGQUERY("bigquery", "BigQuery", Dialect.BIGQUERY),
  REDSHIFT("redshift", "Redshift", Dialect.REDSHIFT);

  private final String id;
  private final String title;
  private final Dialect dialect;

  Engine(String id, String title, Dialect dialect) {
    this.id = id;
    this.title = title;
    this.dialect = dialect;
  }

  /** The name in configuration and JSON output. */
  public String id() {
    return id;
  }

  public String title() {
    return title;
  }

  public Dialect dialect() {
    return dialect;
  }
}
