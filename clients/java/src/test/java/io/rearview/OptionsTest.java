package io.rearview;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No client here makes a call, so none connects. */
class OptionsTest {
  private static RearviewClientBuilder builder(Map<String, String> environment) {
    return new RearviewClientBuilder(environment::get);
  }

  private static RearviewClientBuilder builder() {
    return builder(Map.of());
  }

  @Test
  void optionsComeFromTheBuilderThenTheEnvironmentThenTheDefaults() {
    var environment = Map.of("REARVIEW_ADDRESS", "localhost:7", "REARVIEW_NAMESPACE", "张三");
    try (var plain = builder().build();
        var configured = builder(environment).build();
        var explicit = builder(environment).address("localhost:8").namespace("bob").build()) {
      assertEquals("127.0.0.1:50051", plain.address());
      assertEquals(Optional.empty(), plain.namespace());
      assertEquals("localhost:7", configured.address());
      assertEquals(Optional.of("张三"), configured.namespace());
      assertEquals("localhost:8", explicit.address());
      assertEquals(Optional.of("bob"), explicit.namespace());
    }
  }

  @Test
  void aMissingOrMangledNamespaceNeverFallsBack() {
    try (var client = builder().namespace("shared").build()) {
      for (String name : Arrays.asList("", null, "\ud800")) {
        refuses("namespace", () -> client.withNamespace(name));
        refuses("namespace", () -> builder().namespace(name));
      }
    }
    refuses("REARVIEW_NAMESPACE", builder(Map.of("REARVIEW_NAMESPACE", "\ufffd"))::build);
  }

  @ParameterizedTest
  @ValueSource(strings = {"127.0.0.1:1", "[::1]:1", "LocalHost:1", "dns:///localhost:1"})
  void loopbackIsKnownInEachForm(String address) {
    assertTrue(new Address(address).isThisMachine());
    try (var client = builder().address(address).build()) {
      assertEquals(address, client.address());
    }
  }

  @Test
  void aNameThatOnlyLooksLikeLoopbackIsNot() {
    assertFalse(new Address("localhost.example:1").isThisMachine());
    assertFalse(new Address("127.0.0.1.example:1").isThisMachine());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "localhost",
        "localhost:0",
        "localhost:65536",
        "http://localhost:1",
        "a b:1",
        "[x]:1"
      })
  void aBadAddressIsRefused(String address) {
    refuses("address", () -> builder().address(address).build());
  }

  @Test
  void badTimeoutsAreRefused() {
    refuses("timeout", () -> builder().timeout(Duration.ZERO));
    refuses("writeTimeout", () -> builder().writeTimeout(Duration.ofSeconds(-1)));
    refuses("retryTimeout", () -> builder().retryTimeout(Duration.ofSeconds(-1)));
  }

  @Test
  void aBadKeyIsRefusedWithoutBeingShown() {
    var error = refuses("apiKey", builder(Map.of("REARVIEW_API_KEY", "s3cret\n"))::build);
    assertFalse(error.getMessage().contains("s3cret"));
  }

  @Test
  void badTlsOptionsAreNamed(@TempDir Path folder) throws IOException {
    TlsOptions tls = TlsOptions.defaults();
    Path empty = Files.writeString(folder.resolve("empty.pem"), "");
    Path garbled =
        Files.writeString(
            folder.resolve("garbled.pem"),
            "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n");
    for (Path file : List.of(folder.resolve("absent.pem"), empty, garbled)) {
      refuses("caFile", builder().tls(tls.withCaFile(file))::build);
      refuses("certFile", builder().tls(tls.withClientCertificate(file, file))::build);
    }
    refuses("keyFile", () -> tls.withClientCertificate(empty, null));
    refuses("serverName", () -> tls.withServerName("a b"));
  }

  @Test
  void theNamespaceHeaderIsEncodedAsInEveryClient() {
    assertEquals("acme%2F%E5%BC%A0%E4%B8%89", header("acme/张三"));
    assertEquals("aZ9-._~%20%2A%2B%25%00%7F", header("aZ9-._~ *+%\0\177"));
    assertEquals("a".repeat(256), header("a".repeat(256)));
    assertNull(header("张".repeat(86)));
    assertNull(header(""));
  }

  private static String header(String namespace) {
    return Headers.forNamespace(namespace).get(Headers.NAMESPACE);
  }

  private static RearviewException refuses(String field, Executable work) {
    var error = assertThrows(InvalidArgumentException.class, work);
    assertEquals(Optional.of(field), error.getField());
    return error;
  }
}
