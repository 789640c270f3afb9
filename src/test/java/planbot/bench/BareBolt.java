package planbot.bench;

import com.slack.api.Slack;
import com.slack.api.SlackConfig;
import com.slack.api.bolt.App;
import com.slack.api.bolt.AppConfig;
import com.slack.api.bolt.jakarta_servlet.SlackAppServlet;
import java.io.IOException;
import java.sql.DriverManager;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import org.eclipse.jetty.ee10.servlet.ServletContextHandler;
import org.eclipse.jetty.server.Server;

/**
 * The baseline for acknowledgements: a Bolt app that makes one durable insert and does nothing
 * else.
 */
public final class BareBolt {
  private BareBolt() {}

  public static void main(String[] args) throws Exception {
    var store =
        DriverManager.getConnection(
            "jdbc:sqlite:"
                + System.getenv("PLANBOT_DATA_DIR")
                + ".bare?journal_mode=WAL&synchronous=FULL");
    store.createStatement().execute("CREATE TABLE requests (id TEXT PRIMARY KEY, body TEXT)");
    PreparedStatement insert = store.prepareStatement("INSERT INTO requests VALUES (?, ?)");
    SlackConfig config = new SlackConfig();
    config.setStatsEnabled(false);
    config.setMethodsEndpointUrlPrefix(System.getenv("SLACK_API_URL"));
    App app =
        new App(
            AppConfig.builder()
                .slack(Slack.getInstance(config))
                .authTestCacheExpirationMillis(-1)
                .build());
    app.command(
        "/plan",
        (request, context) -> {
          synchronized (insert) {
            try {
              insert.setString(1, request.getPayload().getTriggerId());
              insert.setString(2, request.getRequestBodyAsString());
              insert.execute();
            } catch (SQLException e) {
              throw new IOException(e);
            }
          }
          return context.ack("On it…");
        });
    ServletContextHandler context = new ServletContextHandler();
    context.addServlet(new SlackAppServlet(app.start()), "/slack/events");
    Server server = new Server(Integer.parseInt(System.getenv("PORT")));
    server.setHandler(context);
    server.start();
  }
}
