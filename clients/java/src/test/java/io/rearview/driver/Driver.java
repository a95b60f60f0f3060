package io.rearview.driver;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParser;
import io.rearview.RearviewException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.OutputStreamWriter;
import java.io.Writer;
import java.util.Map;

/** Speaks the protocol of clients/scenarios/README.md on standard input and output. */
public final class Driver {
  private Driver() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    Gson gson = new GsonBuilder().serializeNulls().disableHtmlEscaping().create();
    BufferedReader in = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    Writer out = new OutputStreamWriter(System.out, UTF_8);
    try (Commands commands = new Commands()) {
      for (String line = in.readLine(); line != null; line = in.readLine()) {
        Map<String, ?> answer;
        try {
          answer = commands.run(new Arguments(JsonParser.parseString(line).getAsJsonObject()));
        } catch (RearviewException error) {
          answer = Map.of("error", Answers.error(error));
        }
        out.write(gson.toJson(answer) + "\n");
        out.flush();
      }
    }
  }
}
