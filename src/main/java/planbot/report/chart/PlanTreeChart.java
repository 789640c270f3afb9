package planbot.report.chart;

import static java.util.Objects.requireNonNullElse;

import java.awt.Color;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import planbot.diagnosis.Diagnosis;
import planbot.diagnosis.Finding;
import planbot.diagnosis.Units;
import planbot.plan.redshift.Operator;
import planbot.plan.redshift.Plan;
import planbot.plan.redshift.PlanNode;
import planbot.plan.redshift.RedshiftRun;
import planbot.plan.redshift.Segment;
import planbot.plan.redshift.Step;
import planbot.report.chart.Canvas.Pen;

/**
 * A Redshift plan as an indented tree, with data movement and the culprit marked. It shows
 * operators, table names and figures, never a condition, since those hold literals.
 */
public final class PlanTreeChart {
  private static final int HEADER = 116;
  private static final int FOOTER = 96;
  private static final int LINE = 46;
  private static final int NOTE = 30;
  private static final int LEFT = Canvas.MARGIN + 14;
  private static final int RIGHT = Canvas.WIDTH - Canvas.MARGIN;
  private static final int FIGURES = 130;
  private static final int WIDEST_TREE = 260;
  private static final Pen SMALL = new Pen(22, false, Canvas.MUTED);

  private final Plan plan;
  private final Map<Integer, Long> measuredRows = new HashMap<>();
  private final Map<String, Finding> findings = new LinkedHashMap<>();
  private final List<PlanOutline.Row> outline;

  private PlanTreeChart(RedshiftRun run, Diagnosis diagnosis) {
    plan = run.plan();
    List<Segment> segments =
        run.execution() == null ? List.of() : run.execution().segments().rows();
    for (Segment segment : segments) {
      for (Step step : segment.steps()) {
        if (step.node() != null && step.rowsOut() != null && step.kind().carriesOut(step.node())) {
          measuredRows.put(step.node().id(), step.rowsOut());
        }
      }
    }
    diagnosis.findings().forEach(finding -> findings.putIfAbsent(finding.where(), finding));
    List<PlanNode> blamed =
        findings.keySet().stream()
            .flatMap(where -> plan.nodes().stream().filter(node -> node.label().equals(where)))
            .toList();
    outline = PlanOutline.of(plan, blamed, node -> requireNonNullElse(rows(node), 0L));
  }

  /** For a run with no plan the picture has only the verdict, and is not worth sending. */
  public static byte[] png(RedshiftRun run, Diagnosis diagnosis) {
    return new PlanTreeChart(run, diagnosis).draw(diagnosis.verdict().title());
  }

  private byte[] draw(String title) {
    int[] tops = new int[outline.size() + 1];
    tops[0] = HEADER;
    for (int i = 0; i < outline.size(); i++) {
      tops[i + 1] = tops[i] + LINE + NOTE * notes(outline.get(i)).size();
    }
    Canvas canvas = new Canvas(tops[outline.size()] + FOOTER);
    canvas.text(title, Canvas.MARGIN, 52, RIGHT - Canvas.MARGIN, new Pen(32, true, Canvas.INK));
    String guide = outline.isEmpty() ? "There is no plan to draw." : "Rows flow from the bottom up";
    canvas.text(guide, Canvas.MARGIN, 94, RIGHT, SMALL);
    canvas.textEndingAt(
        measuredRows.isEmpty() ? "estimated rows" : "rows (~ estimated)", RIGHT, 94, SMALL);

    int deepest = outline.stream().mapToInt(PlanOutline.Row::depth).max().orElse(0);
    double indent = Math.min(34, (double) WIDEST_TREE / Math.max(1, deepest));
    for (int i = 0; i < outline.size(); i++) {
      if (findings.containsKey(outline.get(i).node().label())) {
        canvas.box(10, tops[i] + 1, Canvas.WIDTH - 20, tops[i + 1] - tops[i] - 2, Canvas.PALE_RED);
      }
    }
    for (int i = 0; i < outline.size(); i++) {
      PlanOutline.Row row = outline.get(i);
      double x = LEFT + row.depth() * indent;
      if (row.parent() >= 0) {
        double y = tops[i] + LINE / 2.0;
        canvas.line(x - indent, tops[row.parent()] + LINE / 2.0, x - indent, y, 2, Canvas.GREY);
        canvas.line(x - indent, y, x, y, 2, Canvas.GREY);
      }
    }
    for (int i = 0; i < outline.size(); i++) {
      drawRow(canvas, outline.get(i), LEFT + outline.get(i).depth() * indent, tops[i]);
    }
    drawFooter(canvas, tops[outline.size()]);
    return canvas.png();
  }

