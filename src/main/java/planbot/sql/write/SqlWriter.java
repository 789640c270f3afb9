package planbot.sql.write;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import planbot.sql.Dialect;
import planbot.sql.Edits;
import planbot.sql.Join;
import planbot.sql.Node;
import planbot.sql.Outputs;
import planbot.sql.Scope;
import planbot.sql.Script;
import planbot.sql.Source;
import planbot.sql.Syntax;
import planbot.sql.parse.Lexer;
import planbot.sql.parse.Token;

/**
 * Collects the changes to one statement or view, and splices them in by offset. Every other byte
 * stays. Terms and steps are laid out last, so several changes can add to one clause.
 */
public final class SqlWriter {
  private final FreshNames names;
  private final List<Splice> splices = new ArrayList<>();
  private final TermChanges terms = new TermChanges();
  private final NewSteps steps = new NewSteps();
  private final List<Node> anchors = new ArrayList<>();
  private final Set<Node> copied = new HashSet<>();
  private Script script;
  private boolean addsStatements;

  /** The first change decides whether the statement or one of its views is edited. */
  public SqlWriter(Script script) {
    this(script, new FreshNames(script));
  }

  private SqlWriter(Script script, FreshNames names) {
    this.script = script;
    this.names = names;
  }

  /** An empty writer whose names cannot clash with this one's. */
  public SqlWriter sibling() {
    return new SqlWriter(script, names);
  }

  /** An empty writer for one of several forms, of which only one will be kept. */
  public SqlWriter alternative() {
    return new SqlWriter(script, names.copy());
  }

  /** Takes on a sibling's changes, unless they are to another text or overlap with these. */
  public boolean absorb(SqlWriter other) {
    SqlWriter both = sibling();
    both.take(this);
    both.take(other);
    if (both.isConsistent()) {
      take(other);
    }
    return both.isConsistent();
  }

  private void take(SqlWriter other) {
    other.anchors.forEach(this::touch);
    names.addAll(other.names);
    splices.addAll(other.splices);
    terms.addAll(other.terms);
    steps.addAll(other.steps);
    addsStatements |= other.addsStatements;
  }

  public boolean isConsistent() {
    return anchors.stream().allMatch(anchor -> script.scriptOf(anchor).equals(script))
        && !Splice.overlap(resolved());
  }

  public Script script() {
    return script;
  }

  public Dialect dialect() {
    return script.dialect();
  }

  public Forms forms() {
    return Forms.of(dialect());
  }

  /** A name for a step, a variable, or a column among known ones. */
  public String fresh(String stem) {
    return names.next(stem);
  }

  /** One that is made from a source's. */
  public String fresh(Source source, String suffix) {
    return fresh(stem(source, suffix));
  }

  public String stem(Source source, String suffix) {
    return shortLabel(source).replace(suffix + "_", "") + "_" + suffix;
  }

  /** Without a prefix such as dbt's {@code stg_shop__}, and no more words than fit a short name. */
  private static String shortLabel(Source source) {
    return source
        .label()
        .replaceFirst("^.*__(?=[a-zA-Z].{3})", "")
        .replaceFirst("^(?=.{36})(.{1,30})_.*", "$1");
  }

  /**
   * A name for a column that stands beside all those of these sources. Where they are not known, it
   * is one that no table's column would have.
   */
  public String freshBeside(List<Source> sources, String stem) {
    boolean known = sources.stream().allMatch(source -> Outputs.of(source).complete());
    return fresh(known ? stem : stem + "_for_" + shortLabel(sources.get(0)));
  }

  public void replace(Node node, Sql sql) {
    replace(node, node.start(), node.end(), sql);
  }

  public void replace(Node node, String template, Object... parts) {
    replace(node, node.start(), node.end(), Sql.of(template, parts));
  }

  /** New lines are indented as the anchor's first line is. */
  public void replace(Node anchor, int start, int end, Sql sql) {
    touch(anchor);
    splices.add(new Splice(start, end, anchor.start(), sql));
  }

  /** Insertions at one offset come out in the order that they were made. */
  public void insert(Node anchor, int offset, String template, Object... parts) {
    replace(anchor, offset, offset, Sql.of(template, parts));
  }

