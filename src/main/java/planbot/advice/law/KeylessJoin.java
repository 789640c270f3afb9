package planbot.advice.law;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.advice.rewrite.BucketRangeJoin;
import planbot.advice.rewrite.SplitOrJoin;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Decline;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Text;
import planbot.plan.Engine;
import planbot.plan.Site;
import planbot.sql.Binding;
import planbot.sql.Call;
import planbot.sql.ColumnLineage;
import planbot.sql.Comparison;
import planbot.sql.Join;
import planbot.sql.Join.Side;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.fact.Bounds;
import planbot.sql.fact.NameHints;
import planbot.sql.fact.UniqueKeys;
import planbot.sql.write.Sql;
import planbot.sql.write.SqlWriter;

/** A join whose condition no engine can hash, though another form of it could be. */
final class KeylessJoin implements Law {
  static final Remedy WITHIN =
      Remedy.named("within-distance", "Join with ST_DWITHIN")
          .about(
              "An inner join that compares `ST_DISTANCE` with a constant. BigQuery optimizes only its spatial predicates.")
          .serves(Strategy.JOIN_ON_EQUALITY)
          .on(Engine.BIGQUERY)
          .rewritesByLaw();

  static final Remedy RESHAPE =
      Remedy.named("reshape-join", "Join in a form that the engine can optimize")
          .about(
              "For a join on membership of an array, on a pattern, on a bound for a list of numbers, an outer join on a spatial predicate, or one on a buffer or that measures every distance.")
          .serves(Strategy.JOIN_ON_EQUALITY)
          .saysByLaw();

  private static final Pattern SPATIAL =
      Pattern.compile("ST_(DWITHIN|INTERSECTS|CONTAINS|WITHIN|COVERS|COVEREDBY|EQUALS|TOUCHES)");

  private static final Pattern MATCHES =
      Pattern.compile("I?LIKE|~\\*?|REGEXP_(CONTAINS|INSTR|COUNT)|(STARTS|ENDS)_WITH|STRPOS|INSTR");

  @Override
  public Stream<Waste> find(Query query) {
    return Law.atJoins(query, KeylessJoin::at);
  }

  private static Stream<Waste> at(Join join) {
    Source right = join.only(Side.RIGHT);
    Scope scope = join.scope();
    if (right == null
        || right.isLateral()
        || join.using() != null
        || !Reads.mayBeLarge(scope.sources())) {
      return Stream.empty();
    }
    // With no catalog, a bare name beside one of the joined table's is likely the other side's.
    List<Node> terms =
        join.conditions().isEmpty() && join.isInner() && scope.sources().size() == 2
            ? scope.whereTerms().stream()
                .filter(term -> Binding.surelyReads(term, right) && !Binding.readsOnly(term, right))
                .toList()
            : join.conditions();
    if (terms.stream().anyMatch(term -> term.bare().isOperator("="))) {
      return Stream.empty();
    }
    return terms.isEmpty()
        ? nearest(join, right)
        : terms.stream()
            .map(Node::bare)
            .filter(term -> !UniqueKeys.isOneRow(right) || searchesAGatheredArray(term, right))
            .flatMap(term -> at(join, term, right, terms.size()))
            .limit(1);
  }

  /** One row can hold a whole table's keys. */
  private static boolean searchesAGatheredArray(Node term, Source row) {
    Scope select = row.select();
    return isInArray(term)
        && Binding.surelyReads(term.child(1), row)
        && select != null
        && select.steps().aggregates().stream().anyMatch(call -> call.is("ARRAY_AGG"))
        && Reads.staysLarge(select);
  }

  private static boolean isInArray(Node term) {
    return term.isOperator("IN") && term.child(1).word().equals("UNNEST");
  }

