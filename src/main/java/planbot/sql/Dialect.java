package planbot.sql;

/** The SQL language of a statement, and what it can and cannot do. */
public enum Dialect {
  BIGQUERY,
  REDSHIFT;

  /** Redshift has QUALIFY too, but not in every place where BigQuery takes it. */
  public boolean hasQualify() {
    return this == BIGQUERY;
  }

  /** Whether a table's alias stands for its whole row, and a column can be an array or a struct. */
  public boolean hasRowValues() {
    return this == BIGQUERY;
  }

  public boolean hasStarExcept() {
    return this == BIGQUERY;
  }

  /** Whether a script's variable can bound a scan, where a subquery cannot. */
  public boolean hasVariables() {
    return this == BIGQUERY;
  }

  /** Whether a filter still skips data through DATE() and the TRUNC functions. */
  public boolean prunesThroughRounding() {
    return this == BIGQUERY;
  }

  /** Whether a join on IS NOT DISTINCT FROM is a hash join. */
  public boolean hashesNullSafeTests() {
    return this == BIGQUERY;
  }

  /** Whether a JOIN sees only its own item of a list with commas. */
  public boolean commaBindsLoosely() {
    return this == REDSHIFT;
  }

  /** Whether a call or a cast with no alias still gives its result column a name. */
  public boolean namesComputedColumns() {
    return this == REDSHIFT;
  }

  /** Whether a select item can be used by its alias in later items and in WHERE. */
  public boolean hasLateralAliases() {
    return this == REDSHIFT;
  }

  /**
   * Whether a bare constant leaves a subquery with no type, so that nothing can sort or unite it.
   */
  public boolean hasUntypedConstants() {
    return this == REDSHIFT;
  }

  /** Whether a correlated subquery may read rows that came through a window. */
  public boolean correlatesOverWindows() {
    return this == BIGQUERY;
  }

  /** Whether a MERGE can match on more than equalities. */
  public boolean mergesOnRanges() {
    return this == BIGQUERY;
  }

  /** Whether a sum divided by a count has the type of AVG. A DECIMAL's scale grows in Redshift. */
  public boolean dividesLikeAverage() {
    return this == BIGQUERY;
  }

  /**
   * Whether a date soon overflows. BigQuery's end with the year 9999, which tables use for "never".
   */
  public boolean endsAtYear9999() {
    return this == BIGQUERY;
  }

  /** Whether a stored table is pruned by partitions, and not by a sort key. */
  public boolean partitionsTables() {
    return this == BIGQUERY;
  }

  /** Whether NULL sorts before every value, unless a key says otherwise. */
  public boolean sortsNullsLow() {
    return this == BIGQUERY;
  }

  public boolean startsWeeksOnSunday() {
    return this == BIGQUERY;
  }

  /** How a table is stored by a column, for a sentence. */
  public String storedBy() {
    return this == BIGQUERY ? "partitioned or clustered" : "sorted";
  }

  /**
   * Whether a table can be read as it was. Otherwise a transaction gives two queries one snapshot.
   */
  public boolean travelsInTime() {
    return this == BIGQUERY;
  }

  /** Whether the warehouse says, without running a query, what it would return, call and read. */
  public boolean hasDryRuns() {
    return this == BIGQUERY;
  }

  /** Whether a bare table name is looked for in a list of schemas. */
  public boolean hasSearchPath() {
    return this == REDSHIFT;
  }

  /** Whether a window with no partition runs on one worker, however many there are. */
  public boolean runsWholeWindowsOnOneWorker() {
    return this == BIGQUERY;
  }

  /** Whether an inner join on one of a few spatial predicates avoids comparing every pair. */
  public boolean optimizesSpatialJoins() {
    return this == BIGQUERY;
  }

  /** Whether a subquery's computed column is worked out again wherever it is used. */
  public boolean inlinesComputedColumns() {
    return this == REDSHIFT;
  }

  /** Whether LISTAGG, MEDIAN and the like may stand beside a DISTINCT aggregate, or one another. */
  public boolean mixesSortingAggregates() {
    return this == BIGQUERY;
  }

  public boolean countsDistinctOverWindows() {
    return this == BIGQUERY;
  }

  /** Whether a join of two large inputs moves both, however their tables are stored. */
  public boolean shufflesEveryJoin() {
    return this == BIGQUERY;
  }

  /** Whether a window's frame can reach back by a distance in values, and not only in rows. */
  public boolean hasRangeFrames() {
    return this == BIGQUERY;
  }
}
