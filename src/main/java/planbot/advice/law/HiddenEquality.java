package planbot.advice.law;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import planbot.advice.Remedy;
import planbot.advice.RewriteDraft;
import planbot.diagnosis.Cause;
import planbot.diagnosis.Query;
import planbot.diagnosis.Strategy;
import planbot.diagnosis.Text;
import planbot.plan.Site;
import planbot.sql.Call;
import planbot.sql.Dialect;
import planbot.sql.Join;
import planbot.sql.Node;
import planbot.sql.Script;
import planbot.sql.fact.Fallibility;
import planbot.sql.write.Sql;

/**
 * An equality that every branch of a join's OR, CASE or IF has, where the engine cannot hash it.
 *
 * <pre>
 * ON CASE WHEN c THEN a.k = b.k AND p ELSE a.k = b.k END   →   … AND a.k = b.k
 * </pre>
 */
final class HiddenEquality implements Law {
  static final Remedy REMEDY =
      Remedy.named("expose-equality", "Give the join the equality that all its branches have")
          .about(
              "A join has no equality of its own, and each branch of its `OR`, `CASE` or `IF` has the same one.")
          .serves(Strategy.JOIN_ON_EQUALITY)
          .rewritesByLaw();

  @Override
  public Stream<Waste> find(Query query) {
    return Law.atJoins(query, HiddenEquality::at);
  }

  private static Stream<Waste> at(Join join) {
    Script script = join.scope().script();
    if (!join.equalities().isEmpty() || !Reads.mayBeLarge(join.scope().sources())) {
      return Stream.empty();
    }
    return join.onTerms().stream()
        .flatMap(
            term ->
                required(term, script.dialect()).values().stream()
                    .filter(
                        test ->
                            join.equality(test).isPresent()
                                && !Fallibility.canFail(test, script)
                                && !script.isVolatile(test))
                    .limit(1)
                    .flatMap(test -> waste(join, term, test)))
        .limit(1);
  }

  private static Stream<Waste> waste(Join join, Node term, Node test) {
    return Waste.of(REMEDY, join.scope(), Cause.NESTED_LOOP, "Join compares every pair")
        .at(term)
        .because(
            "Every branch of the condition has {}, but it cannot be hashed there.",
            Text.sql(test.text()))
        .saves(0.9, Site.Kind.JOIN)
        .fix(
            writer -> {
              writer.replaceTerm(term, List.of(Sql.part(test), Sql.part(term)));
              return RewriteDraft.same("Only the rows that share that key are then compared.");
            })
        .weighing(0.9);
  }

  /** The tests that hold wherever a condition does, by their shapes. */
  static Map<String, Node> required(Node condition, Dialect dialect) {
    Node test = condition.bare();
    List<Node> branches = branches(test);
    Map<String, Node> found = new LinkedHashMap<>();
    if (test.conjuncts().size() > 1) {
      test.conjuncts().forEach(term -> found.putAll(required(term, dialect)));
    } else if (branches.isEmpty()) {
      found.put(test.shape(dialect), test);
    } else {
      found.putAll(required(branches.get(0), dialect));
      branches.stream()
          .skip(1)
          .forEach(branch -> found.keySet().retainAll(required(branch, dialect).keySet()));
    }
    return found;
  }

  static List<Node> branches(Node test) {
    List<Node> parts = test.children();
    if (test.isOperator("CASE")) {
      int first = test.text().matches("(?is)CASE\\s+WHEN\\b.*") ? 1 : 2;
      return IntStream.range(first, parts.size())
          .filter(i -> (i - first) % 2 == 0 || i == parts.size() - 1)
          .mapToObj(parts::get)
          .toList();
    }
    Call call = Call.of(test);
    return test.isOr()
        ? test.alternatives()
        : call != null && call.is("IF") && parts.size() == 3 ? parts.subList(1, 3) : List.of();
  }
}
