package planbot.bench;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import planbot.Corpus;

/** A whole run of the command line, against a JVM that starts and does nothing. */
public final class ColdStartBenchmark {
  private static final int RUNS = 15;

  private ColdStartBenchmark() {}

  public static void main(String[] args) throws IOException {
    Path scratch = Samples.scratch();
    Files.writeString(
        scratch.resolve("Empty.java"), "class Empty { public static void main(String[] args) {} }");
    javax.tools.ToolProvider.getSystemJavaCompiler()
        .run(null, null, null, scratch.resolve("Empty.java").toString());
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String job =
        Corpus.isPresent()
            ? "../shared/corpus/bigquery/skewed-join-script-child.json"
            : Files.write(scratch.resolve("job.json"), LargeJobs.withStages(140).saved())
                .toString();
    String large =
        Files.write(scratch.resolve("large.json"), LargeJobs.withStages(5_000).saved()).toString();
    Map<String, List<String>> commands = new LinkedHashMap<>();
    commands.put("empty JVM", List.of(java, "-cp", scratch.toString(), "Empty"));
    commands.put("./planbot, 166 KB job (target 10x)", List.of("./planbot", "diagnose", job));
    commands.put(
        "java -jar, 166 KB job", List.of(java, "-jar", "target/planbot.jar", "diagnose", job));
    commands.put("./planbot, 5,000 stages", List.of("./planbot", "diagnose", large));
    commands.put(
        "./planbot, Redshift plan",
        List.of(
            "./planbot",
            "diagnose",
            "examples/redshift-range-join.txt",
            "--sql",
            "examples/redshift-range-join.sql"));
    Map<String, Samples> times = new LinkedHashMap<>();
    for (int i = 0; i < RUNS; i++) {
      commands.forEach(
          (name, command) ->
              times.computeIfAbsent(name, key -> new Samples()).time(() -> run(command)));
    }
    times.forEach(
        (name, samples) ->
            System.out.printf(
                "%-36s %5.0f ms, %.1fx%n",
                name, samples.median(), samples.median() / times.get("empty JVM").median()));
  }

  private static void run(List<String> command) {
    try {
      if (new ProcessBuilder(command)
              .redirectOutput(ProcessBuilder.Redirect.DISCARD)
              .redirectError(ProcessBuilder.Redirect.INHERIT)
              .start()
              .onExit()
              .join()
              .exitValue()
          != 0) {
        throw new IllegalStateException(command + " failed");
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
