package main

import (
	"context"
	"iter"
	"log"
	"math"
	"os"
	"sync/atomic"
	"time"

	"rearview.local/rearview"
	"rearview.local/rearview/rearviewpb"
)

type driver struct {
	client  *rearview.Client
	watcher *rearview.Watcher
}

func (d *driver) close() {
	if d.client != nil {
		d.client.Close()
	}
}

func (d *driver) run(ctx context.Context, c command) (answer object, err error) {
	switch c.Do {
	case "connect":
		d.close()
		d.client, err = rearview.NewClient(c.options()...)
		return object{}, err
	case "write":
		return d.write(ctx, c)
	case "write_unsendable":
		return d.write(ctx, command{Memories: []memory{unsendable[c.What]}})
	case "search":
		req, err := c.searchRequest()
		if err != nil {
			return nil, err
		}
		resp, err := d.clientFor(c).Search(ctx, req)
		return showFound(resp), err
	case "batch_search":
		searches, err := convertAll(c.Searches, command.searchRequest)
		if err != nil {
			return nil, err
		}
		resp, err := d.client.BatchSearch(ctx, &rearviewpb.BatchSearchRequest{Searches: searches})
		return object{"results": each(resp.GetResults(), showSearchResult)}, err
	case "get":
		resp, err := d.client.Get(ctx, &rearviewpb.GetRequest{Id: c.ID, AllowStale: c.AllowStale})
		return object{"memory": showMemory(resp.GetMemory()), "stale": resp.GetStale()}, err
	case "list":
		filter, err := c.Filter.message()
		if err != nil {
			return nil, err
		}
		req := &rearviewpb.ListRequest{Filter: filter, PageSize: c.PageSize, NeverRetrieved: c.NeverRetrieved, AllowStale: c.AllowStale}
		memories, err := take(d.client.List(ctx, req), c.Take)
		return object{"memories": each(memories, showMemory)}, err
	case "update":
		changed := &rearviewpb.Memory{Id: c.ID, Text: c.Text}
		resp, err := d.client.Update(ctx, &rearviewpb.UpdateRequest{Memory: changed, ExpectedVersion: c.ExpectedVersion})
		return object{"memory": showMemory(resp.GetMemory())}, err
	case "delete":
		resp, err := d.client.Delete(ctx, &rearviewpb.DeleteRequest{Ids: c.IDs, Purge: c.Purge})
		return object{"deleted_count": resp.GetDeletedCount()}, err
	case "feedback":
		resp, err := d.client.Feedback(ctx, &rearviewpb.FeedbackRequest{Id: c.ID, Helpful: c.Helpful})
		return object{"helpful_count": resp.GetHelpfulCount()}, err
	case "reflect":
		resp, err := d.client.Reflect(ctx, &rearviewpb.ReflectRequest{SessionId: c.SessionID, Wait: c.Wait})
		return showJob(resp.GetJob()), err
	case "get_job":
		resp, err := d.client.GetJob(ctx, &rearviewpb.GetJobRequest{Id: c.ID, Wait: c.Wait})
		return showJob(resp.GetJob()), err
	case "build_context":
		req := &rearviewpb.BuildContextRequest{Query: c.Query, Peek: c.Peek, AllowStale: c.AllowStale}
		resp, err := d.client.BuildContext(ctx, req)
		return object{"text": resp.GetText(), "stale": resp.GetStale()}, err
	case "chat":
		resp, err := d.client.Chat(ctx, &rearviewpb.ChatRequest{SessionId: c.SessionID, Text: c.Text})
		return object{"text": resp.GetText()}, err
	case "explore":
		req := &rearviewpb.ExploreRequest{Entities: []string{c.Entity}, Peek: c.Peek, AllowStale: c.AllowStale}
		resp, err := d.client.Explore(ctx, req)
		return object{"entities": each(resp.GetEntities(), (*rearviewpb.Entity).GetName), "stale": resp.GetStale()}, err
	case "configure_namespace":
		settings := &rearviewpb.NamespaceSettings{TimeZone: c.TimeZone, QuotaMemories: c.QuotaMemories}
		_, err := d.client.ConfigureNamespace(ctx, &rearviewpb.ConfigureNamespaceRequest{Settings: settings})
		return object{}, err
	case "get_namespace":
		resp, err := d.client.GetNamespace(ctx, &rearviewpb.GetNamespaceRequest{})
		n := resp.GetNamespace()
		return object{
			"name":         n.GetName(),
			"memory_count": n.GetMemoryCount(),
			"stored_bytes": n.GetStoredBytes(),
			"time_zone":    n.GetSettings().GetTimeZone(),
		}, err
	case "list_namespaces":
		req := &rearviewpb.ListNamespacesRequest{Prefix: c.Prefix, PageSize: c.PageSize}
		namespaces, err := take(d.client.ListNamespaces(ctx, req), nil)
		return object{"names": each(namespaces, (*rearviewpb.Namespace).GetName)}, err
	case "delete_namespace":
		resp, err := d.client.DeleteNamespace(ctx, &rearviewpb.DeleteNamespaceRequest{Namespace: c.namespace()})
		return object{"deleted_count": resp.GetDeletedCount()}, err
	case "list_sessions":
		sessions, err := take(d.client.ListSessions(ctx, &rearviewpb.ListSessionsRequest{PageSize: c.PageSize}), nil)
		return object{"sessions": each(sessions, showSession)}, err
	case "list_jobs":
		state := rearviewpb.JobState(enumNumber(rearviewpb.JobState_value, "JOB_STATE_", c.State))
		req := &rearviewpb.ListJobsRequest{SessionId: c.SessionID, State: state, PageSize: c.PageSize}
		jobs, err := take(d.client.ListJobs(ctx, req), nil)
		return object{"jobs": each(jobs, showJob)}, err
	case "list_trace":
		req := &rearviewpb.ListTraceRequest{SessionId: c.SessionID, NewestFirst: c.NewestFirst, PageSize: c.PageSize}
		events, err := take(d.client.ListTrace(ctx, req), nil)
		return object{"events": each(events, showEvent)}, err
	case "create_key":
		req := &rearviewpb.CreateKeyRequest{Name: c.Name, Grants: each(c.Grants, grant.message), CallsPerSecond: c.CallsPerSecond}
		resp, err := d.client.CreateKey(ctx, req)
		return object{"key": showKey(resp.GetKey()), "secret": resp.GetSecret()}, err
	case "list_keys":
		req := &rearviewpb.ListKeysRequest{IncludeRevoked: c.IncludeRevoked, PageSize: c.PageSize}
		keys, err := take(d.client.ListKeys(ctx, req), nil)
		return object{"keys": each(keys, showKey)}, err
	case "revoke_key":
		resp, err := d.client.RevokeKey(ctx, &rearviewpb.RevokeKeyRequest{Id: c.ID})
		return object{"key": showKey(resp.GetKey())}, err
	case "reembed":
		resp, err := d.client.Reembed(ctx, &rearviewpb.ReembedRequest{})
		n := resp.GetNamespace()
		return object{"embedder": n.GetEmbedder(), "moving_to": n.GetReembedding().GetEmbedder()}, err
	case "backup":
		return d.backup(ctx, c)
	case "copy":
		return d.copy(ctx, c)
	case "write_stream":
		return d.writeStream(ctx, c), nil
	case "watch_open":
		req := &rearviewpb.WatchRequest{AfterRevision: c.AfterRevision, Kinds: each(c.Kinds, kind)}
		if d.watcher, err = d.client.Watch(ctx, req); err != nil {
			return nil, err
		}
		return object{"revision": d.watcher.Revision()}, nil
	case "watch_next":
		changes, err := take(d.watcher.Changes(), &c.Count)
		return object{"changes": each(changes, showChange)}, err
	case "watch_close":
		d.watcher.Close()
		return object{}, nil
	}
	log.Fatalf("no command %q", c.Do)
	return nil, nil
}

