package planbot.alert;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.Certificate;
import java.security.interfaces.RSAPublicKey;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import planbot.StandIn;

/**
 * Stands in for Google's key set and for SNS, with a key made for this run and one that is not
 * theirs.
 */
final class Signer extends StandIn {
  static final String TOPIC = "arn:aws:sns:eu-west-1:123456789012:redshift-rules";
  static final String SNS = "https://sns.eu-west-1.amazonaws.com";
  static final String CERTIFICATE_URL = SNS + "/SimpleNotificationService-0123abcd.pem";
  static final PrivateKey KEY;
  static final PrivateKey OTHER_KEY;

  private static final Certificate CERTIFICATE;
  private static final Base64.Encoder URL_SAFE = Base64.getUrlEncoder().withoutPadding();

  final List<String> confirmed = new CopyOnWriteArrayList<>();

  static {
    try {
      // The JDK has no public API that makes a certificate.
      Path store = Files.createTempDirectory("signer").resolve("keys.p12");
      new ProcessBuilder(
              Path.of(System.getProperty("java.home"), "bin", "keytool").toString(),
              "-genkeypair",
              "-keyalg",
              "RSA",
              "-keysize",
              "2048",
              "-alias",
              "key",
              "-dname",
              "CN=sns.amazonaws.com",
              "-startdate",
              "-1d",
              "-storepass",
              "testing",
              "-keystore",
              store.toString())
          .start()
          .onExit()
          .join();
      KeyStore keys = KeyStore.getInstance(store.toFile(), "testing".toCharArray());
      Files.delete(store);
      Files.delete(store.getParent());
      KEY = (PrivateKey) keys.getKey("key", "testing".toCharArray());
      CERTIFICATE = keys.getCertificate("key");
      KeyPairGenerator generator = KeyPairGenerator.getInstance("RSA");
      generator.initialize(2048);
      OTHER_KEY = generator.generateKeyPair().getPrivate();
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  static String token(Map<String, Object> claims, PrivateKey key) {
    String signed =
        Stream.of(Map.of("alg", "RS256", "kid", "k1", "typ", "JWT"), claims)
            .map(part -> URL_SAFE.encodeToString(JSON.valueToTree(part).toString().getBytes(UTF_8)))
            .collect(Collectors.joining("."));
    return signed + "." + URL_SAFE.encodeToString(sign("SHA256withRSA", key, signed));
  }

  /** A notification, with any of its signed fields replaced, signed as SNS documents it. */
  static ObjectNode sns(int version, PrivateKey key, String message, Map<String, String> changes) {
    Map<String, String> fields =
        new TreeMap<>(
            Map.of(
                "Type",
                "Notification",
                "MessageId",
                UUID.randomUUID().toString(),
                "TopicArn",
                TOPIC,
                "Timestamp",
                "2027-01-02T06:00:00.000Z",
                "Message",
                message));
    fields.putAll(changes);
    String signed =
        fields.entrySet().stream()
            .map(field -> field.getKey() + "\n" + field.getValue() + "\n")
            .collect(Collectors.joining());
    return JSON.<ObjectNode>valueToTree(fields)
        .put("SignatureVersion", "" + version)
        .put("SigningCertURL", CERTIFICATE_URL)
        .put("Signature", sign(version == 1 ? "SHA1withRSA" : "SHA256withRSA", key, signed));
  }

  private static byte[] sign(String algorithm, PrivateKey key, String text) {
    try {
      Signature signature = Signature.getInstance(algorithm);
      signature.initSign(key);
      signature.update(text.getBytes(UTF_8));
      return signature.sign();
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  protected StandIn.Answer answer(Call call) throws IOException {
    if (call.path().equals("/keys")) {
      RSAPublicKey key = (RSAPublicKey) CERTIFICATE.getPublicKey();
      return ok(
          JSON.writeValueAsString(
              Map.of(
                  "keys",
                  List.of(
                      Map.of(
                          "kid",
                          "k1",
                          "kty",
                          "RSA",
                          "alg",
                          "RS256",
                          "n",
                          URL_SAFE.encodeToString(key.getModulus().toByteArray()),
                          "e",
                          URL_SAFE.encodeToString(key.getPublicExponent().toByteArray()))))));
    }
    if ("ConfirmSubscription".equals(call.fields().get("Action"))) {
      confirmed.add(call.fields().get("Token"));
      return ok("<ConfirmSubscriptionResponse/>");
    }
    try {
      return ok(
          "-----BEGIN CERTIFICATE-----\n"
              + Base64.getMimeEncoder(64, new byte[] {'\n'})
                  .encodeToString(CERTIFICATE.getEncoded())
              + "\n-----END CERTIFICATE-----\n");
    } catch (GeneralSecurityException e) {
      throw new IOException(e);
    }
  }

  @Override
  protected StandIn.Answer tooManyRequests() {
    return new StandIn.Answer(429, "slow down");
  }

  private static StandIn.Answer ok(String body) {
    return new StandIn.Answer(200, body);
  }
}
