package planbot.dbt.jinja;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.dbt.jinja.Alignment.Slice;
import planbot.diagnosis.Decline;
import planbot.sql.Edits;
import planbot.sql.Node;
import planbot.sql.Script;
import planbot.sql.parse.Token;

/**
 * Turns edits of a statement into edits of its template. They must be right for the runs that were
 * not seen too, so it throws {@link Decline} wherever that is in doubt.
 */
public final class SourceEdits {
  private static final Set<String> CONDITION_CLAUSES = Set.of("WHERE", "ON", "HAVING", "QUALIFY");
  private static final Pattern ASSIGNED = Pattern.compile("(?:set|do)\\s+(\\w+)");

  private static final String FILLER = "(?is)(?:\\s|--[^\\n]*+|/\\*.*?\\*/|\\{#.*?#}|\\{%.*?%})*+";
  private static final Pattern OPENS_WHERE = Pattern.compile(FILLER + "WHERE\\b");
  private static final Pattern ADDS_TERM = Pattern.compile(FILLER + "(AND|OR)\\b");
  private static final Pattern DATE_OR_INTERVAL =
      Pattern.compile("(?i)'\\d{4}-\\d\\d.*|INTERVAL|DATEADD");

  private final Alignment alignment;
  private final Variability variability;
  private final Script script;
  private final Node query;
  private final Compiled compiled;
  private final String source;

  /**
   * The edited source.
   *
   * @param firstChange the offset in it of the first change
   */
  public record Edited(String code, int firstChange) {}

  /**
   * @param query what the template gave
   * @param macros the code of each macro that a call by a name may run
   */
  public SourceEdits(
      Alignment alignment, Script script, Node query, Function<String, List<String>> macros) {
    this.alignment = alignment;
    this.script = script;
    this.query = query;
    variability = new Variability(alignment.template(), macros);
    compiled = alignment.compiled();
    source = alignment.template().source();
  }

  /**
   * Makes the edits for every run if it can. If they rest on one arm of an {@code if}, it makes
   * them for the runs that take that arm, by repeating its test around what they add elsewhere.
   */
  public Edited apply(List<Edits.Edit> edits) {
    List<Change> changes = Change.of(script, edits);
    return apply(changes, new Reliance(script, query, changes, List.of()));
  }

  /** Makes edits that each put one expression for another, whatever the query around them is. */
  public Edited applyInPlace(List<Edits.Edit> edits) {
    return apply(Change.of(script, edits), new Reliance(script, query, List.of(), List.of()));
  }

  private Edited apply(List<Change> changes, Reliance reliance) {
    List<List<Slice>> places = changes.stream().map(this::places).toList();
    try {
      Branch context =
          places.get(0).stream()
              .map(place -> place.branch().context())
              .filter(branch -> places.stream().allMatch(each -> placeIn(each, branch) != null))
              .reduce((inner, outer) -> outer)
              .orElseThrow(() -> new Decline("the edit is partly inside an {% if %}"));
      return apply(changes, places, reliance, context);
    } catch (Decline forEveryRun) {
      List<Branch> arms =
          alignment.pieces().stream()
              .filter(
                  piece ->
                      reliance.onlyConditions()
                          && reliance.restsOn(alignment.offsetBefore(piece.to())))
              .map(piece -> piece.step().branch().context())
              .distinct()
              .filter(
                  arm ->
                      arm.test() != null && requireNonNull(arm.parent()).context().parent() == null)
              .toList();
      for (Branch arm : arms) {
        try {
          return apply(changes, places, reliance, arm);
        } catch (Decline forThisArm) {
          // The first reason is the one to give.
        }
      }
      throw forEveryRun;
    }
  }

  /**
   * Adds conditions of planbot's own, for the runs that pass a test.
   *
   * @param readers the SELECTs up to which their safety was judged
   */
  public Edited applyIf(String test, List<Edits.Edit> edits, List<Node> readers) {
    List<Change> changes = Change.of(script, edits);
    Reliance reliance = new Reliance(script, query, changes, readers);
    Branch root = alignment.template().root();
    new OtherRuns(alignment, variability, query, root, reliance).requireSafe();
    Edits edited = new Edits(source);
    for (Change change : changes) {
      Slice place =
          Decline.ifNull(placeIn(places(change), root), "the edit is partly inside an {% if %}");
      edited.insert(
          place.start(),
          onlyIf(test, change.sql()).replaceAll("\r?\n", source.contains("\r\n") ? "\r\n" : "\n"));
    }
    Edits.Edit first = edited.inOrder().get(0);
    return new Edited(edited.apply(), first.start() + first.text().indexOf('{'));
  }

