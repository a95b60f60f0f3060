package io.rearview;

import io.grpc.ChannelCredentials;
import io.grpc.Grpc;
import io.grpc.ManagedChannelBuilder;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Where the server is: HOST:PORT, or a gRPC target. */
record Address(String text) {
  static final String DEFAULT = "127.0.0.1:50051";

  private static final Pattern HOST_AND_PORT =
      Pattern.compile("(\\[[^\\]\\s]+\\]|[^\\s:/@]+):([0-9]{1,5})");
  // Any scheme but the web's, as an application may register resolvers of its own.
  private static final Pattern TARGET = Pattern.compile("(?!https?:)[a-z][a-z0-9+.-]*:/\\S+");
  private static final Pattern THIS_MACHINE =
      Pattern.compile(
          "(dns:/+)?((.+\\.)?localhost\\.?|127(\\.[0-9]+){3}|0\\.0\\.0\\.0|\\[[0:]+1?\\])(:[0-9]+)?",
          Pattern.CASE_INSENSITIVE);

  Address {
    Matcher parts = HOST_AND_PORT.matcher(text);
    boolean valid = parts.matches() ? isPort(parts.group(2)) : TARGET.matcher(text).matches();
    if (!valid) {
      throw Exceptions.invalid(
          "address", "must be HOST:PORT, such as " + DEFAULT + ", not \"" + text + "\"");
    }
  }

  ManagedChannelBuilder<?> newChannelBuilder(ChannelCredentials credentials) {
    Matcher parts = HOST_AND_PORT.matcher(text);
    return parts.matches()
        ? Grpc.newChannelBuilderForAddress(
            parts.group(1), Integer.parseInt(parts.group(2)), credentials)
        : Grpc.newChannelBuilder(text, credentials);
  }

  boolean isThisMachine() {
    return THIS_MACHINE.matcher(text).matches();
  }

  boolean isUnixSocket() {
    return text.startsWith("unix:/");
  }

  private static boolean isPort(String digits) {
    int port = Integer.parseInt(digits);
    return port > 0 && port < 65536;
  }
}
