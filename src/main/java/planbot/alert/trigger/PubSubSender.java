package planbot.alert.trigger;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.api.client.json.webtoken.JsonWebToken;
import com.google.auth.oauth2.TokenVerifier;
import java.io.IOException;
import java.time.Clock;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import planbot.alert.Endpoints;

/**
 * An authenticated Pub/Sub push subscription. Pub/Sub redelivers after any status but a success.
 */
final class PubSubSender implements Endpoint.Sender {
  private static final Logger LOG = LoggerFactory.getLogger(PubSubSender.class);
  private static final List<String> ISSUERS =
      List.of("https://accounts.google.com", "accounts.google.com");

  private final Endpoints.PubSub settings;
  private final Payloads payloads;
  private final TokenVerifier verifier;

  PubSubSender(Endpoints.PubSub settings, Payloads payloads, Clock clock) {
    this.settings = settings;
    this.payloads = payloads;
    verifier =
        TokenVerifier.newBuilder()
            .setAudience(settings.audience())
            .setCertificatesLocation(settings.keys().toString())
            .setClock(clock::millis)
            .build();
  }

  @Override
  public String name() {
    return "pubsub";
  }

  @Override
  public Receipt receive(Endpoint.Delivery delivery) throws IOException {
    Receipt refusal =
        Receipt.refused(
            401, "The push needs a Google token for notify.pubsub's audience and service account.");
    try {
      if (!isOurs(verifier.verify(delivery.credentials("Bearer")).getPayload())) {
        return refusal;
      }
    } catch (TokenVerifier.VerificationException
        | IllegalArgumentException
        | NullPointerException e) {
      if (e.getCause() instanceof ExecutionException) {
        LOG.warn("Cannot fetch Google's keys from {}", settings.keys());
        return Receipt.refused(503, "planbot cannot fetch Google's keys just now.");
      }
      return refusal;
    }
    return payloads.take(name(), unwrap(delivery.body()), delivery.options());
  }

  /** Anyone can have Google sign a token for any audience, so the account is what identifies us. */
  private boolean isOurs(JsonWebToken.Payload claims) {
    return ISSUERS.stream().anyMatch(issuer -> issuer.equals(claims.getIssuer()))
        && claims.getExpirationTimeSeconds() != null
        && Boolean.TRUE.equals(claims.get("email_verified"))
        && claims.get("email") instanceof String email
        && settings.serviceAccounts().stream().anyMatch(email::equalsIgnoreCase);
  }

  /** A subscription with payload unwrapping sends the data as the body. */
  private static String unwrap(String body) {
    JsonNode message = Payloads.json(body).path("message");
    if (!message.isObject()) {
      return body;
    }
    try {
      String data = new String(Base64.getDecoder().decode(message.path("data").asText()), UTF_8);
      return data.isEmpty() ? message.path("attributes").toString() : data;
    } catch (IllegalArgumentException e) {
      return "";
    }
  }
}