  private Edited apply(
      List<Change> changes, List<List<Slice>> candidates, Reliance reliance, Branch context) {
    new OtherRuns(alignment, variability, query, context, reliance).requireSafe();
    Transcriber transcriber = new Transcriber(alignment, variability, query, context);
    List<Slice> places = new ArrayList<>();
    List<String> texts = new ArrayList<>();
    for (int i = 0; i < changes.size(); i++) {
      Change change = changes.get(i);
      int known = transcriber.copied().size();
      String text = transcriber.write(change);
      Slice place = placeIn(candidates.get(i), context);
      if (place == null) {
        place =
            change.start() == change.end()
                ? placeIn(candidates.get(i), alignment.template().root())
                : null;
        place = Decline.ifNull(place, "the edit is partly inside an {% if %}");
        requireSameVariables(
            new Slice(context.blockStart(), context.start(), context), place.start());
        text = onlyIf(requireNonNull(context.test()), text);
      }
      for (Slice copy : transcriber.copied().subList(known, transcriber.copied().size())) {
        requireSameVariables(copy, place.start());
      }
      requireNoDerivedValue(change, reliance, transcriber);
      places.add(place);
      texts.add(text);
    }
    StringBuilder result = new StringBuilder();
    int kept = 0;
    for (int i = 0; i < changes.size(); i++) {
      Slice place = places.get(i);
      String text = lostComments(place, changes.get(i), transcriber) + texts.get(i);
      Decline.unless(kept <= place.start(), "the edit is partly inside an {% if %}");
      Decline.unless(
          text.equals(text.stripTrailing())
              || !source.startsWith("-", place.end() + 2)
              || source.charAt(place.end()) != '{',
          "Jinja would strip the space after the edit");
      result
          .append(source, kept, place.start())
          .append(source.contains("\r\n") ? text.replaceAll("\r?\n", "\r\n") : text);
      kept = place.end();
    }
    String code = result.append(source, kept, source.length()).toString();
    Decline.unless(
        strandedTerms(code) <= strandedTerms(source),
        "it adds to a WHERE that only some runs have");
    return new Edited(
        code, places.get(0).start() + texts.get(0).length() - texts.get(0).stripLeading().length());
  }

  /** How often an AND follows a block that holds its WHERE, so that another run would lack one. */
  private static long strandedTerms(String code) {
    return Template.parse(code).steps().stream()
        .map(Template.Step::branch)
        .distinct()
        .filter(branch -> branch.parent() != null && branch.context().equals(branch))
        .filter(
            branch ->
                OPENS_WHERE.matcher(code).region(branch.start(), branch.end).lookingAt()
                    && ADDS_TERM.matcher(code).region(branch.blockEnd, code.length()).lookingAt())
        .count();
  }

  /** The tags get lines of their own where the text has. */
  public static String onlyIf(String test, String text) {
    String lead = text.substring(0, text.length() - text.stripLeading().length());
    String line = lead.contains("\n") ? lead : "";
    return line + "{% if " + test + " %}" + text + line + "{% endif %}";
  }

  /** The source of a part of the statement, for a file of its own. */
  public String extract(Node node) {
    Slice slice = unconditional(node);
    requireSameVariables(slice, 0);
    return source.substring(slice.start(), slice.end());
  }

  /** The source that gave a node, and where it is. */
  public Edits.Edit sourceOf(Node node) {
    List<Slice> slices =
        alignment.slices(compiled.position(node.start()), compiled.position(node.end()));
    Decline.unless(!slices.isEmpty(), "it is generated by a macro or a loop");
    Slice slice = slices.get(0);
    return new Edits.Edit(slice.start(), slice.end(), source.substring(slice.start(), slice.end()));
  }

  /** Where in the source to put text that follows a node. */
  public int offsetAfter(Node node) {
    List<Alignment.Cut> cuts = alignment.after(compiled.position(node.end()));
    Decline.unless(!cuts.isEmpty(), "it is generated by a macro or a loop");
    return cuts.get(0).offset();
  }

