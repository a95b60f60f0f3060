package io.rearview;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.Struct;
import com.google.protobuf.Timestamp;
import com.google.protobuf.Value;
import io.rearview.v1.Claim;
import io.rearview.v1.ErrorReason;
import io.rearview.v1.Filter;
import io.rearview.v1.Memory;
import io.rearview.v1.MetadataCondition;
import io.rearview.v1.Op;
import io.rearview.v1.SubQuery;
import io.rearview.v1.WriteRequest;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Instant;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class ValuesTest {
  @Test
  void metadataComesBackWithItsNumbersAsDoubles() {
    Map<String, ?> given =
        Map.of(
            "名",
            "张三😀",
            "n",
            List.of(7, -(1L << 53), new BigDecimal("19.99"), 1e300),
            "o",
            Map.of("l", Arrays.asList(null, true)));
    Map<String, Object> expected = new HashMap<>(given);
    expected.put("n", List.of(7.0, -0x1p53, 19.99, 1e300));
    assertEquals(expected, MemoryMetadata.toMap(MemoryMetadata.toStruct(given)));
  }

  @Test
  void metadataThatWouldChangeIsRefused() {
    for (Object value :
        List.of(
            (1L << 53) + 1,
            Long.MIN_VALUE,
            BigInteger.TEN.pow(400),
            new BigDecimal("0.12345678901234567890123"),
            Double.NaN,
            Float.POSITIVE_INFINITY,
            "\udc00",
            Map.of("\ud800", 1),
            Map.of(1, 1),
            Instant.EPOCH)) {
      assertEquals(
          "metadata.a[0]",
          refusedField(() -> MemoryMetadata.toStruct(Map.of("a", List.of(value)))));
    }
  }

  @Test
  void aMapThatHoldsItselfIsRefused() {
    Map<String, Object> loop = new HashMap<>();
    loop.put("k", loop);
    assertTrue(refusedField(() -> MemoryMetadata.toStruct(loop)).startsWith("metadata.k.k"));
  }

  @Test
  void aRequestIsCheckedAtAnyDepth() {
    Value nan = Value.newBuilder().setNumberValue(Double.NaN).build();
    assertEquals("memories[1].text", refusedField(Memory.newBuilder().setText("a\ud83d")));
    assertEquals(
        "memories[1].tags[1]",
        refusedField(Memory.newBuilder().addTags("😀").addTags("\ude00\ud83d")));
    assertEquals(
        "memories[1].claim.value",
        refusedField(Memory.newBuilder().setClaim(Claim.newBuilder().setValue("\ud83da"))));
    assertEquals(
        "memories[1].metadata.n",
        refusedField(Memory.newBuilder().setMetadata(Struct.newBuilder().putFields("n", nan))));
  }

  @Test
  void completingARequestSharesItsMemories() {
    WriteRequest given = WithServer.batch("a");
    WriteRequest completed = Requests.prepare(given, "alice");
    assertSame(given.getMemories(0), completed.getMemories(0));
    assertNotEquals(
        completed.getIdempotencyKey(), Requests.prepare(given, "alice").getIdempotencyKey());
    assertSame(completed, Requests.prepare(completed, "bob"));
  }

  @Test
  void timesKeepTheirNanosecondsBefore1970Too() {
    Instant time = Instant.parse("1969-12-31T23:59:59.000000001Z");
    assertEquals(
        Timestamp.newBuilder().setSeconds(-1).setNanos(1).build(), Times.toTimestamp(time));
    assertEquals(time, Times.toInstant(Times.toTimestamp(time)));
    assertEquals("time", refusedField(() -> Times.toTimestamp(Instant.MAX)));
  }

  @Test
  void filtersJoin() {
    Filter filter =
        Filters.and(
            Filters.tagsAll("a"),
            Filters.tagsAll("b"),
            Filters.tagsAny("c"),
            Filters.tagsAny("c"),
            Filters.gte("n", 1),
            Filters.in("n", List.of(2)));
    assertEquals(List.of("a", "b"), filter.getTagsAllList());
    assertEquals(List.of("c"), filter.getTagsAnyList());
    assertEquals(
        List.of(Op.OP_GTE, Op.OP_IN),
        filter.getMetadataList().stream().map(MetadataCondition::getOp).toList());
  }

  @Test
  void aFilterIsNeverSilentlyWidened() {
    assertEquals(
        "filter.tags_any",
        refusedField(() -> Filters.and(Filters.tagsAny("a"), Filters.tagsAny("b"))));
    assertEquals(
        "filter.start_time",
        refusedField(
            () ->
                Filters.and(
                    Filters.since(Instant.ofEpochSecond(9)), Filters.since(Instant.EPOCH))));
    assertEquals("filter.session_id", refusedField(() -> Filters.session("")));
    assertEquals("filter.tags_any", refusedField(Filters::tagsAny));
    assertEquals("filter.kinds", refusedField(Filters::kinds));
  }

  @Test
  void aWeightOfZeroIsSent() {
    SubQuery off = SubQueries.vector(new float[] {1, 2}, 0);
    assertTrue(off.hasWeight());
    assertEquals(List.of(1f, 2f), off.getVectorList());
    assertEquals(1, SubQueries.entity("Berlin").getWeight());
  }

  private static String refusedField(Memory.Builder memory) {
    WriteRequest request = WithServer.batch("sound 😀").toBuilder().addMemories(memory).build();
    return refusedField(() -> Requests.prepare(request, "alice"));
  }

  private static String refusedField(Executable work) {
    var error = assertThrows(InvalidArgumentException.class, work);
    assertEquals(ErrorReason.ERROR_REASON_INVALID_FIELD, error.getReason());
    return error.getField().orElseThrow();
  }
}
