package planbot.dbt.jinja;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Decline;
import planbot.sql.Node;
import planbot.sql.Syntax;
import planbot.sql.parse.Keywords;
import planbot.sql.parse.Token;

/**
 * Writes SQL as a template would. Whatever it repeats of the statement is repeated as its source,
 * so that a table stays a {@code ref()} and a filter keeps its {@code is_incremental()}.
 *
 * <p>An edit says what it repeats. Of one that does not, only a table or a whole expression with a
 * name in it is taken for a copy, since planbot cannot have made those up. A bare value never is.
 */
final class Transcriber {
  /** Shorter runs of tokens may be the statement's by chance. */
  private static final int TELLING_RUN = 3;

  private static final String UNTRACED =
      "its new text spells a value that Jinja fills in, and may or may not mean that one";

  private final Alignment alignment;
  private final Variability variability;
  private final Compiled compiled;
  private final List<Node> nodes;
  private final List<String> words;
  private final Map<String, List<Integer>> places = new HashMap<>();
  private final Branch context;
  private final List<Alignment.Slice> copied = new ArrayList<>();

  /** Tokens of the statement that new text repeats. */
  private record Copy(int first, int length, Alignment.@Nullable Slice slice) {}

  /** For text that will stand in this branch of the template of this query. */
  Transcriber(Alignment alignment, Variability variability, Node query, Branch context) {
    this.alignment = alignment;
    this.variability = variability;
    this.context = context;
    nodes = query.all();
    compiled = alignment.compiled();
    words = compiled.tokens().stream().map(Token::text).toList();
    IntStream.range(0, words.size())
        .forEach(i -> places.computeIfAbsent(words.get(i), word -> new ArrayList<>()).add(i));
  }

  /** The source that has been repeated so far. */
  List<Alignment.Slice> copied() {
    return copied;
  }

  boolean hasWord(String token) {
    return places.containsKey(token);
  }

  String write(Change change) {
    List<Token> tokens = change.tokens();
    List<String> wanted = tokens.stream().map(Token::text).toList();
    StringBuilder source = new StringBuilder();
    int written = 0;
    for (int i = 0; i < tokens.size(); ) {
      String gap = change.sql().substring(written, tokens.get(i).start());
      Copy copy =
          change.origins().containsKey(tokens.get(i).start())
              ? declared(change, i)
              : recognised(change, wanted, i);
      Alignment.Slice slice = copy == null ? null : copy.slice;
      // A macro's output can start or end with blank lines that its call does not have.
      int origin = i == 0 ? -1 : originOf(change, i);
      boolean byMacro =
          origin > 0
              && originOf(change, i - 1) == origin - 1
              && (isGenerated(origin) || isGenerated(origin - 1));
      source.append(byMacro && gap.contains("\n") && isOnOneLine(origin) ? " " : gap);
      if (slice != null) {
        // On another warehouse, or after an upgrade, the macro may not start with a call.
        Decline.unless(
            !(i > 1
                && wanted.get(i - 2).equalsIgnoreCase("SAFE")
                && wanted.get(i - 1).equals(".")
                && origin >= 0
                && isGenerated(origin)),
            "the edit is in text that a macro generates");
        copied.add(slice);
        source.append(alignment.template().source(), slice.start(), slice.end());
      } else {
        Decline.unless(
            Tag.in(wanted.get(i) + "}}%}#}").isEmpty(), "the new text would be read as Jinja");
        source.append(wanted.get(i));
      }
      i += copy == null || slice == null ? 1 : copy.length;
      written = tokens.get(i - 1).end();
    }
    return source.append(change.sql(), written, change.sql().length()).toString();
  }

  /** The next stretch of a declared copy; null for a token that is written out. */
  private @Nullable Copy declared(Change change, int index) {
    Token token = change.tokens().get(index);
    int first = originOf(change, index);
    if (first < 0) {
      Decline.unless(
          !isValue(token) && token.kind() != Token.Kind.QUOTED_NAME,
          "it repeats a value or a table from another model's SQL");
      return null;
    }
    int length = 1;
    while (index + length < change.tokens().size()
        && originOf(change, index + length) == first + length) {
      length++;
    }
    Copy run = new Copy(first, length, null);
    Copy movable = movable(run);
    if (movable.slice == null) {
      Decline.unless(
          !isValue(token) || !isVarying(first),
          "it repeats part of what a macro or a loop generates");
      requireHarmless(run);
    }
    // Text with no Jinja keeps the layout that the edit gave it.
    return movable.slice != null && hasJinja(movable.slice) ? shortest(movable) : null;
  }

  /** The index in the statement of the token that a declared copy repeats; -1 for none. */
  private int originOf(Change change, int index) {
    int offset =
        change.origins().getOrDefault(change.tokens().get(index).start(), Change.ELSEWHERE);
    int position = compiled.position(offset);
    return position < compiled.length() && compiled.offset(position) == offset
        ? compiled.tokenIndex(position)
        : -1;
  }

