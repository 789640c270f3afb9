package planbot.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class UnitsTest {
  @ParameterizedTest
  @CsvSource({
    "850,850ms",
    "4200,4.2s",
    "21400,21s",
    "59700,1m",
    "370000,6m 10s",
    "3599800,1h",
    "7500000,2h 5m"
  })
  void durations(long ms, String expected) {
    assertThat(Units.duration(ms)).isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource({"239,239", "8798,8.8K", "999700,1M", "2.1e9,2.1B"})
  void counts(double count, String expected) {
    assertThat(Units.count(count)).isEqualTo(expected);
  }
}
