package main

import (
	"errors"
	"fmt"
	"log"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/code"

	"rearview.local/rearview"
	"rearview.local/rearview/rearviewpb"
)

type object = map[string]any

func typed(err error) *rearview.Error {
	var e *rearview.Error
	if !errors.As(err, &e) {
		log.Fatalf("an error that is not typed: %v", err)
	}
	return e
}

func showError(err error) object {
	e := typed(err)
	return object{
		"status":          code.Code(e.Code).String(),
		"reason":          e.Reason,
		"field":           e.Field,
		"message":         e.Message,
		"idempotency_key": e.IdempotencyKey,
		"request_id":      e.RequestID,
		"retry_delay":     e.RetryDelay.Seconds(),
	}
}

func showMemory(m *rearviewpb.Memory) object {
	if m == nil {
		return nil
	}
	return object{
		"id":         m.GetId(),
		"text":       m.GetText(),
		"kind":       enumName(m.GetKind(), "KIND_"),
		"session_id": m.GetSessionId(),
		"speaker":    m.GetSpeaker(),
		"tags":       append([]string{}, m.GetTags()...),
		"metadata":   m.GetMetadata().AsMap(),
		"event_time": rearview.Time(m.GetEventTime()),
		"version":    m.GetVersion(),
	}
}

func showWritten(resp *rearviewpb.WriteResponse) object {
	outcome := func(r *rearviewpb.WriteResult) string { return enumName(r.GetOutcome(), "OUTCOME_") }
	return object{
		"ids":      each(resp.GetResults(), (*rearviewpb.WriteResult).GetId),
		"outcomes": each(resp.GetResults(), outcome),
		"revision": resp.GetRevision(),
	}
}

func showUnacknowledged(batch *rearviewpb.WriteRequest) object {
	return object{
		"idempotency_key": batch.GetIdempotencyKey(),
		"texts":           each(batch.GetMemories(), (*rearviewpb.Memory).GetText),
	}
}

func showFound(resp *rearviewpb.SearchResponse) object {
	return object{"stale": resp.GetStale(), "hits": each(resp.GetHits(), func(hit *rearviewpb.Hit) object {
		return object{"memory": showMemory(hit.GetMemory()), "score": hit.GetScore(), "namespace": hit.GetNamespace()}
	})}
}

func showSearchResult(result *rearviewpb.BatchSearchResult) object {
	if err := rearview.FromFailure(result.GetFailure()); err != nil {
		return object{"error": showError(err)}
	}
	return showFound(result.GetResponse())
}

func showJob(job *rearviewpb.Job) object {
	return object{
		"id":       job.GetId(),
		"state":    enumName(job.GetState(), "JOB_STATE_"),
		"memories": each(job.GetMemories(), showMemory),
	}
}

func showSession(session *rearviewpb.Session) object {
	return object{
		"id":           session.GetId(),
		"memory_count": session.GetMemoryCount(),
		"turn_count":   session.GetTurnCount(),
		"start_time":   rearview.Time(session.GetStartTime()),
		"end_time":     rearview.Time(session.GetEndTime()),
	}
}

func showEvent(event *rearviewpb.TraceEvent) object {
	return object{
		"action": enumName(event.GetAction(), "ACTION_"),
		"query":  event.GetQuery(),
		"items": each(event.GetItems(), func(item *rearviewpb.TraceItem) object {
			return object{"effect": enumName(item.GetEffect(), "EFFECT_"), "excerpt": item.GetExcerpt(), "score": item.Score}
		}),
	}
}

func showChange(change *rearviewpb.Change) object {
	return object{
		"type":            enumName(change.GetType(), "CHANGE_TYPE_"),
		"revision":        change.GetRevision(),
		"resume_revision": change.GetResumeRevision(),
		"id":              change.GetId(),
		"memory":          showMemory(change.GetMemory()),
	}
}

func showKey(key *rearviewpb.ApiKey) object {
	return object{
		"id":   key.GetId(),
		"name": key.GetName(),
		"grants": each(key.GetGrants(), func(g *rearviewpb.Grant) object {
			return object{"access": enumName(g.GetAccess(), "ACCESS_"), "scope": g.GetScope(), "all_namespaces": g.GetAllNamespaces()}
		}),
		"revoked": key.GetRevokeTime() != nil,
	}
}

func enumName(value fmt.Stringer, prefix string) string {
	return strings.ToLower(strings.TrimPrefix(value.String(), prefix))
}

// each never returns nil, which JSON would give as null.
func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}
