// The JSON shapes of clients/scenarios/README.md, to and from the client's own.
import {
  Access,
  Action,
  type ApiKey,
  type Change,
  ChangeType,
  Effect,
  type Filter,
  type Grant,
  type Input,
  type Job,
  JobState,
  Kind,
  type Memory,
  type MetadataValue,
  Outcome,
  type RearviewError,
  Role,
  type SearchRequest,
  type SearchResponse,
  type Session,
  type SubQuery,
  subQuery,
  type Timestamp,
  type TraceEvent,
  toDate,
  toTimestamp,
  type WriteRequest,
  type WriteResponse,
  where,
} from "../src/index.js";

interface GivenMemory {
  text: string;
  id?: string;
  kind?: string;
  role?: string;
  session_id?: string;
  speaker?: string;
  tags?: string[];
  metadata?: Record<string, MetadataValue>;
  event_time?: string;
  vector?: number[];
}

export interface GivenFilter {
  kinds?: string[];
  session_id?: string;
  tags_any?: string[];
  tags_all?: string[];
  tags_none?: string[];
  entities_all?: string[];
  start_time?: string;
  end_time?: string;
  metadata?: { key: string; op: keyof ReturnType<typeof where>; value: never }[];
}

interface GivenSubQuery {
  type: "vector" | "keyword" | "entity";
  weight?: number;
  text?: string;
  vector?: number[];
  entity?: string;
}

export interface GivenSearch {
  namespace?: string;
  query?: string;
  filter?: GivenFilter;
  limit?: number;
  queries?: GivenSubQuery[];
  allow_stale?: boolean;
}

export interface GivenBatch {
  namespace?: string;
  memories: GivenMemory[];
  idempotency_key?: string;
  judge_experiences?: boolean;
  defer_reflection?: boolean;
}

export interface GivenGrant {
  access: string;
  scope?: string;
  all_namespaces?: boolean;
}

export function readGrant({ access, scope, all_namespaces }: GivenGrant): Input<Grant> {
  const level = Access[access.toUpperCase() as keyof typeof Access];
  return { access: level, scope, allNamespaces: all_namespaces };
}

export function readKind(name: string): Kind {
  return Kind[name.toUpperCase() as keyof typeof Kind];
}

export function readJobState(name: string | undefined): JobState | undefined {
  return name === undefined ? undefined : JobState[name.toUpperCase() as keyof typeof JobState];
}

function readTime(text: string | undefined): Timestamp | undefined {
  if (text === undefined) return undefined;
  const fraction = /\.(\d+)/.exec(text)?.[1] ?? "";
  const { seconds } = toTimestamp(new Date(text.replace(/\.\d+/, "")));
  return { seconds, nanos: Number(fraction.padEnd(9, "0")) };
}

function showTime(time: Timestamp | undefined): string | null {
  if (time === undefined) return null;
  const fraction = `.${String(time.nanos).padStart(9, "0")}`.replace(/\.?0*$/, "");
  return toDate(time).toISOString().replace(/\.\d+/, fraction);
}

function readMemory(given: GivenMemory): Input<Memory> {
  const { kind, role, session_id, event_time, ...sameNames } = given;
  return {
    ...sameNames,
    kind: kind === undefined ? undefined : readKind(kind),
    role: role === undefined ? undefined : Role[role.toUpperCase() as keyof typeof Role],
    sessionId: session_id,
    eventTime: readTime(event_time),
  };
}

export function readBatch(given: GivenBatch): Input<WriteRequest> {
  return {
    namespace: given.namespace,
    memories: given.memories.map(readMemory),
    idempotencyKey: given.idempotency_key,
    judgeExperiences: given.judge_experiences,
    deferReflection: given.defer_reflection,
  };
}

export function readFilter(given: GivenFilter | undefined): Input<Filter> | undefined {
  return (
    given && {
      kinds: given.kinds?.map(readKind),
      sessionId: given.session_id,
      tagsAny: given.tags_any,
      tagsAll: given.tags_all,
      tagsNone: given.tags_none,
      entitiesAll: given.entities_all,
      startTime: readTime(given.start_time),
      endTime: readTime(given.end_time),
      metadata: given.metadata?.map(({ key, op, value }) => where(key)[op](value)),
    }
  );
}

function readSubQuery({ type, weight, text = "", vector, entity }: GivenSubQuery): Input<SubQuery> {
  if (type === "vector") return subQuery.vector(vector ?? text, { weight });
  if (type === "keyword") return subQuery.keyword(text, { weight });
  if (entity === undefined) return subQuery.entitiesIn(text, { weight });
  return subQuery.entity(entity, { weight });
}

export function readSearch(given: GivenSearch): Input<SearchRequest> {
  return {
    namespace: given.namespace,
    query: given.query,
    filter: readFilter(given.filter),
    limit: given.limit,
    queries: given.queries?.map(readSubQuery),
    allowStale: given.allow_stale,
  };
}

export function showMemory(memory: Memory | undefined): object | null {
  if (memory === undefined) return null;
  return {
    id: memory.id,
    text: memory.text,
    kind: Kind[memory.kind].toLowerCase(),
    session_id: memory.sessionId,
    speaker: memory.speaker,
    tags: memory.tags,
    metadata: memory.metadata ?? {},
    event_time: showTime(memory.eventTime),
    version: memory.version,
  };
}

export function showWritten({ results, revision }: WriteResponse): object {
  return {
    ids: results.map(({ id }) => id),
    outcomes: results.map(({ outcome }) => Outcome[outcome].toLowerCase()),
    revision,
  };
}

export function showFound({ hits, stale }: SearchResponse): object {
  return {
    stale,
    hits: hits.map(({ memory, score, namespace }) => ({
      memory: showMemory(memory),
      score,
      namespace,
    })),
  };
}

export function showJob(job: Job | undefined): object {
  if (job === undefined) throw new Error("The reply holds no job.");
  return {
    id: job.id,
    state: JobState[job.state].toLowerCase(),
    memories: job.memories.map(showMemory),
  };
}

export function showSession(session: Session): object {
  return {
    id: session.id,
    memory_count: session.memoryCount,
    turn_count: session.turnCount,
    start_time: showTime(session.startTime),
    end_time: showTime(session.endTime),
  };
}

export function showEvent({ action, query, items }: TraceEvent): object {
  return {
    action: Action[action].toLowerCase(),
    query,
    items: items.map(({ effect, excerpt, score }) => ({
      effect: Effect[effect].toLowerCase(),
      excerpt,
      score: score ?? null,
    })),
  };
}

export function showChange(change: Change): object {
  return {
    type: ChangeType[change.type].toLowerCase(),
    revision: change.revision,
    resume_revision: change.resumeRevision,
    id: change.id,
    memory: showMemory(change.memory),
  };
}

export function showKey(key: ApiKey | undefined): object {
  if (key === undefined) throw new Error("The reply holds no key.");
  return {
    id: key.id,
    name: key.name,
    grants: key.grants.map(({ access, scope, allNamespaces }) => ({
      access: Access[access].toLowerCase(),
      scope,
      all_namespaces: allNamespaces,
    })),
    revoked: key.revokeTime !== undefined,
  };
}

export function showError(error: RearviewError): object {
  return {
    status: error.status,
    reason: error.reason ?? "",
    field: error.field ?? "",
    message: error.message,
    idempotency_key: error.idempotencyKey ?? "",
    request_id: error.requestId ?? "",
    retry_delay: (error.retryDelayMs ?? 0) / 1000,
  };
}
