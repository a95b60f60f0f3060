package io.rearview;

import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Spliterator;
import java.util.Spliterators;
import java.util.function.Function;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;

/**
 * A listing that fetches its pages as they are needed, each with its own timeout and retries. Each
 * iteration starts afresh. After a {@link RearviewException}, an iterator goes on from the page
 * that failed.
 *
 * @param <T> the type of an item
 * @param <P> the type of a page
 */
public final class Pager<T, P> implements Iterable<T> {
  private final String firstToken;
  private final Function<String, P> fetch;
  private final Function<P, List<T>> itemsOf;
  private final Function<P, String> nextTokenOf;

  Pager(
      String firstToken,
      Function<String, P> fetch,
      Function<P, List<T>> itemsOf,
      Function<P, String> nextTokenOf) {
    this.firstToken = firstToken;
    this.fetch = fetch;
    this.itemsOf = itemsOf;
    this.nextTokenOf = nextTokenOf;
  }

  @Override
  public Iterator<T> iterator() {
    Iterator<P> pages = new Pages();
    return new Iterator<>() {
      private Iterator<T> items = Collections.emptyIterator();

      @Override
      public boolean hasNext() {
        while (!items.hasNext() && pages.hasNext()) {
          items = itemsOf.apply(pages.next()).iterator();
        }
        return items.hasNext();
      }

      @Override
      public T next() {
        if (!hasNext()) {
          throw new NoSuchElementException();
        }
        return items.next();
      }
    };
  }

  @Override
  public Spliterator<T> spliterator() {
    return Spliterators.spliteratorUnknownSize(
        iterator(), Spliterator.ORDERED | Spliterator.NONNULL);
  }

  /** {@return the items, of which a short-circuiting stream fetches only the pages it needs} */
  public Stream<T> stream() {
    return StreamSupport.stream(spliterator(), false);
  }

  /** {@return the pages, as the server sends them} */
  public Iterable<P> pages() {
    return Pages::new;
  }

  /** {@return the one page that the request asks for} */
  public P firstPage() {
    return fetch.apply(firstToken);
  }

  private final class Pages implements Iterator<P> {
    private String token = firstToken;
    private boolean ended;

    @Override
    public boolean hasNext() {
      return !ended;
    }

    @Override
    public P next() {
      if (ended) {
        throw new NoSuchElementException();
      }
      P page = fetch.apply(token);
      token = nextTokenOf.apply(page);
      ended = token.isEmpty();
      return page;
    }
  }
}
