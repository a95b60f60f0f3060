package io.rearview;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.grpc.Status;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class PagerTest {
  // Each page is its next token, followed by its items.
  private static final Map<String, List<String>> PAGES =
      Map.of("", List.of("2", "a", "b"), "2", List.of("3"), "3", List.of("", "c"));

  private final List<String> fetched = new ArrayList<>();
  private String failsOnce;
  private final Pager<String, List<String>> pager =
      new Pager<>("", this::fetch, page -> page.subList(1, page.size()), page -> page.get(0));

  @Test
  void passesOverAnEmptyPageAndCanBeReadTwice() {
    assertEquals(List.of("a", "b", "c"), pager.stream().toList());
    assertEquals(List.of("a", "b", "c"), pager.stream().toList());
  }

  @Test
  void fetchesOnlyWhatIsNeeded() {
    Stream<String> items = pager.stream().limit(2);
    assertEquals(List.of(), fetched);
    assertEquals(List.of("a", "b"), items.toList());
    assertEquals(List.of(""), fetched);
  }

  @Test
  void goesOnFromThePageThatFailed() {
    failsOnce = "3";
    Iterator<String> items = pager.iterator();
    items.next();
    items.next();
    assertThrows(UnavailableException.class, items::hasNext);
    assertEquals("c", items.next());
    assertThrows(NoSuchElementException.class, items::next);
    assertEquals(List.of("", "2", "3", "3"), fetched);
  }

  @Test
  void givesWholePages() {
    List<String> tokens = new ArrayList<>();
    pager.pages().forEach(page -> tokens.add(page.get(0)));
    assertEquals(List.of("2", "3", ""), tokens);
    assertEquals(PAGES.get(""), pager.firstPage());
  }

  private List<String> fetch(String token) {
    fetched.add(token);
    if (token.equals(failsOnce)) {
      failsOnce = null;
      throw Exceptions.of(Status.Code.UNAVAILABLE, "away");
    }
    return PAGES.get(token);
  }
}
