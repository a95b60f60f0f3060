// The commands of clients/scenarios/README.md, carried out through the public API.
import { createWriteStream, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import {
  type Input,
  RearviewClient,
  RearviewError,
  unwrapSearch,
  type Watch,
  type WriteRequest,
} from "../src/index.js";
import {
  type GivenBatch,
  type GivenFilter,
  type GivenGrant,
  type GivenSearch,
  readBatch,
  readFilter,
  readGrant,
  readJobState,
  readKind,
  readSearch,
  showChange,
  showError,
  showEvent,
  showFound,
  showJob,
  showKey,
  showMemory,
  showSession,
  showWritten,
} from "./shapes.js";

interface Connect {
  address?: string;
  namespace?: string;
  api_key?: string;
  timeout?: number;
  retry_timeout?: number;
  tls?: { ca_file?: string; cert_file?: string; key_file?: string; server_name?: string };
}

interface Retrieval {
  peek?: boolean;
  allow_stale?: boolean;
}

interface Listing {
  page_size: number;
  take?: number;
  filter?: GivenFilter;
  never_retrieved?: boolean;
  allow_stale?: boolean;
  session_id?: string;
  state?: string;
  newest_first?: boolean;
  include_revoked?: boolean;
}

interface NewKey {
  name: string;
  grants: GivenGrant[];
  calls_per_second?: number;
}

const UNSENDABLE = {
  big_integer: { text: "An order", metadata: { n: 2n ** 53n + 1n } },
  nan: { text: "An order", metadata: { n: Number.NaN } },
  bad_text: { text: "Half of a pair: \ud83d" },
};

let client: RearviewClient;
let watch: Watch;

const milliseconds = (seconds?: number) => (seconds === undefined ? undefined : seconds * 1000);
const contents = (file?: string) => (file === undefined ? undefined : readFileSync(file));
const showUnacknowledged = (batch: Input<WriteRequest>) => ({
  idempotency_key: batch.idempotencyKey,
  texts: batch.memories?.map(({ text }) => text),
});

async function collect<Item>(listing: AsyncIterable<Item>, take?: number): Promise<Item[]> {
  const items: Item[] = [];
  for await (const item of listing) if (items.push(item) === take) break;
  return items;
}

/** The answer for an error of the client. Any other is a fault, and ends the driver. */
export function failed(error: unknown): object {
  if (error instanceof RearviewError) return { error: showError(error) };
  throw error;
}

export function disconnect(): void {
  client?.close();
}

export const commands: Record<string, (args: never) => Promise<object>> = {
  async connect({ address, namespace, api_key, timeout, retry_timeout, tls }: Connect) {
    disconnect();
    client = new RearviewClient({
      address,
      namespace,
      apiKey: api_key,
      timeoutMs: milliseconds(timeout),
      retryTimeoutMs: milliseconds(retry_timeout),
      tls: tls && {
        ca: contents(tls.ca_file),
        cert: contents(tls.cert_file),
        key: contents(tls.key_file),
        serverName: tls.server_name,
      },
    });
    return {};
  },

  async write(batch: GivenBatch) {
    return showWritten(await client.write(readBatch(batch)));
  },

  async write_unsendable({ what }: { what: keyof typeof UNSENDABLE }) {
    return showWritten(await client.write({ memories: [UNSENDABLE[what]] }));
  },

  async search(search: GivenSearch) {
    return showFound(await client.search(readSearch(search)));
  },

  async batch_search({ searches }: { searches: GivenSearch[] }) {
    const { results } = await client.batchSearch({ searches: searches.map(readSearch) });
    return {
      results: results.map((result) => {
        try {
          return showFound(unwrapSearch(result));
        } catch (error) {
          return failed(error);
        }
      }),
    };
  },

  async get({ id, allow_stale }: { id: string; allow_stale?: boolean }) {
    const { memory, stale } = await client.get({ id, allowStale: allow_stale });
    return { memory: showMemory(memory), stale };
  },

  async list({ filter, never_retrieved, page_size, take, allow_stale }: Listing) {
    const listing = client.list({
      filter: readFilter(filter),
      neverRetrieved: never_retrieved,
      allowStale: allow_stale,
      pageSize: page_size,
    });
    return { memories: (await collect(listing, take)).map(showMemory) };
  },

  async update({ id, text, ...args }: { id: string; text: string; expected_version?: number }) {
    const updated = await client.update({
      memory: { id, text },
      expectedVersion: args.expected_version,
    });
    return { memory: showMemory(updated.memory) };
  },

  async delete({ ids, purge }: { ids: string[]; purge?: boolean }) {
    return { deleted_count: (await client.delete({ ids, purge })).deletedCount };
  },

  async feedback({ id, helpful }: { id: string; helpful: boolean }) {
    return { helpful_count: (await client.feedback({ id, helpful })).helpfulCount };
  },

  async reflect({ session_id, wait }: { session_id: string; wait: boolean }) {
    return showJob((await client.reflect({ sessionId: session_id, wait })).job);
  },

  async get_job({ id, wait }: { id: string; wait: boolean }) {
    return showJob((await client.getJob({ id, wait })).job);
  },

  async build_context({ query, peek, allow_stale }: { query: string } & Retrieval) {
    const { text, stale } = await client.buildContext({ query, peek, allowStale: allow_stale });
    return { text, stale };
  },

  async chat({ session_id, text }: { session_id: string; text: string }) {
    return { text: (await client.chat({ sessionId: session_id, text })).text };
  },

  async explore({ entity, peek, allow_stale }: { entity: string } & Retrieval) {
    const graph = await client.explore({ entities: [entity], peek, allowStale: allow_stale });
    return { entities: graph.entities.map(({ name }) => name), stale: graph.stale };
  },

  async configure_namespace(given: { time_zone?: string; quota_memories?: number }) {
    const settings = { timeZone: given.time_zone, quotaMemories: given.quota_memories };
    await client.configureNamespace({ settings });
    return {};
  },

  async get_namespace() {
    const { namespace } = await client.getNamespace();
    return {
      name: namespace?.name,
      memory_count: namespace?.memoryCount,
      stored_bytes: namespace?.storedBytes,
      time_zone: namespace?.settings?.timeZone,
    };
  },

  async list_namespaces({ prefix, page_size }: { prefix: string; page_size: number }) {
    const namespaces = await collect(client.listNamespaces({ prefix, pageSize: page_size }));
    return { names: namespaces.map(({ name }) => name) };
  },

  async delete_namespace({ namespace }: { namespace?: string }) {
    // The cast lets a missing name through, as from JavaScript.
    const deleted = await client.deleteNamespace({ namespace: namespace as string });
    return { deleted_count: deleted.deletedCount };
  },

  async list_sessions({ page_size }: Listing) {
    const sessions = await collect(client.listSessions({ pageSize: page_size }));
    return { sessions: sessions.map(showSession) };
  },

  async list_jobs({ session_id, state, page_size }: Listing) {
    const request = { sessionId: session_id, state: readJobState(state), pageSize: page_size };
    return { jobs: (await collect(client.listJobs(request))).map(showJob) };
  },

  async list_trace({ session_id, newest_first, page_size }: Listing) {
    const request = { sessionId: session_id, newestFirst: newest_first, pageSize: page_size };
    return { events: (await collect(client.listTrace(request))).map(showEvent) };
  },

  async create_key({ name, grants, calls_per_second }: NewKey) {
    const request = { name, grants: grants.map(readGrant), callsPerSecond: calls_per_second };
    const { key, secret } = await client.createKey(request);
    return { key: showKey(key), secret };
  },

  async list_keys({ include_revoked, page_size }: Listing) {
    const request = { includeRevoked: include_revoked, pageSize: page_size };
    return { keys: (await collect(client.listKeys(request))).map(showKey) };
  },

  async revoke_key({ id }: { id: string }) {
    return { key: showKey((await client.revokeKey({ id })).key) };
  },

  async reembed() {
    const { namespace } = await client.reembed();
    return { embedder: namespace?.embedder, moving_to: namespace?.reembedding?.embedder ?? "" };
  },

  async backup({ path }: { path: string }) {
    return { size: await client.backup(createWriteStream(path)) };
  },

  async copy({ to: namespace, page_size }: { to: string; page_size: number }) {
    const counts = { stored_count: 0, unchanged_count: 0 };
    for await (const { settings, records } of client.export({ pageSize: page_size }).pages()) {
      if (settings) await client.configureNamespace({ namespace, settings });
      const imported = await client.import({ namespace, records });
      counts.stored_count += imported.storedCount;
      counts.unchanged_count += imported.unchangedCount;
    }
    return counts;
  },

  async write_stream({ batches, take }: { batches: GivenBatch[]; take?: number }) {
    const acks = [];
    let drawn = 0;
    function* source() {
      for (const batch of batches) {
        drawn++;
        yield readBatch(batch);
      }
    }
    const stream = client.writeStream(source());
    try {
      for await (const ack of stream) {
        if (acks.push(showWritten(ack)) === take) {
          await sleep(500);
          break;
        }
      }
      if (take === undefined) return { acks, drawn };
      return { acks, drawn, unacknowledged: stream.unacknowledged.map(showUnacknowledged) };
    } catch (error) {
      if (!(error instanceof RearviewError)) throw error;
      const unacknowledged = error.unacknowledged.map(showUnacknowledged);
      return { acks, drawn, error: showError(error), unacknowledged };
    }
  },

  async watch_open({ after_revision, kinds }: { after_revision?: number; kinds?: string[] }) {
    watch = await client.watch({ afterRevision: after_revision, kinds: kinds?.map(readKind) });
    return { revision: watch.revision };
  },

  async watch_next({ count }: { count: number }) {
    const changes = [];
    while (changes.length < count) {
      const next = await watch.next();
      if (next.done) break;
      changes.push(showChange(next.value));
    }
    return { changes };
  },

  async watch_close() {
    watch.close();
    return {};
  },
};
