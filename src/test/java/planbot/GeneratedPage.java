package planbot;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A page under docs/ that is written from the code. */
public final class GeneratedPage {
  private GeneratedPage() {}

  /** With {@code -Dplanbot.docs=write}, saves it first. */
  public static void assertCurrent(String name, CharSequence content) throws IOException {
    Path page = Path.of("docs", name);
    if ("write".equals(System.getProperty("planbot.docs"))) {
      Files.writeString(page, content);
    }
    assertThat(page)
        .as("run with -Dplanbot.docs=write")
        .content(UTF_8)
        .isEqualToNormalizingNewlines(content);
  }
}