  /** The least of a copy that can be moved, so that the rest can be laid out anew. */
  private Copy shortest(Copy movable) {
    Alignment.Slice whole = requireNonNull(movable.slice);
    return alignment.template().tags().stream()
            .anyMatch(tag -> whole.holds(tag) && tag.kind() != Tag.Kind.EXPRESSION)
        ? movable
        : IntStream.range(1, movable.length)
            .mapToObj(length -> movable(new Copy(movable.first, length, null)))
            .filter(copy -> copy.slice != null)
            .findFirst()
            .orElse(movable);
  }

  /**
   * The longest undeclared repetition that starts at a token, cut back to what can be moved. Of two
   * alike, the one nearer to the change is taken.
   */
  private @Nullable Copy recognised(Change change, List<String> wanted, int from) {
    List<Copy> runs = new ArrayList<>();
    for (int first : places.getOrDefault(wanted.get(from), List.of())) {
      int length = 1;
      while (from + length < wanted.size()
          && first + length < words.size()
          && words.get(first + length).equals(wanted.get(from + length))
          && !change.origins().containsKey(change.tokens().get(from + length).start())) {
        length++;
      }
      runs.add(new Copy(first, length, null));
    }
    // A twin in another SELECT may be spelled alike, and have other Jinja.
    Node home =
        nodes.stream()
            .filter(
                node ->
                    node.is(Syntax.SELECT)
                        && node.start() <= change.start()
                        && change.start() <= node.end())
            .reduce((outer, inner) -> inner)
            .orElse(nodes.get(0));
    Predicate<Copy> isHome =
        run -> {
          int offset = compiled.tokens().get(run.first).start();
          return home.start() <= offset && offset < home.end();
        };
    if (runs.stream().anyMatch(isHome.and(run -> run.length >= TELLING_RUN))) {
      runs.removeIf(isHome.negate());
    }
    int most = runs.stream().mapToInt(Copy::length).max().orElse(0);
    int near = compiled.tokenIndex(compiled.position(change.start()));
    runs.removeIf(run -> run.length < most);
    runs.sort(Comparator.comparingInt(run -> Math.abs(run.first - near)));
    Copy best = null;
    Copy bestRun = null;
    for (Copy run : runs) {
      Copy movable = movable(withinItsBlock(certain(run, change), change));
      if (best == null || movable.length > best.length) {
        best = movable;
        bestRun = run;
      }
    }
    if (best == null || bestRun == null) {
      return null;
    }
    Token token = compiled.tokens().get(bestRun.first);
    if (isValue(token)
        && best.slice == null
        && isGenerated(bestRun.first)
        && !isInTable(bestRun.first)) {
      // planbot's own constants are written as they are, whatever else is spelled alike.
      Decline.unless(
          change.isTraced() || token.text().matches("[01]") || !isVarying(bestRun.first), UNTRACED);
      return null;
    }
    if (best.slice == null) {
      requireHarmless(bestRun);
    } else if (most < TELLING_RUN
        && !isInTable(bestRun.first)
        && token.kind() != Token.Kind.STRING
        && (isWritten(token.text()) || token.kind() != Token.Kind.QUOTED_NAME)) {
      Decline.unless(!isVarying(bestRun.first) || isWritten(token.text()), UNTRACED);
      return null;
    }
    // Text with no Jinja keeps the layout that the edit gave it.
    return best.slice != null && hasJinja(best.slice) ? best : null;
  }

  /** A run, up to the first generated token that it may spell by chance. */
  private Copy certain(Copy run, Change change) {
    int from = compiled.tokens().get(run.first).start();
    int to = compiled.tokens().get(run.first + run.length - 1).end();
    for (int i = run.first; i < run.first + run.length; i++) {
      if (!isGenerated(i) || isInTable(i)) {
        continue;
      }
      Token token = compiled.tokens().get(i);
      boolean named =
          nodes.stream()
              .anyMatch(
                  node ->
                      from <= node.start()
                          && node.start() <= token.start()
                          && token.end() <= node.end()
                          && node.end() <= to
                          && !node.all(Syntax.COLUMN).isEmpty());
      Decline.unless(!named || !change.isTraced() || !isValue(token) || !isVarying(i), UNTRACED);
      if (!named) {
        return new Copy(run.first, i - run.first, null);
      }
    }
    return run;
  }

  /**
   * Words that only happen to be the statement's, such as the {@code = 1)} of {@code WHERE 1 = 1)},
   * must not bring along an {@code if} that stands among them in the source.
   */
  private Copy withinItsBlock(Copy run, Change change) {
    int length = change.isTraced() ? Math.min(1, run.length) : run.length;
    while (length < run.length
        && ((isInTable(run.first + length - 1) && isInTable(run.first + length))
            || !followsBlock(run.first + length))) {
      length++;
    }
    return new Copy(run.first, length, null);
  }

