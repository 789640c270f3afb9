package planbot.slack;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.java_websocket.WebSocket;
import org.java_websocket.handshake.ClientHandshake;
import org.java_websocket.server.WebSocketServer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import planbot.app.TestBot;
import planbot.warehouse.bigquery.TestJob;

class SocketModeTest {
  private static final class Gateway extends WebSocketServer {
    final CompletableFuture<Void> listening = new CompletableFuture<>();
    final CompletableFuture<WebSocket> connected = new CompletableFuture<>();
    final BlockingQueue<String> acknowledgements = new LinkedBlockingQueue<>();

    Gateway() {
      super(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
    }

    void deliver(String id, String type, Object payload) throws Exception {
      connected
          .get(30, TimeUnit.SECONDS)
          .send(
              new ObjectMapper()
                  .writeValueAsString(
                      Map.of(
                          "envelope_id",
                          id,
                          "type",
                          type,
                          "accepts_response_payload",
                          true,
                          "payload",
                          payload)));
      assertThat(acknowledgements.poll(30, TimeUnit.SECONDS)).contains(id);
    }

    @Override
    public void onStart() {
      listening.complete(null);
    }

    @Override
    public void onOpen(WebSocket socket, ClientHandshake handshake) {
      socket.send("{\"type\":\"hello\"}");
      connected.complete(socket);
    }

    @Override
    public void onMessage(WebSocket socket, String message) {
      acknowledgements.add(message);
    }

    @Override
    public void onClose(WebSocket socket, int code, String reason, boolean remote) {}

    @Override
    public void onError(WebSocket socket, Exception e) {
      listening.completeExceptionally(e);
    }
  }

  @Test
  void answersOverTheSocketAndLeavesHttpDeliveryOff(@TempDir Path folder) throws Exception {
    Gateway gateway = new Gateway();
    gateway.start();
    gateway.listening.get(30, TimeUnit.SECONDS);
    try (TestBot bot = new TestBot(folder, TestBot.OPEN_TO_ALL)) {
      bot.slack.socketUrl("ws://127.0.0.1:" + gateway.getPort() + "/");
      bot.environment.put("SLACK_APP_TOKEN", "xapp-1-test");
      bot.environment.remove("SLACK_SIGNING_SECRET");
      SlackUser person = bot.start().someone();
      String job = bot.bigQuery.add(TestJob.skewed("job_socket"));

      gateway.deliver("first", "slash_commands", person.command("C0SOCKET", job));
      Sent top = bot.slack.await("C0SOCKET", Sent::isTop);
      gateway.deliver(
          "second",
          "interactive",
          Map.of(
              "type",
              "block_actions",
              "trigger_id",
              "t2",
              "user",
              Map.of("id", person.id()),
              "team",
              Map.of("id", Workspace.TEAM),
              "channel",
              Map.of("id", "C0SOCKET"),
              "actions",
              List.of(
                  Map.of(
                      "action_id", "command-0", "value", top.button("Full SQL").orElseThrow()))));

      assertThat(top.text()).contains("Hot join key", "S03");
      assertThat(bot.slack.await("C0SOCKET", "Salt the join").threadTs()).isEqualTo(top.ts());
      bot.slack.await("Vt2", "partner-4417");
      // With no secret, Bolt would check signatures against a known placeholder.
      HttpResponse<String> overHttp =
          person.send(person.commandForm("C0SOCKET", job), bot.clock.instant(), "---");
      assertThat(overHttp.statusCode()).isIn(404, 405);
    } finally {
      gateway.stop();
    }
  }
}