  public void after(Node node, String template, Object... parts) {
    insert(node, node.end(), template, parts);
  }

  /** A comment goes too, if the two have their line to themselves. */
  public void remove(Node node) {
    touch(node);
    remove(node, node.start(), Gaps.endWithComment(node, script));
  }

  /** Removes a span with the blanks before it, unless those end a comment. */
  public void remove(Node anchor, int start, int end) {
    touch(anchor);
    replace(anchor, Gaps.blanksBefore(script.text(), start), end, Sql.NONE);
  }

  /** Takes a join out, with its right side. */
  public void remove(Join join) {
    remove(join.keyword(), join.keyword().start(), join.node().end());
  }

  /** Adds a term to a join's ON, which it spells out in the place of a USING. */
  public void addToCondition(Join join, Sql term) {
    Node on = join.on();
    if (on != null) {
      addTerm(on, term);
      return;
    }
    Stream<Sql> keys = join.equalities().stream().map(it -> Sql.equal(it.left(), it.right()));
    replace(
        join.keyword(),
        join.operand(Join.Side.RIGHT).end(),
        join.node().end(),
        Sql.on(Stream.concat(keys, Stream.of(term)).toList()));
  }

  /** Takes some elements out of a list with commas, such as a select list or a WITH. */
  public void removeFromList(Collection<Node> elements) {
    elements.forEach(this::touch);
    elements.stream()
        .map(Node::parent)
        .distinct()
        .forEach(list -> splices.addAll(Gaps.withComments(list.children(), elements, script)));
  }

  /** Adds to the end of a select list. */
  public void addItems(Scope scope, List<Sql> items) {
    Node last = scope.items().get(scope.items().size() - 1);
    items.forEach(item -> after(last, commaAfter(last) + "{}", item));
  }

  /** Puts several items in the place of one. */
  public void replaceItem(Node item, List<?> items) {
    Node select = item.parent().parent();
    if (item.parent().children().size() == 1 && item.line() == select.line()) {
      replace(select, Gaps.blanksBefore(script.text(), item.start()), item.end(), Sql.items(items));
    } else {
      replace(item, Sql.join(commaAfter(item), items));
    }
  }

  /** Leaves more columns out of a star. */
  public void exceptFromStar(Node star, List<String> columns) {
    Node names = star.child(Syntax.NAMES);
    Node replaced = star.child(Syntax.ITEMS);
    if (names != null) {
      insert(star, names.start() + 1, "{}, ", Sql.list(columns));
    } else if (replaced != null) {
      insert(star, replaced.start(), "EXCEPT ({}) ", Sql.list(columns));
    } else {
      after(star, " EXCEPT ({})", Sql.list(columns));
    }
  }

  private String commaAfter(Node item) {
    touch(item);
    boolean ownLine = item.line() > item.parent().parent().line();
    return !ownLine ? ", " : style().leadingCommas() ? "\n, " : ",\n";
  }

  /** Puts a join on a new line after a relation of a SELECT. */
  public void addJoin(Scope scope, Node after, Sql join) {
    touch(after);
    List<Join> joins = scope.joins();
    Node line =
        joins.isEmpty() || joins.get(0).type().equals("COMMA")
            ? scope.from()
            : joins.get(0).keyword();
    splices.add(Splice.at(after.end(), line.start(), Splice.Order.JOIN, Sql.of("\n{}", join)));
  }

  /** Puts a clause on a new line after a SELECT's FROM and WHERE. */
  public void addClause(Scope scope, String template, Object... parts) {
    touch(scope.lastOfInput());
    splices.add(
        Splice.at(
            scope.lastOfInput().end(),
            scope.from().start(),
            Splice.Order.LATER_CLAUSE,
            Sql.of("\n" + template, parts)));
  }

  /** Adds a term to a SELECT's WHERE, which it makes if there is none. */
  public void addFilter(Scope scope, Sql term) {
    addTerm(scope.lastOfInput(), term);
  }

  /** Adds a term to a WHERE, an ON or a HAVING. */
  public void addTerm(Node clause, Sql term) {
    touch(clause);
    terms.add(clause, term);
  }

