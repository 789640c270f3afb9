package planbot.alert.trigger;

import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import planbot.alert.Endpoints;
import software.amazon.awssdk.messagemanager.sns.SnsMessageManager;
import software.amazon.awssdk.messagemanager.sns.model.SnsMessage;
import software.amazon.awssdk.messagemanager.sns.model.SnsNotification;
import software.amazon.awssdk.messagemanager.sns.model.SnsSubscriptionConfirmation;
import software.amazon.awssdk.regions.Region;

/** An HTTPS subscription to a listed SNS topic. SNS redelivers only after a 5xx or a 429. */
final class SnsSender implements Endpoint.Sender {
  private static final Logger LOG = LoggerFactory.getLogger(SnsSender.class);

  private final Map<String, SnsMessageManager> verifiers = new HashMap<>();
  private final SnsTransport transport;
  private final Payloads payloads;

  SnsSender(Endpoints.Sns settings, Payloads payloads) {
    this.payloads = payloads;
    transport = new SnsTransport(settings.endpoint());
    // Each takes certificates over HTTPS from SNS's host in the topic's region, and nowhere else.
    settings
        .topics()
        .forEach(
            topic ->
                verifiers.put(
                    topic,
                    SnsMessageManager.builder()
                        .region(Region.of(topic.split(":", -1)[3]))
                        .httpClient(transport)
                        .build()));
  }

  @Override
  public String name() {
    return "sns";
  }

  @Override
  public Receipt receive(Endpoint.Delivery delivery) throws IOException {
    String body = delivery.body();
    // Any AWS account can have SNS sign a message, so the topic is what identifies the sender.
    String topic = Payloads.json(body).path("TopicArn").asText();
    SnsMessageManager verifier = verifiers.get(topic);
    Receipt refusal =
        Receipt.refused(
            401,
            "The message must be signed by SNS, and from a topic in notify.sns.topics. Raw message delivery must be off.");
    if (verifier == null) {
      return refusal;
    }
    SnsMessage message;
    try {
      message = verifier.parseMessage(body);
    } catch (RuntimeException e) {
      return e.getCause() instanceof SnsTransport.Unreachable ? unreachable() : refusal;
    }
    if (!topic.equals(message.topicArn())) {
      return refusal;
    }
    if (message instanceof SnsSubscriptionConfirmation subscription) {
      return confirm(subscription);
    }
    if (message instanceof SnsNotification) {
      return payloads.take(name(), message.message(), delivery.options());
    }
    LOG.warn("planbot has been unsubscribed from {}", topic);
    return Receipt.nothing("Noted.");
  }

  private Receipt confirm(SnsSubscriptionConfirmation subscription) {
    URI address = subscription.subscribeUrl();
    // The verifier has tied the certificate's host to the topic's region.
    if (!"https".equals(address.getScheme())
        || !subscription.signingCertUrl().getHost().equals(address.getRawAuthority())) {
      return Receipt.refused(400, "The SubscribeURL is not SNS's own.");
    }
    try {
      if (transport.get(address).statusCode() != 200) {
        LOG.warn("SNS refused to confirm the subscription to {}", subscription.topicArn());
        return Receipt.refused(400, "SNS refused the confirmation. Request another.");
      }
    } catch (SnsTransport.Unreachable e) {
      return unreachable();
    }
    LOG.info("Subscribed to {}", subscription.topicArn());
    return Receipt.nothing("Subscribed.");
  }

  private static Receipt unreachable() {
    LOG.warn("Cannot reach SNS to check a message");
    return Receipt.refused(503, "planbot cannot reach SNS just now.");
  }
}