  /** Whether the source has a tag such as {@code if} between a token and the one before it. */
  private boolean followsBlock(int index) {
    List<Alignment.Cut> ends = alignment.after(start(index));
    List<Alignment.Cut> starts = alignment.before(start(index));
    return !ends.isEmpty()
        && !starts.isEmpty()
        && alignment.template().tags().stream()
            .anyMatch(
                tag ->
                    tag.kind() == Tag.Kind.STATEMENT
                        && ends.get(0).offset() <= tag.start()
                        && tag.end() <= starts.get(0).offset());
  }

  private Copy movable(Copy run) {
    int from = start(run.first);
    if (!alignment.before(from).isEmpty()) {
      for (int length = run.length; length > 0; length--) {
        for (Alignment.Slice slice : alignment.slices(from, start(run.first + length))) {
          if (context.isWithin(slice.branch().context())) {
            return new Copy(run.first, length, slice);
          }
        }
      }
    }
    return new Copy(run.first, 0, null);
  }

  /**
   * A token that cannot take its Jinja along is written out, unless it is what Jinja decides: a
   * value, a table or a condition.
   */
  private void requireHarmless(Copy run) {
    Token token = compiled.tokens().get(run.first);
    Alignment.Piece piece = alignment.piece(start(run.first));
    if (piece == null) {
      return;
    }
    List<Token> within =
        compiled.tokens().subList(run.first, run.first + run.length).stream()
            .takeWhile(each -> compiled.position(each.start()) < piece.to() || !piece.isGenerated())
            .toList();
    boolean condition =
        within.size() >= TELLING_RUN
            && token.isName()
            && within.subList(1, within.size() - 1).stream()
                .anyMatch(each -> each.kind() == Token.Kind.SYMBOL && !".,()".contains(each.key()));
    boolean conditional =
        !context.isWithin(piece.step().branch().context()) && !piece.step().branch().isInLoop();
    boolean ownWord =
        token.kind() == Token.Kind.STRING
            || (token.kind() == Token.Kind.NUMBER
                && !token.text().matches("[01]")
                && within.size() > 1)
            || (token.isName()
                && conditional
                && !Keywords.isReserved(token.key(), compiled.dialect()))
            || (token.isName()
                && within.size() > 4
                && within.get(1).is(".")
                && within.get(3).is("."));
    Decline.unless(
        !condition && (!ownWord || isWritten(token.text())),
        conditional
            ? "it repeats text from inside an {% if %}"
            : "it repeats part of what a macro or a loop generates");
  }

  /** Whether the source spells a token out, where each run will have it. */
  private boolean isWritten(String word) {
    return places.getOrDefault(word, List.of()).stream()
        .anyMatch(
            index -> {
              Alignment.Piece piece = alignment.piece(start(index));
              return piece != null
                  && !isGenerated(index)
                  && context.isWithin(piece.step().branch().context());
            });
  }

  /** Whether the source has a token on the line of the one before it. */
  private boolean isOnOneLine(int index) {
    List<Alignment.Cut> ends = alignment.after(start(index));
    List<Alignment.Cut> starts = alignment.before(start(index));
    return !ends.isEmpty()
        && !starts.isEmpty()
        && ends.get(0).offset() <= starts.get(0).offset()
        && !alignment
            .template()
            .source()
            .substring(ends.get(0).offset(), starts.get(0).offset())
            .contains("\n");
  }

  private boolean hasJinja(Alignment.Slice slice) {
    return alignment.template().tags().stream().anyMatch(slice::holds);
  }

  private boolean isInTable(int index) {
    int offset = compiled.tokens().get(index).start();
    return nodes.stream()
        .anyMatch(
            node ->
                node.is(Syntax.TABLE)
                    && node.start() <= offset
                    && offset < (node.children().isEmpty() ? node.end() : node.child(0).start()));
  }

  private static boolean isValue(Token token) {
    return token.kind() == Token.Kind.STRING || token.kind() == Token.Kind.NUMBER;
  }

  private boolean isGenerated(int index) {
    return generating(index).findAny().isPresent();
  }

  private boolean isVarying(int index) {
    return generating(index).anyMatch(piece -> variability.varies(piece.step().text()));
  }

  /** The expressions that gave any of a token. */
  private Stream<Alignment.Piece> generating(int index) {
    return IntStream.range(start(index), start(index + 1))
        .mapToObj(alignment::piece)
        .filter(piece -> piece != null && piece.isGenerated())
        .distinct();
  }

  private int start(int token) {
    return token == words.size()
        ? compiled.length()
        : compiled.position(compiled.tokens().get(token).start());
  }
}
