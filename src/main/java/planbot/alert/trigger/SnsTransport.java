package planbot.alert.trigger;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.http.AbortableInputStream;
import software.amazon.awssdk.http.ExecutableHttpRequest;
import software.amazon.awssdk.http.HttpExecuteRequest;
import software.amazon.awssdk.http.HttpExecuteResponse;
import software.amazon.awssdk.http.SdkHttpClient;
import software.amazon.awssdk.http.SdkHttpResponse;

/** Fetches from SNS without following redirects, and tells an outage from a bad message. */
final class SnsTransport implements SdkHttpClient {
  /** SNS gives up on a delivery after 15 s. */
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  /** The verifier checks the host alone, and the same host serves SNS's whole API. */
  private static final Pattern CERTIFICATE =
      Pattern.compile("https://[^/:@]+/SimpleNotificationService-\\w+\\.pem");

  private final HttpClient http =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).connectTimeout(TIMEOUT).build();
  private final @Nullable URI endpoint;

  /** The same call may work later. */
  static final class Unreachable extends IOException {
    private static final long serialVersionUID = 1;
  }

  SnsTransport(@Nullable URI endpoint) {
    this.endpoint = endpoint;
  }

  /** The caller has checked that the address is SNS's. */
  HttpResponse<byte[]> get(URI address) throws Unreachable {
    URI target =
        endpoint == null
            ? address
            : URI.create(
                endpoint.getScheme()
                    + "://"
                    + endpoint.getRawAuthority()
                    + address.getRawPath()
                    + (address.getRawQuery() == null ? "" : "?" + address.getRawQuery()));
    try {
      HttpResponse<byte[]> response =
          http.send(
              HttpRequest.newBuilder(target).timeout(TIMEOUT).build(),
              HttpResponse.BodyHandlers.ofByteArray());
      if (response.statusCode() < 500 && response.statusCode() != 429) {
        return response;
      }
    } catch (IOException e) {
      throw new Unreachable();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    throw new Unreachable();
  }

  @Override
  public ExecutableHttpRequest prepareRequest(HttpExecuteRequest request) {
    URI address = request.httpRequest().getUri();
    if (!CERTIFICATE.matcher(address.toString()).matches()) {
      throw new IllegalArgumentException("Not the address of a signing certificate");
    }
    return new ExecutableHttpRequest() {
      @Override
      public HttpExecuteResponse call() throws IOException {
        HttpResponse<byte[]> response = get(address);
        return HttpExecuteResponse.builder()
            .response(SdkHttpResponse.builder().statusCode(response.statusCode()).build())
            .responseBody(AbortableInputStream.create(new ByteArrayInputStream(response.body())))
            .build();
      }

      @Override
      public void abort() {}
    };
  }

  @Override
  public void close() {}
}
