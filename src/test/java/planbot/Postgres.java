package planbot;

import io.zonky.test.db.postgres.embedded.EmbeddedPostgres;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.concurrent.atomic.AtomicInteger;

/**
 * One real PostgreSQL for all tests, started on first use. Each caller gets a database of its own.
 */
public final class Postgres {
  private static final AtomicInteger DATABASES = new AtomicInteger();
  private static final EmbeddedPostgres SERVER = start();

  private Postgres() {}

  public static int port() {
    return SERVER.getPort();
  }

  /** Creates an empty database and returns its name. */
  public static String newDatabase() throws SQLException {
    String name = "test" + DATABASES.incrementAndGet();
    try (Connection connection = connect("postgres");
        var create = connection.createStatement()) {
      create.execute("CREATE DATABASE " + name);
    }
    return name;
  }

  public static String url(String database) {
    return "jdbc:postgresql://127.0.0.1:" + port() + "/" + database + "?user=postgres";
  }

  public static Connection connect(String database) throws SQLException {
    return DriverManager.getConnection(url(database));
  }

  private static EmbeddedPostgres start() {
    try {
      return EmbeddedPostgres.builder().setServerConfig("timezone", "UTC").start();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