var unsendable = map[string]memory{
	"big_integer": {Text: "big", Metadata: object{"n": int64(1<<53 + 1)}},
	"nan":         {Text: "nan", Metadata: object{"n": math.NaN()}},
	"bad_text":    {Text: "broken \xff"},
}

// clientFor uses a view where the command names a namespace, as only that can tell an empty name
// from none.
func (d *driver) clientFor(c command) *rearview.Client {
	if c.Namespace == nil {
		return d.client
	}
	return d.client.ForNamespace(*c.Namespace)
}

func (d *driver) write(ctx context.Context, c command) (object, error) {
	req, err := c.writeRequest()
	if err != nil {
		return nil, err
	}
	resp, err := d.clientFor(c).Write(ctx, req)
	return showWritten(resp), err
}

func (d *driver) writeStream(ctx context.Context, c command) object {
	var drawn atomic.Int64
	source := func(yield func(*rearviewpb.WriteRequest, error) bool) {
		for _, batch := range c.Batches {
			drawn.Add(1)
			if !yield(batch.writeRequest()) {
				return
			}
		}
	}
	answer, acks := object{}, []object{}
	writer := d.client.WriteStream(ctx, source)
	for ack, err := range writer.Acks() {
		if err != nil {
			answer["error"], answer["unacknowledged"] = showError(err), each(typed(err).Unacknowledged, showUnacknowledged)
			break
		}
		acks = append(acks, showWritten(ack))
		if c.Take != nil && len(acks) >= *c.Take {
			time.Sleep(500 * time.Millisecond)
			break
		}
	}
	if c.Take != nil && answer["error"] == nil {
		answer["unacknowledged"] = each(writer.Unacknowledged(), showUnacknowledged)
	}
	answer["acks"], answer["drawn"] = acks, drawn.Load()
	return answer
}

func (d *driver) backup(ctx context.Context, c command) (object, error) {
	file, err := os.Create(c.Path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	size, err := d.client.Backup(ctx, file)
	return object{"size": size}, err
}

func (d *driver) copy(ctx context.Context, c command) (object, error) {
	target := d.client.ForNamespace(c.To)
	var stored, unchanged int32
	for page, err := range d.client.ExportPages(ctx, &rearviewpb.ExportRequest{PageSize: c.PageSize}) {
		if err == nil && page.Settings != nil {
			_, err = target.ConfigureNamespace(ctx, &rearviewpb.ConfigureNamespaceRequest{Settings: page.Settings})
		}
		if err != nil {
			return nil, err
		}
		imported, err := target.Import(ctx, &rearviewpb.ImportRequest{Records: page.Records})
		if err != nil {
			return nil, err
		}
		stored += imported.StoredCount
		unchanged += imported.UnchangedCount
	}
	return object{"stored_count": stored, "unchanged_count": unchanged}, nil
}

// take collects up to limit items, or all of them if limit is nil.
func take[T any](items iter.Seq2[T, error], limit *int) (taken []T, err error) {
	if limit != nil && *limit == 0 {
		return nil, nil
	}
	for item, err := range items {
		if err != nil {
			return nil, err
		}
		if taken = append(taken, item); limit != nil && len(taken) == *limit {
			break
		}
	}
	return taken, nil
}
