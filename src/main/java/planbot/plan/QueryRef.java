package planbot.plan;

import org.jspecify.annotations.Nullable;

/** Names one query in a warehouse. */
public sealed interface QueryRef {
  Engine engine();

  /** The spelling that people see, and that reads back as this reference. */
  String text();

  /** A BigQuery job. A connection supplies the parts that the person left out. */
  record Job(@Nullable String project, @Nullable String location, String id) implements QueryRef {
    /**
     * The inverse of {@link #text}, whatever locations BigQuery may add. An id has no colon or dot.
     */
    public static Job ofText(String text) {
      int colon = text.lastIndexOf(':');
      int dot = text.indexOf('.', colon);
      return new Job(
          colon < 0 ? null : text.substring(0, colon),
          dot < 0 ? null : text.substring(colon + 1, dot),
          text.substring(Math.max(colon, dot) + 1));
    }

    @Override
    public Engine engine() {
      return Engine.BIGQUERY;
    }

    @Override
    public String text() {
      return (project == null ? "" : project + ":") + (location == null ? "" : location + ".") + id;
    }
  }

  /** A Redshift query. {@code cluster} is a cluster or workgroup name, where a link gave one. */
  record Query(@Nullable String cluster, IdSpace space, long id) implements QueryRef {
    @Override
    public Engine engine() {
      return Engine.REDSHIFT;
    }

    @Override
    public String text() {
      return switch (space) {
        case SYS -> "sys:" + id;
        case STL -> "stl:" + id;
        case EITHER -> Long.toString(id);
      };
    }
  }

  /** Redshift numbers queries twice: the {@code SYS_} and {@code STL_} views disagree. */
  enum IdSpace {
    SYS,
    STL,
    EITHER
  }
}
