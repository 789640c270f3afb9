package planbot.service;

import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import planbot.plan.Engine;
import planbot.plan.QueryRef;
import planbot.plan.bigquery.JobIds;
import planbot.plan.redshift.QueryIds;

/** Works out which queries a piece of text means. */
public final class References {
  /**
   * Quotes, brackets and punctuation that come along when an id is copied or typed in a sentence.
   */
  private static final Pattern WRAPPING =
      Pattern.compile("^[\\s`'\"‘’“”«»<(\\[*]+|[\\s`'\"‘’“”«»>)\\]*.,;:?!]+$");

  private static final Pattern INVISIBLE = Pattern.compile("\\p{Cf}");
  private static final Pattern ODD_SPACE = Pattern.compile("\\p{Zs}");
  private static final Pattern ODD_HYPHEN = Pattern.compile("[\\u2010-\\u2013\\u2212]");
  private static final int LONGEST_ID = 4_000;

  private References() {}

  /** Undoes what phones and word processors do to text. Two hyphens often arrive as a long dash. */
  public static String tidy(String typed) {
    String visible = INVISIBLE.matcher(typed).replaceAll("");
    return ODD_HYPHEN
        .matcher(ODD_SPACE.matcher(visible).replaceAll(" "))
        .replaceAll("-")
        .replace("—", "--")
        .strip();
  }

  /** What a person typed: one id, however bare, or else text with ids in it. */
  public static List<QueryRef> typed(String text) {
    String tidy = tidy(text);
    String bare = tidy.length() > LONGEST_ID ? "" : WRAPPING.matcher(tidy).replaceAll("");
    return QueryIds.parse(bare)
        .<QueryRef>map(query -> query)
        .or(() -> JobIds.parse(bare))
        .map(List::of)
        .orElseGet(() -> within(tidy));
  }

  /** Reads back what {@link QueryRef#text} wrote. */
  public static QueryRef canonical(Engine engine, String text) {
    return engine == Engine.BIGQUERY
        ? QueryRef.Job.ofText(text)
        : QueryIds.parse(text).orElseThrow();
  }

  /**
   * The queries that an alert or a log clearly names. A bare word or number is never taken for one.
   */
  public static List<QueryRef> within(String text) {
    return Stream.<QueryRef>concat(JobIds.find(text).stream(), QueryIds.find(text).stream())
        .toList();
  }
}
