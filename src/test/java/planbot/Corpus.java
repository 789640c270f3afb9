package planbot;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Real plans, kept beside the checkout. A test that needs them is skipped where they are absent.
 */
public final class Corpus {
  private static final Path ROOT = Path.of("..", "shared", "corpus");

  private Corpus() {}

  /** A corpus file with the verdicts that count as right, its label first. */
  public record Labelled(Path file, List<String> verdicts) {}

  public static boolean isPresent() {
    return Files.isDirectory(ROOT);
  }

  public static Path folder(String engine) {
    assumeTrue(isPresent(), "../shared/corpus is absent");
    return ROOT.resolve(engine);
  }

  public static List<Labelled> labelled(String engine) throws IOException {
    Path folder = folder(engine);
    return Files.readAllLines(folder.resolve("labels.tsv")).stream()
        .skip(1)
        .map(line -> line.split("\t", -1))
        .map(
            row ->
                new Labelled(folder.resolve(row[0]), List.of((row[1] + "," + row[2]).split(","))))
        .toList();
  }
}
