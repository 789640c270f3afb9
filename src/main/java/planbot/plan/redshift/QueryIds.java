package planbot.plan.redshift;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import planbot.plan.QueryRef;
import planbot.plan.QueryRef.IdSpace;

/** Reads Redshift query ids as people type and paste them. */
public final class QueryIds {
  private static final int LONGEST_ARGUMENT = 4_000;

  /** Plain, or in threes with one of the separators that SQL clients and locales put in. */
  private static final String NUMBER =
      "(\\d{1,3}(?:[,._'’ \\u00a0\\u202f\\u2009]\\d{3}){1,5}|\\d{1,18})";

  private static final Pattern TYPED =
      Pattern.compile("(?i)(?:(sys|stl)\\s*:\\s*|query(?:[ _]?id)?\\s*[:=]?\\s*|#)?" + NUMBER);
  private static final Pattern WRAPPING =
      Pattern.compile("^[\\h\\v\\ufeff\\u200b`'\"“‘<(*_]+|[\\h\\v\\u200b`'\"”’>)*_.,;]+$");
  private static final Pattern LINK =
      Pattern.compile(
          "(?i)https://(?:[\\w-]{1,60}\\.){0,3}console\\.(?:aws\\.amazon\\.com|amazonaws\\.cn"
              + "|amazonaws-us-gov\\.com)/redshift[^\\s<>|]*+");
  private static final Pattern LINK_ID =
      Pattern.compile("(?i)[?&:;](?:query_?id|query)=(\\d{1,18})(?![\\w-])");
  private static final Pattern LINK_CLUSTER =
      Pattern.compile("(?i)[?&:;](?:cluster|workgroup)(?:Id|Identifier|Name)?=([a-z0-9-]{1,64})");

  /** In prose a blank or a full stop ends the number, and a UUID's first digits are not one. */
  private static final Pattern MARKED =
      Pattern.compile(
          "(?i)(?<![\\w-])(?:(sys|stl):|(?:redshift\\h+query(?:[ _]?id)?|query[ _]?id)"
              + "[\"'*]?\\h{0,3}[:=#]?[\\h\"'`*]{0,4})"
              + "(\\d{1,3}(?:,\\d{3}){1,5}|\\d{1,18})(?![\\w-]|[.,:]\\d)");

  private QueryIds() {}

  /** Reads a whole argument: an id, with or without {@code sys:} or {@code stl:}, or a link. */
  public static Optional<QueryRef.Query> parse(String typed) {
    if (typed.length() > LONGEST_ARGUMENT) {
      return Optional.empty();
    }
    String bare = WRAPPING.matcher(typed).replaceAll("");
    Matcher link = LINK.matcher(bare);
    if (link.lookingAt()) {
      return fromLink(link.group());
    }
    Matcher id = TYPED.matcher(bare);
    return id.matches() ? query(null, id.group(1), id.group(2)) : Optional.empty();
  }

  /** Finds console links, then ids that the text marks as such. A bare number is never one. */
  public static List<QueryRef.Query> find(String freeText) {
    Set<QueryRef.Query> found = new LinkedHashSet<>();
    Matcher link = LINK.matcher(freeText);
    while (link.find()) {
      fromLink(link.group()).ifPresent(found::add);
    }
    Set<Long> linked = found.stream().map(QueryRef.Query::id).collect(Collectors.toSet());
    Matcher marked = MARKED.matcher(link.replaceAll(" "));
    while (marked.find()) {
      query(null, marked.group(1), marked.group(2))
          .filter(query -> !linked.contains(query.id()))
          .ifPresent(found::add);
    }
    return List.copyOf(found);
  }

  /** The console shows both kinds of id, and its links do not say which. */
  private static Optional<QueryRef.Query> fromLink(String link) {
    Matcher id = LINK_ID.matcher(link);
    Matcher cluster = LINK_CLUSTER.matcher(link);
    return id.find()
        ? query(cluster.find() ? cluster.group(1) : null, null, id.group(1))
        : Optional.empty();
  }

  private static Optional<QueryRef.Query> query(
      @Nullable String cluster, @Nullable String prefix, String digits) {
    long id = Long.parseLong(digits.replaceAll("\\D", ""));
    IdSpace space =
        prefix == null ? IdSpace.EITHER : IdSpace.valueOf(prefix.toUpperCase(Locale.ROOT));
    return id == 0 ? Optional.empty() : Optional.of(new QueryRef.Query(cluster, space, id));
  }
}