  /** The test of the {@code if} arm that gave a node; null if every run has it. */
  public @Nullable String testAround(Node node) {
    Alignment.Piece piece = alignment.piece(compiled.position(node.start()));
    Branch context =
        Decline.ifNull(piece, "it is not the model's own SQL").step().branch().context();
    return context.parent() == null
        ? null
        : Decline.ifNull(context.test(), "it is in a loop or an {% elif %}");
  }

  /** The source, with Jinja in place of a part of the statement. */
  public String replace(Node node, String jinja) {
    Slice slice = unconditional(node);
    Decline.unless(
        alignment.template().tags().stream()
            .noneMatch(
                tag -> slice.holds(tag) && (tag.is("set") || tag.is("do") || tag.isConfig())),
        "it holds a {% set %} or the config()");
    return source.substring(0, slice.start()) + jinja + source.substring(slice.end());
  }

  private Slice unconditional(Node node) {
    Decline.unless(
        alignment.leftOut(alignment.template().root()).values().stream()
            .noneMatch(offset -> offset == node.end()),
        "the same query has SQL in an {% if %} that this run left out");
    return alignment.slices(compiled.position(node.start()), compiled.position(node.end())).stream()
        .filter(each -> each.branch().context().parent() == null)
        .findFirst()
        .orElseThrow(() -> new Decline("it is generated by a macro, a loop or an {% if %}"));
  }

  /** Where in the source a change could go, best first. */
  private List<Slice> places(Change change) {
    int from = compiled.position(change.start());
    int to = compiled.position(change.end());
    String old = script.text().substring(change.start(), change.end());
    Decline.unless(
        old.chars().filter(c -> !Template.isBlank((char) c)).count() == to - from,
        "the edit reaches outside the model's own SQL");
    List<Slice> places =
        from < to
            ? alignment.slices(from, to).stream()
                .map(slice -> withBlanks(slice, old, change.sql()))
                .toList()
            : insertionPoints(from, change);
    if (places.isEmpty()) {
      throw new Decline(obstacle(from, to));
    }
    return places;
  }

  /** An edit that takes the blanks before it takes the source's too. */
  private Slice withBlanks(Slice slice, String old, String text) {
    int start = slice.start();
    if (Template.isBlank(old.charAt(0))) {
      while (start > 0 && Template.isBlank(source.charAt(start - 1))) {
        start--;
      }
    }
    int end = slice.end();
    // A cut leaves the blanks on one of its sides.
    if (Template.isBlank(old.charAt(old.length() - 1))
        && !(text.isEmpty() && Template.isBlank(old.charAt(0)))) {
      while (end < source.length() && Template.isBlank(source.charAt(end))) {
        end++;
      }
    }
    return new Slice(start, end, slice.branch());
  }

  private List<Slice> insertionPoints(int position, Change edit) {
    boolean follows = position > 0 && compiled.offset(position - 1) + 1 == edit.start();
    boolean precedes = position < compiled.length() && compiled.offset(position) == edit.end();
    Branch clause = edit.sql().matches("(?is)\\s*(AND|OR)\\b.*") ? clauseAround(position) : null;
    return Stream.concat(
            follows || !precedes ? alignment.after(position).stream() : Stream.empty(),
            precedes ? alignment.before(position).stream() : Stream.empty())
        .filter(
            cut -> !cut.branch().isInLoop() && (clause == null || cut.branch().isWithin(clause)))
        .map(cut -> new Slice(cut.offset(), cut.offset(), cut.branch()))
        .toList();
  }

  /** A term can be added only where its WHERE or ON will be. */
  private @Nullable Branch clauseAround(int position) {
    for (int i = compiled.tokenIndex(position) - 1; i >= 0; i--) {
      Token token = compiled.tokens().get(i);
      int at = compiled.position(token.start());
      Alignment.Piece piece = alignment.piece(at);
      if (piece != null
          && compiled.depth(at) <= compiled.depth(position)
          && CONDITION_CLAUSES.contains(token.key())) {
        Decline.unless(!piece.isGenerated(), "the edit is in text that a macro generates");
        return piece.step().branch().context();
      }
    }
    return null;
  }

  private String obstacle(int from, int to) {
    List<Integer> edges = from < to ? List.of(from, to - 1) : List.of(from - 1, from);
    List<Alignment.Piece> pieces =
        edges.stream().map(alignment::piece).filter(Objects::nonNull).toList();
    return pieces.stream().anyMatch(piece -> piece.step().branch().isInLoop())
        ? "the edit is inside a {% for %} loop"
        : pieces.stream().anyMatch(Alignment.Piece::isGenerated)
            ? "the edit is in text that a macro generates"
            : edges.stream().anyMatch(alignment::isDoubtful)
                ? "more than one part of the source could have given this text"
                : pieces.size() < 2
                    ? "the edit reaches outside the model's own SQL"
                    : "the edit is partly inside an {% if %}";
  }