  private void drawRow(Canvas canvas, PlanOutline.Row row, double x, int top) {
    PlanNode node = row.node();
    Operator op = node.op();
    boolean blamed = findings.containsKey(node.label());
    Color mark = blamed ? Canvas.RED : op.movement().movesRows() ? Canvas.AMBER : Canvas.GREY;
    canvas.box(x - 8, top + LINE / 2.0 - 8, 16, 16, mark);
    double baseline = top + 32;
    double end = RIGHT - FIGURES;
    double at = canvas.text(Integer.toString(node.id()), x + 18, baseline, FIGURES, SMALL) + 10;
    String name = op.table() == null || op.external() ? op.name() : "Scan";
    at = canvas.text(name, at, baseline, end - at, new Pen(26, blamed, Canvas.INK)) + 10;
    if (op.table() != null) {
      canvas.text(op.table(), at, baseline, end - at, new Pen(26, true, Canvas.BLUE));
    }
    Long rows = rows(node);
    if (rows != null) {
      boolean guess = !measuredRows.isEmpty() && !measuredRows.containsKey(node.id());
      String figure = rows >= 1e15 ? ">999T" : (guess ? "~" : "") + Units.count(rows.doubleValue());
      canvas.textEndingAt(figure, RIGHT, baseline, new Pen(26, blamed, Canvas.INK));
    }
    for (Note note : notes(row)) {
      baseline += NOTE;
      canvas.text(note.text(), x + 18, baseline, RIGHT - x - 18, note.pen());
    }
  }

  private record Note(String text, Pen pen) {}

  private List<Note> notes(PlanOutline.Row row) {
    List<Note> notes = new ArrayList<>();
    Finding finding = findings.get(row.node().label());
    if (finding != null) {
      Long lost = finding.lostMs();
      String cost = lost == null ? "" : ": " + Units.duration(lost);
      notes.add(new Note(finding.title() + cost, new Pen(24, true, Canvas.RED)));
    }
    String movement = movement(row.node());
    if (!movement.isEmpty()) {
      notes.add(new Note(movement, new Pen(22, false, Canvas.INK)));
    }
    return notes;
  }

  private String movement(PlanNode join) {
    return switch (join.op().movement()) {
      case DS_BCAST_INNER -> "broadcasts " + side(plan.inner(join));
      case DS_DIST_INNER -> "redistributes " + side(plan.inner(join));
      case DS_DIST_OUTER -> "redistributes " + side(plan.outer(join));
      case DS_DIST_BOTH -> "redistributes both sides";
      case DS_DIST_ALL_INNER -> "sends to one slice " + side(plan.inner(join));
      default -> "";
    };
  }

  /** The side's table where it has only one, and otherwise its node. */
  private String side(@Nullable PlanNode input) {
    if (input == null) {
      return "one side";
    }
    List<String> tables =
        plan.subtree(input).stream()
            .map(node -> node.op().table())
            .filter(Objects::nonNull)
            .limit(2)
            .toList();
    Long rows = rows(input);
    return (rows == null ? "" : Units.count(rows.doubleValue()) + " rows of ")
        + (tables.size() == 1 ? tables.get(0) : input.label());
  }

  private void drawFooter(Canvas canvas, int top) {
    canvas.line(Canvas.MARGIN, top + 14, RIGHT, top + 14, 2, Canvas.GRID);
    double x = canvas.legend("problem", Canvas.RED, Canvas.MARGIN, top + 60);
    canvas.legend("moves rows", Canvas.AMBER, x, top + 60);
    if (outline.size() < plan.nodes().size()) {
      canvas.textEndingAt(
          outline.size() + " of " + plan.nodes().size() + " steps shown", RIGHT, top + 60, SMALL);
    }
  }

  private @Nullable Long rows(PlanNode node) {
    return measuredRows.containsKey(node.id()) ? measuredRows.get(node.id()) : node.op().rows();
  }
}