  /** Every pair is measured, to rank the distances or to take the least. */
  private static Stream<Waste> nearest(Join join, Source right) {
    return join.scope().steps().calls().stream()
        .filter(
            call ->
                call.is("ST_DISTANCE")
                    && call.arguments().size() > 1
                    && join.straddles(call.arguments().get(0), call.arguments().get(1)))
        .filter(
            call ->
                join.scope().script().dialect().optimizesSpatialJoins()
                    && !UniqueKeys.isOneRow(right)
                    && !Reads.isListed(List.of(right)))
        .limit(1)
        .flatMap(
            call ->
                Waste.of(RESHAPE, join.scope(), Cause.NESTED_LOOP, "Join measures every pair")
                    .at(right.node(), call.node())
                    .saves(0.8, Site.Kind.JOIN)
                    .because(
                        "Nothing limits the join, so every row is measured against all of {}.",
                        Reads.name(right))
                    .inWords(
                        "Join on ST_DWITHIN, with the greatest distance that matters. A row with nothing that near then has no match.")
                    .weighing(0.65));
  }

  private static Stream<Waste> at(Join join, Node term, Source right, int terms) {
    Script script = join.scope().script();
    Text name = Reads.name(right);
    Function<Remedy, Waste.Builder> waste =
        remedy ->
            Waste.of(remedy, join.scope(), Cause.NESTED_LOOP, "Join compares every pair")
                .at(term)
                .saves(0.8, Site.Kind.JOIN);
    Comparison near =
        Bounds.comparisons(term)
            .filter(
                test ->
                    test.left().bare().word().equals("ST_DISTANCE")
                        && test.operator().startsWith("<")
                        && Binding.isConstant(test.right(), script))
            .findFirst()
            .orElse(null);
    if (script.dialect().optimizesSpatialJoins()
        && (near != null || SPATIAL.matcher(term.word()).matches())) {
      if (!join.isInner()) {
        return waste
            .apply(RESHAPE)
            .because("BigQuery optimizes a spatial join only if it is an inner one.")
            .inWords(
                "Find the matches in {} with an inner join{}, and left join those back by a key.",
                name,
                near == null ? "" : " on ST_DWITHIN")
            .weighing(0.7);
      }
      if (term.word().matches("ST_(INTERSECTS|CONTAINS|WITHIN|COVERS|COVEREDBY)")
          && term.children().stream().anyMatch(shape -> shape.bare().word().equals("ST_BUFFER"))) {
        return waste
            .apply(RESHAPE)
            .because("ST_BUFFER builds a polygon around each shape, only to test a distance.")
            .inWords(
                "If the other shapes are points, join on ST_DWITHIN with the buffer's radius. A buffer's outline is approximate, so matches at its edge can change.")
            .weighing(0.6);
      }
      return near == null
              || join.conditions().stream()
                  .anyMatch(other -> SPATIAL.matcher(other.bare().word()).matches())
          ? Stream.empty()
          : waste
              .apply(WITHIN)
              .because("A test of ST_DISTANCE is no spatial join, so every pair is measured.")
              .fix(writer -> within(near, writer))
              .weighing(0.85);
    }
    if (isInArray(term)) {
      return waste
          .apply(RESHAPE)
          .because(
              UniqueKeys.isOneRow(right)
                  ? "IN UNNEST cannot be hashed, so every row searches the whole array of {}."
                  : "IN UNNEST cannot be hashed, so every row meets every row of {}.",
              name)
          .inWords(
              UniqueKeys.isOneRow(right)
                  ? "Test with IN over the query that the array is gathered from, in place of the array."
                  : "UNNEST the array first, with each element once for its row, and join on an equality.")
          .weighing(0.7);
    }
    List<Node> branches = HiddenEquality.branches(term);
    if (!branches.isEmpty()
        && (!term.isOr() || join.hasUnplacedColumns())
        && HiddenEquality.required(term, script.dialect()).values().stream()
            .noneMatch(KeylessJoin::hasEquality)
        && branches.stream().allMatch(KeylessJoin::hasEquality)) {
      return waste
          .apply(SplitOrJoin.REMEDY)
          .because(
              "An equality under {} cannot be hashed, so every row meets all of {}.",
              term.isOr() ? "OR" : term.word(),
              name)
          .inWords(PairwiseJoin.SPLIT)
          .weighing(0.75);
    }
    if (isNear(term, join)) {
      return waste
          .apply(BucketRangeJoin.REMEDY)
          .because(
              "A difference of two times cannot be hashed, so every row meets every row of {}.",
              name)
          .inWords(
              "Give one side a bucket as wide as that difference, and the other each bucket that it can reach, and join on that too.")
          .weighing(0.65);
    }
    Node test = Comparison.of(term).map(Comparison::left).orElse(term).bare();
    if (MATCHES.matcher(test.word()).matches()
        && test.children().size() > 1
        && (join.straddles(test.child(0), test.child(1))
            // An ON that compares two bare names is there to tie the sides.
            || (join.hasUnplacedColumns()
                && !test.child(0).columns().isEmpty()
                && !test.child(1).columns().isEmpty()))) {
      return waste
          .apply(RESHAPE)
          .because("A pattern cannot be hashed, so every row is tried against all of {}.", name)
          .inWords(
              "Cut out the part that must match, and join on that. If there is none, match each distinct value once, and join the result back on an equality.")
          .weighing(0.5);
    }
    return isCounter(right)
            && terms == 1
            && Comparison.of(term).filter(Comparison::isInequality).isPresent()
        ? waste
            .apply(RESHAPE)
            .because(
                "Every row is paired with every number of {}, and most pairs are then dropped.",
                name)
            .inWords(
                script.dialect().hasRowValues()
                    ? "Give each row only the numbers that it needs, with UNNEST(GENERATE_ARRAY(…)) up to its own limit."
                    : "Work out each row's limit first. Join its distinct values to the numbers, and join that back on an equality.")
            .weighing(0.55)
        : Stream.empty();
  }

