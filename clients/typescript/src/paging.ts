/**
 * The items of a listing, fetched a page at a time as you iterate. Each iteration starts afresh,
 * at the request's `pageToken` if it has one.
 */
export interface Pager<Item, Page> extends AsyncIterable<Item> {
  /** The whole replies, with their tokens and counts. */
  pages(): AsyncIterableIterator<Page>;
}

export function pager<
  Request extends { readonly pageToken?: string | undefined },
  Page extends { nextPageToken: string },
  Item,
>(
  request: Request,
  fetchPage: (request: Request) => Promise<Page>,
  itemsOf: (page: Page) => Item[],
): Pager<Item, Page> {
  async function* pages(): AsyncGenerator<Page> {
    for (let next = request; ; ) {
      const page = await fetchPage(next);
      const pageToken = page.nextPageToken;
      yield page;
      if (pageToken === "") return;
      next = { ...next, pageToken };
    }
  }
  return {
    pages,
    async *[Symbol.asyncIterator]() {
      for await (const page of pages()) yield* itemsOf(page);
    },
  };
}
