package io.rearview;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import io.grpc.Metadata;
import io.grpc.Status;
import io.rearview.v1.ErrorReason;
import io.rearview.v1.Failure;
import java.nio.channels.ClosedChannelException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ExceptionsTest {
  @ParameterizedTest
  @EnumSource(
      mode = EnumSource.Mode.EXCLUDE,
      names = {"OK", "UNKNOWN", "UNIMPLEMENTED", "DATA_LOSS"})
  void eachStatusHasTheClassOfItsName(Status.Code code) {
    var error = RearviewException.from(Failure.newBuilder().setCode(code.value()).build());
    assertEquals(code, error.getCode());
    assertEquals(
        code.name().replace("_", "") + "EXCEPTION",
        error.getClass().getSimpleName().toUpperCase(Locale.ROOT));
  }

  @Test
  void aNewerServersReasonIsKept() {
    var error = RearviewException.from(ScriptedServer.failure(Status.Code.DATA_LOSS, "NEW"));
    assertEquals(Status.Code.DATA_LOSS, error.getCode());
    assertEquals(ErrorReason.UNRECOGNIZED, error.getReason());
    assertEquals(Optional.of("NEW"), error.getReasonName());
  }

  @Test
  void missingOrGarbledDetailsLeaveTheStatus() {
    Metadata garbled = new Metadata();
    garbled.put(
        Metadata.Key.of("grpc-status-details-bin", Metadata.BINARY_BYTE_MARSHALLER),
        new byte[] {-1});
    for (Metadata trailers : Arrays.asList(null, new Metadata(), garbled)) {
      var error = Exceptions.fromCall(Status.UNAUTHENTICATED, trailers, "host:1", "");
      assertInstanceOf(UnauthenticatedException.class, error);
      assertEquals(ErrorReason.ERROR_REASON_UNSPECIFIED, error.getReason());
      assertEquals("UNAUTHENTICATED", error.getMessage());
    }
  }

  @Test
  void aBrokenConnectionIsUnavailableInAnyGuise() {
    for (Status status :
        List.of(
            Status.UNKNOWN.withCause(new ClosedChannelException()),
            Status.CANCELLED.withDescription("RST_STREAM closed stream. HTTP/2 error code: CANCEL"),
            Status.INTERNAL.withDescription("Abrupt GOAWAY closed sent stream."),
            Status.INTERNAL.withDescription("Encountered end-of-stream mid-frame"))) {
      assertInstanceOf(UnavailableException.class, Exceptions.fromCall(status, null, "host:1", ""));
    }
    Status ours = Status.CANCELLED.withDescription("Context cancelled");
    assertInstanceOf(CancelledException.class, Exceptions.fromCall(ours, null, "host:1", ""));
  }
}
