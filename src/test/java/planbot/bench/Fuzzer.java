package planbot.bench;

import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.provider.MethodSource;
import planbot.ParserFuzzTest;

/**
 * Runs Jazzer on each target of {@link ParserFuzzTest} from its seeds. Arguments: seconds a target,
 * then targets.
 */
public final class Fuzzer {
  private Fuzzer() {}

  private static Method current;

  public static void fuzzerInitialize() throws NoSuchMethodException {
    current = ParserFuzzTest.class.getMethod(System.getProperty("planbot.fuzz"), byte[].class);
  }

  public static void fuzzerTestOneInput(byte[] input) throws Throwable {
    try {
      current.invoke(new ParserFuzzTest(), (Object) input);
    } catch (java.lang.reflect.InvocationTargetException e) {
      throw e.getCause();
    }
  }

  public static void main(String[] args) throws Exception {
    List<String> chosen = Stream.of(args).skip(1).toList();
    for (Method target : ParserFuzzTest.class.getDeclaredMethods()) {
      MethodSource source = target.getAnnotation(MethodSource.class);
      if (source == null || !(chosen.isEmpty() || chosen.contains(target.getName()))) {
        continue;
      }
      Path corpus = Files.createDirectories(Path.of("target", "fuzz", target.getName()));
      Method seeds = ParserFuzzTest.class.getDeclaredMethod(source.value()[0]);
      seeds.setAccessible(true);
      for (Object seed : ((Stream<?>) seeds.invoke(null)).toList()) {
        Files.write(corpus.resolve("seed" + Arrays.hashCode((byte[]) seed)), (byte[]) seed);
      }
      System.out.println("Fuzzing " + target.getName());
      new ProcessBuilder(
              Path.of(System.getProperty("java.home"), "bin", "java").toString(),
              "-Xmx256m",
              "-Dplanbot.fuzz=" + target.getName(),
              "-cp",
              System.getProperty("java.class.path"),
              "com.code_intelligence.jazzer.Jazzer",
              "--target_class=" + Fuzzer.class.getName(),
              "--instrumentation_includes=planbot.**",
              "--keep_going=5",
              "--reproducer_path=target/fuzz",
              "-artifact_prefix=target/fuzz/",
              "-max_total_time=" + (args.length == 0 ? "60" : args[0]),
              "-timeout=10",
              "-verbosity=0",
              "-print_final_stats=1",
              corpus.toString())
          .inheritIO()
          .start()
          .waitFor();
    }
  }
}