  /** Puts terms in the place of one, each on a line of its own. */
  public void replaceTerm(Node term, List<Sql> parts) {
    touch(term);
    replace(
        term,
        Sql.join(
            TermChanges.andAfter(term, script, style()), parts.stream().map(Sql::term).toList()));
  }

  /** Takes terms out of their WHERE, ON, HAVING or QUALIFY. */
  public void removeTerms(Collection<Node> gone) {
    gone.forEach(this::touch);
    terms.remove(gone);
  }

  /**
   * Makes a query a CTE just before the step that holds a SELECT, and returns what reads it under
   * the alias. A statement that takes no WITH there gets a subquery.
   */
  public Sql addStep(Scope reader, String name, Sql query, @Nullable String alias) {
    touch(reader.node());
    if (!steps.add(reader, name, query)) {
      return Sql.of("{} AS {}", Sql.nested(query), requireNonNullElse(alias, name));
    }
    return alias == null ? Sql.part(name) : Sql.of("{} AS {}", name, alias);
  }

  /** Puts whole statements before one, which makes it a script. */
  public void addStatements(Node before, String template, Object... parts) {
    addsStatements = true;
    touch(before);
    splices.add(
        Splice.at(before.start(), before.start(), Splice.Order.STATEMENT, Sql.of(template, parts)));
  }

  public void addStatementsAfter(Node statement, String template) {
    touch(statement);
    splices.add(
        Splice.at(statement.end(), statement.start(), Splice.Order.LATER_CLAUSE, Sql.of(template)));
  }

  public boolean addsStatements() {
    return addsStatements;
  }

  /** A span of the text with this writer's changes in it. Its new steps go to {@code owner}. */
  public Sql copyFor(SqlWriter owner, Node anchor, int start, int end) {
    owner.steps.addAll(steps);
    List<Splice> inside = new ArrayList<>(splices);
    inside.addAll(terms.splices(script, style()));
    inside.removeIf(splice -> splice.start() < start || splice.end() > end);
    // A comment that is said once is enough.
    if (!owner.copied.add(anchor)) {
      inside.addAll(Gaps.comments(start, end, inside, script.scriptOf(anchor)));
    }
    return new Sql.Copy(anchor, start, end, inside);
  }

  /** Those on the lines just above a clause, which go if the clause does. */
  public List<Sql> commentsAbove(Node clause) {
    return comments(
        clause, Gaps.cutClause(clause, script.scriptOf(clause)).start(), clause.start());
  }

  /** The line comments in a span, for new SQL that takes its place. Each must end its line. */
  public List<Sql> comments(Node anchor, int start, int end) {
    return Lexer.stream(script.scriptOf(anchor).text().substring(start, end), dialect())
        .filter(token -> token.kind() == Token.Kind.COMMENT && token.text().startsWith("--"))
        .<Sql>map(
            token ->
                new Sql.Copy(
                    anchor,
                    start + token.start(),
                    start + token.start() + token.text().stripTrailing().length(),
                    List.of()))
        .toList();
  }

  /** The nodes at which it changes something. */
  public List<Node> anchors() {
    return anchors;
  }

  public Edits edits() {
    Edits edits = new Edits(script.text());
    for (Splice splice : resolved()) {
      edits.replace(splice.start(), splice.end(), Renderer.render(splice, script, style()));
    }
    return edits;
  }

  /** SQL that stands apart from the statement, such as a check of a condition. */
  public String text(Sql sql) {
    return Renderer.render(new Splice(0, 0, 0, sql), script, style()).text();
  }

  private List<Splice> resolved() {
    return Gaps.keepingLines(
        Stream.of(splices, terms.splices(script, style()), steps.splices(style()))
            .flatMap(List::stream)
            .sorted(Splice.IN_ORDER)
            .toList(),
        script);
  }

  private Style style() {
    Node first =
        anchors.isEmpty()
            ? script.statements().get(script.statements().size() - 1)
            : anchors.get(0);
    return script
        .memory(Styles.class, Styles::new)
        .byAnchor
        .computeIfAbsent(first, node -> Style.around(node, script));
  }

  private void touch(Node node) {
    script = anchors.isEmpty() ? script.scriptOf(node) : script;
    anchors.add(node);
  }

  private static final class Styles {
    private final Map<Node, Style> byAnchor = new HashMap<>();
  }
}