  private static @Nullable Slice placeIn(List<Slice> places, Branch context) {
    return places.stream()
        .filter(place -> place.branch().context().equals(context))
        .findFirst()
        .orElse(null);
  }

  /** A date or a length of time that planbot writes may have been worked out from a variable. */
  private void requireNoDerivedValue(Change change, Reliance reliance, Transcriber transcriber) {
    List<Token> own =
        change.tokens().stream()
            .filter(token -> !change.origins().containsKey(token.start()))
            .toList();
    boolean derives =
        own.stream().anyMatch(token -> DATE_OR_INTERVAL.matcher(token.text()).matches())
            && own.stream().anyMatch(token -> isNewValue(token, transcriber));
    Decline.unless(
        !derives
            || alignment.pieces().stream()
                .noneMatch(
                    piece ->
                        piece.isGenerated()
                            && reliance.restsOn(alignment.offsetBefore(piece.to()))
                            && variability.varies(piece.step().text())
                            && tokensOf(piece).anyMatch(SourceEdits::isValue)),
        "the edit works out a value from one that Jinja fills in");
  }

  private void requireSameVariables(Slice copy, int destination) {
    List<Tag> tags = alignment.template().tags();
    for (Tag setting : tags) {
      Matcher assigned = ASSIGNED.matcher(setting.body());
      boolean between =
          Math.min(copy.start(), destination) <= setting.start()
              && setting.start() < Math.max(copy.start(), destination);
      if (between && setting.kind() == Tag.Kind.STATEMENT && assigned.lookingAt()) {
        Pattern use = Pattern.compile("(?<![\\w'\"])" + assigned.group(1) + "\\b");
        Decline.unless(
            tags.stream().noneMatch(tag -> copy.holds(tag) && use.matcher(tag.body()).find()),
            "it moves text away from the {% set %} that it needs");
      }
    }
  }

  /**
   * Of the Jinja that a change replaces, a table may go, and a comment is kept. The rest must have
   * been written again.
   */
  private String lostComments(Slice place, Change change, Transcriber transcriber) {
    StringBuilder comments = new StringBuilder();
    boolean newValue = change.tokens().stream().anyMatch(token -> isNewValue(token, transcriber));
    for (Tag tag : alignment.template().tags()) {
      if (place.holds(tag)) {
        boolean repeated =
            transcriber.copied().stream()
                .anyMatch(
                    copy ->
                        copy.holds(tag)
                            || (tag.kind() == Tag.Kind.EXPRESSION
                                && source
                                    .substring(copy.start(), copy.end())
                                    .contains(tag.body())));
        boolean table =
            tag.kind() == Tag.Kind.EXPRESSION && tag.firstWord().matches("ref|source|this");
        if (tag.kind() == Tag.Kind.COMMENT) {
          comments.append(repeated ? "" : " " + source.substring(tag.start(), tag.end()) + " ");
        } else {
          Decline.unless(
              repeated
                  || table
                  || (change.sql().isBlank() && !tag.isConfig() && !tag.is("set") && !tag.is("do")),
              "the edit would replace Jinja with this run's text");
          Decline.unless(
              table || !newValue || !isValue(tag),
              "the edit works out a value from one that Jinja fills in");
        }
      }
    }
    return comments.toString();
  }

  private boolean isValue(Tag tag) {
    return alignment.pieces().stream()
        .filter(piece -> piece.step().start() == tag.start())
        .flatMap(this::tokensOf)
        .anyMatch(SourceEdits::isValue);
  }

  private Stream<Token> tokensOf(Alignment.Piece piece) {
    return piece.from() == piece.to()
        ? Stream.empty()
        : compiled
            .tokens()
            .subList(compiled.tokenIndex(piece.from()), compiled.tokenIndex(piece.to() - 1) + 1)
            .stream();
  }

  private static boolean isNewValue(Token token, Transcriber transcriber) {
    return isValue(token) && !token.text().matches("[01]") && !transcriber.hasWord(token.text());
  }

  private static boolean isValue(Token token) {
    return token.kind() == Token.Kind.STRING || token.kind() == Token.Kind.NUMBER;
  }
}
