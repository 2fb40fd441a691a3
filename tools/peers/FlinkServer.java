import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.time.temporal.Temporal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.runtime.minicluster.MiniCluster;
import org.apache.flink.runtime.minicluster.MiniClusterConfiguration;
import org.apache.flink.streaming.api.environment.StreamExecutionEnvironment;
import org.apache.flink.table.api.EnvironmentSettings;
import org.apache.flink.table.api.TableEnvironment;
import org.apache.flink.table.api.bridge.java.StreamTableEnvironment;
import org.apache.flink.types.Row;
import org.apache.flink.util.CloseableIterator;

/** The program behind flink.Flink: runs each request's statements in a fresh session of Flink SQL. */
public class FlinkServer {
  /** The rows of the latest statement, which may still be running. */
  private static CloseableIterator<Row> results = CloseableIterator.empty();

  public static void main(String[] arguments) throws Exception {
    PrintStream replies = new PrintStream(System.out, true, StandardCharsets.UTF_8);
    System.setOut(System.err);
    Configuration defaults = startCluster();
    ObjectMapper json = new ObjectMapper();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = requests.readLine()) != null; ) {
      try {
        replies.println(json.writeValueAsString(Map.of("rows", answer(json.readTree(line), defaults))));
      } catch (Exception | LinkageError | AssertionError error) {
        error.printStackTrace();
        replies.println(json.writeValueAsString(Map.of("error", causes(error))));
      }
    }
    System.exit(0);
  }

  /** One cluster serves all jobs: a job's own would shut down before its last rows are fetched. */
  private static Configuration startCluster() throws Exception {
    Configuration settings = GlobalConfiguration.loadConfiguration();
    MiniCluster cluster =
        new MiniCluster(
            new MiniClusterConfiguration.Builder().setConfiguration(settings).setNumSlotsPerTaskManager(8).build());
    cluster.start();
    settings.setString("execution.target", "remote");
    settings.setString("rest.address", "127.0.0.1");
    settings.setInteger("rest.port", cluster.getRestAddress().get().getPort());
    return settings;
  }

  private static List<Object> answer(JsonNode request, Configuration defaults) throws Exception {
    if (request.has("statements")) {
      Configuration settings = new Configuration(defaults);
      request.get("settings").fields().forEachRemaining(e -> settings.setString(e.getKey(), e.getValue().asText()));
      TableEnvironment session =
          StreamTableEnvironment.create(
              new StreamExecutionEnvironment(settings),
              EnvironmentSettings.newInstance().withConfiguration(settings).build());
      results.close();
      for (JsonNode statement : request.get("statements")) {
        results = session.executeSql(statement.asText()).collect();
      }
    }
    List<Object> rows = new ArrayList<>();
    while (rows.size() < request.path("limit").asInt(Integer.MAX_VALUE) && results.hasNext()) {
      Row row = results.next();
      rows.add(Map.of("kind", row.getKind().shortString(), "row", plain(row)));
    }
    return rows;
  }

  private static Object plain(Object value) {
    // The row that an INSERT returns has no field names.
    if (value instanceof Row && ((Row) value).getFieldNames(true) != null) {
      Row row = (Row) value;
      Map<String, Object> fields = new LinkedHashMap<>();
      for (String name : row.getFieldNames(true)) fields.put(name, plain(row.getField(name)));
      return fields;
    }
    if (value instanceof Object[]) {
      return Arrays.stream((Object[]) value).map(FlinkServer::plain).collect(Collectors.toList());
    }
    return value instanceof Temporal || value instanceof Row ? value.toString() : value;
  }

  private static String causes(Throwable error) {
    return error + (error.getCause() == null ? "" : "\nCaused by: " + causes(error.getCause()));
  }
}
