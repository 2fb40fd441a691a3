import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.ql.Driver;
import org.apache.hadoop.hive.ql.metadata.Hive;
import org.apache.hadoop.hive.ql.processors.CommandProcessorResponse;
import org.apache.hadoop.hive.ql.session.SessionState;
import org.apache.hadoop.security.UserGroupInformation;

/** The program behind hive.py: answers each line {"sql": ..., "settings": {...}} with the rows that Hive prints. */
public final class HiveServer {
  private static JsonNode settings;
  private static SessionState session;

  public static void main(String[] arguments) throws Exception {
    PrintStream replies = new PrintStream(System.out, true, "UTF-8");
    System.setOut(System.err);
    ObjectMapper json = new ObjectMapper();
    BufferedReader requests = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = requests.readLine()) != null; ) {
      Map<String, Object> reply;
      try {
        JsonNode request = json.readTree(line);
        if (!request.get("settings").equals(settings)) {
          startSession(request.get("settings"));
        }
        reply = Collections.singletonMap("rows", run(request.get("sql").asText()));
      } catch (Throwable error) {
        error.printStackTrace();
        StringBuilder causes = new StringBuilder();
        for (Throwable cause = error; cause != null; cause = cause.getCause()) {
          causes.append(cause).append('\n');
        }
        reply = Collections.singletonMap("error", causes.toString());
      }
      replies.println(json.writeValueAsString(reply));
    }
  }

  private static void startSession(JsonNode wanted) throws Exception {
    settings = null;
    Hive.closeCurrent();
    SessionState.detachSession();
    HiveConf conf = new HiveConf(SessionState.class);
    wanted.fields().forEachRemaining(setting -> conf.set(setting.getKey(), setting.getValue().asText()));
    UserGroupInformation.setConfiguration(conf);
    session = new SessionState(conf);
    session.setIsSilent(true);
    SessionState.start(session);
    settings = wanted;
  }

  private static List<Map<String, String>> run(String sql) throws Exception {
    // Hudi's input formats leave a query's columns in the configuration, so each query gets a copy.
    HiveConf conf = new HiveConf(session.getConf());
    Driver driver = new Driver(conf);
    try {
      CommandProcessorResponse response = driver.run(sql);
      if (response.getResponseCode() != 0) {
        throw new IllegalStateException(response.getErrorMessage(), response.getException());
      }
      List<Map<String, String>> rows = new ArrayList<>();
      for (List<String> lines = new ArrayList<>(); driver.getResults(lines); lines.clear()) {
        lines.forEach(text -> rows.add(Collections.singletonMap("line", text)));
      }
      return rows;
    } finally {
      driver.close();
    }
  }
}