  /** Whether it holds the difference of the two sides' times within limits at both ends. */
  private static boolean isNear(Node term, Join join) {
    List<Comparison> limits = Comparison.in(term);
    Node tested = limits.isEmpty() ? term : limits.get(0).left().bare();
    boolean isAbsolute =
        tested.word().equals("ABS")
            && Call.of(tested) != null
            && limits.size() == 1
            && limits.get(0).operator().startsWith("<");
    Node difference = isAbsolute ? tested.value().bare() : tested;
    return (isAbsolute || limits.size() == 2)
        && difference.word().matches("(DATE|DATETIME|TIMESTAMP)_?DIFF")
        && Stream.of(Side.values())
            .allMatch(
                side -> difference.children().stream().anyMatch(part -> join.sideOf(part) == side))
        && Stream.of(Side.values()).noneMatch(side -> Reads.isListed(join.sources(side)));
  }

  private static boolean hasEquality(Node alternative) {
    return alternative.conjuncts().stream()
        .map(Node::bare)
        .anyMatch(
            test ->
                test.isOperator("=")
                    && test.children().stream().noneMatch(side -> side.columns().isEmpty()));
  }

  /** One column that counts. */
  private static boolean isCounter(Source source) {
    List<String> names = Outputs.of(source).names();
    return Stream.of(List.of(source), ColumnLineage.stored(List.of(source)))
            .anyMatch(tables -> tables.size() == 1 && NameHints.isNumbers(tables.get(0).label()))
        || (names.size() == 1 && NameHints.isNumbers(names.get(0)));
  }

  /** The old test stays where it leaves out the distance itself. */
  private static RewriteDraft within(Comparison near, SqlWriter writer) {
    Call distance = requireNonNull(Call.of(near.left()));
    Decline.unless(distance.arguments().size() == 2, "it measures on the spheroid");
    Sql within = Sql.of("ST_DWITHIN({}, {})", Sql.list(distance.arguments()), near.right());
    writer.replaceTerm(
        near.node(),
        near.operator().equals("<=") ? List.of(within) : List.of(within, Sql.part(near.node())));
    return RewriteDraft.same("BigQuery then compares only the shapes that lie near one another.");
  }
}
