package planbot.alert;

import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import planbot.config.Section;

/**
 * The credentials of the HTTP triggers. A trigger without any is off.
 *
 * @param queueLimit how much background work may wait before senders are told to retry
 */
public record Endpoints(
    @Nullable String token, @Nullable PubSub pubSub, @Nullable Sns sns, int queueLimit) {
  /** A few minutes of work, at the pace that BigQuery hands out jobs. */
  private static final int USUAL_QUEUE_LIMIT = 50_000;

  static final Endpoints OFF = new Endpoints(null, null, null, USUAL_QUEUE_LIMIT);

  private static final String GOOGLE_KEYS = "https://www.googleapis.com/oauth2/v3/certs";
  private static final Pattern TOPIC =
      Pattern.compile("arn:aws[a-z-]*:sns:[a-z0-9-]+:\\d{12}:[\\w-]{1,256}");

  /**
   * Who may push.
   *
   * @param keys where the public keys behind the tokens are published
   */
  public record PubSub(String audience, List<String> serviceAccounts, URI keys) {}

  /**
   * Which topics may deliver.
   *
   * @param endpoint where to send the calls to SNS, once their addresses have passed as AWS's own
   */
  public record Sns(List<String> topics, @Nullable URI endpoint) {}

  static Endpoints read(Section notify) {
    notify.only("token", "pubsub", "sns", "queue-limit");
    return new Endpoints(
        notify.text("token").map(String::strip).filter(token -> !token.isEmpty()).orElse(null),
        notify.section("pubsub").map(Endpoints::pubSub).orElse(null),
        notify.section("sns").map(Endpoints::sns).orElse(null),
        notify
            .parsed(
                "queue-limit",
                text ->
                    Optional.of(text)
                        .filter(digits -> digits.matches("[1-9]\\d{0,8}"))
                        .map(Integer::valueOf),
                "a number such as 50000")
            .orElse(USUAL_QUEUE_LIMIT));
  }

  /** A record's own would print the token. */
  @Override
  public String toString() {
    return "Endpoints";
  }

  private static PubSub pubSub(Section section) {
    section.only("audience", "service-account", "keys");
    List<String> accounts = section.list("service-account");
    if (accounts.isEmpty() || !accounts.stream().allMatch(account -> account.contains("@"))) {
      throw section.error(
          "service-account",
          "should be the email of the account that the push subscription signs as. Without it, any Google account could push.");
    }
    return new PubSub(
        section.required("audience", "https://planbot.example.com/notify/pubsub"),
        accounts,
        address(section, "keys").orElse(URI.create(GOOGLE_KEYS)));
  }

  private static Sns sns(Section section) {
    section.only("topics", "endpoint");
    List<String> topics = section.list("topics");
    if (topics.isEmpty() || !topics.stream().allMatch(TOPIC.asMatchPredicate())) {
      throw section.error(
          "topics",
          "should list topic ARNs, such as [arn:aws:sns:us-east-1:123456789012:redshift-rules].");
    }
    return new Sns(topics, address(section, "endpoint").orElse(null));
  }

  /** Keys fetched in the clear could be swapped on the way. */
  private static Optional<URI> address(Section section, String key) {
    return section.parsed(
        key,
        text ->
            Optional.of(text)
                .filter(
                    url ->
                        url.matches(
                            "(https://[A-Za-z0-9.-]+|http://(127\\.0\\.0\\.1|localhost))(:\\d{1,5})?(/[\\w./-]*)?"))
                .map(URI::create),
        "an https address, or an http one on 127.0.0.1");
  }
}
