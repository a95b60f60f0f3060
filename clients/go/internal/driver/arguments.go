package main

import (
	"log"
	"strings"
	"time"

	"rearview.local/rearview"
	"rearview.local/rearview/rearviewpb"
)

// A command has the arguments of every command.
type command struct {
	Do        string
	Namespace *string

	Address      *string
	APIKey       *string `json:"api_key"`
	Timeout      *float64
	RetryTimeout *float64 `json:"retry_timeout"`
	TLS          *struct {
		CAFile     string `json:"ca_file"`
		CertFile   string `json:"cert_file"`
		KeyFile    string `json:"key_file"`
		ServerName string `json:"server_name"`
	}

	Memories         []memory
	IdempotencyKey   string `json:"idempotency_key"`
	JudgeExperiences bool   `json:"judge_experiences"`
	DeferReflection  bool   `json:"defer_reflection"`
	Batches          []command

	Query    string
	Queries  []subQuery
	Filter   *filter
	Limit    int32
	Searches []command

	ID, Text, What, Entity, Prefix string
	State                          string
	IDs, Kinds                     []string
	Helpful, Wait, Peek            bool
	Count                          int
	Take                           *int
	PageSize                       int32  `json:"page_size"`
	ExpectedVersion                int64  `json:"expected_version"`
	AfterRevision                  *int64 `json:"after_revision"`
	SessionID                      string `json:"session_id"`
	TimeZone                       string `json:"time_zone"`
	NeverRetrieved                 bool   `json:"never_retrieved"`
	NewestFirst                    bool   `json:"newest_first"`
	AllowStale                     bool   `json:"allow_stale"`

	Name, Path, To string
	Purge          bool
	Grants         []grant
	CallsPerSecond *float64 `json:"calls_per_second"`
	IncludeRevoked bool     `json:"include_revoked"`
	QuotaMemories  *int64   `json:"quota_memories"`
}

type grant struct {
	Access, Scope string
	AllNamespaces bool `json:"all_namespaces"`
}

type memory struct {
	Text, ID, Kind, Role, Speaker string
	SessionID                     string `json:"session_id"`
	Tags                          []string
	Metadata                      map[string]any
	EventTime                     time.Time `json:"event_time"`
	Vector                        []float32
}

type subQuery struct {
	Type, Text, Entity string
	Vector             []float32
	Weight             *float64
}

type filter struct {
	Kinds       []string
	SessionID   string    `json:"session_id"`
	TagsAny     []string  `json:"tags_any"`
	TagsAll     []string  `json:"tags_all"`
	TagsNone    []string  `json:"tags_none"`
	EntitiesAll []string  `json:"entities_all"`
	StartTime   time.Time `json:"start_time"`
	EndTime     time.Time `json:"end_time"`
	Metadata    []struct {
		Key, Op string
		Value   any
	}
}

func (c command) options() (opts []rearview.Option) {
	seconds := func(s float64) time.Duration { return time.Duration(s * float64(time.Second)) }
	if c.Address != nil {
		opts = append(opts, rearview.WithAddress(*c.Address))
	}
	if c.Namespace != nil {
		opts = append(opts, rearview.WithNamespace(*c.Namespace))
	}
	if c.APIKey != nil {
		opts = append(opts, rearview.WithAPIKey(*c.APIKey))
	}
	if c.Timeout != nil {
		opts = append(opts, rearview.WithTimeout(seconds(*c.Timeout)))
	}
	if c.RetryTimeout != nil {
		opts = append(opts, rearview.WithRetryTimeout(seconds(*c.RetryTimeout)))
	}
	if c.TLS != nil {
		opts = append(opts, rearview.WithTLS(rearview.TLS(*c.TLS)))
	}
	return opts
}

func (c command) namespace() string {
	if c.Namespace == nil {
		return ""
	}
	return *c.Namespace
}

func (c command) writeRequest() (*rearviewpb.WriteRequest, error) {
	memories, err := convertAll(c.Memories, memory.message)
	return &rearviewpb.WriteRequest{
		Namespace:        c.namespace(),
		Memories:         memories,
		IdempotencyKey:   c.IdempotencyKey,
		JudgeExperiences: c.JudgeExperiences,
		DeferReflection:  c.DeferReflection,
	}, err
}

func (c command) searchRequest() (*rearviewpb.SearchRequest, error) {
	filter, err := c.Filter.message()
	return &rearviewpb.SearchRequest{
		Namespace:  c.namespace(),
		Query:      c.Query,
		Queries:    each(c.Queries, subQuery.message),
		Filter:     filter,
		Limit:      c.Limit,
		AllowStale: c.AllowStale,
	}, err
}

func (m memory) message() (message *rearviewpb.Memory, err error) {
	message = &rearviewpb.Memory{
		Id:        m.ID,
		Text:      m.Text,
		Kind:      kind(m.Kind),
		Role:      rearviewpb.Role(enumNumber(rearviewpb.Role_value, "ROLE_", m.Role)),
		SessionId: m.SessionID,
		Speaker:   m.Speaker,
		Tags:      m.Tags,
		EventTime: rearview.Timestamp(m.EventTime),
		Vector:    m.Vector,
	}
	if m.Metadata != nil {
		message.Metadata, err = rearview.NewMetadata(m.Metadata)
	}
	return message, err
}

func (q subQuery) message() *rearviewpb.SubQuery {
	weight := 1.0
	if q.Weight != nil {
		weight = *q.Weight
	}
	switch {
	case q.Vector != nil:
		return rearview.EmbeddingQuery(q.Vector, weight)
	case q.Entity != "":
		return rearview.EntityQuery(q.Entity, weight)
	case q.Type == "vector":
		return rearview.VectorQuery(q.Text, weight)
	case q.Type == "entity":
		return rearview.EntityTextQuery(q.Text, weight)
	default:
		return rearview.KeywordQuery(q.Text, weight)
	}
}

func (f *filter) message() (*rearviewpb.Filter, error) {
	if f == nil {
		return nil, nil
	}
	message := &rearviewpb.Filter{
		Kinds:       each(f.Kinds, kind),
		SessionId:   f.SessionID,
		TagsAny:     f.TagsAny,
		TagsAll:     f.TagsAll,
		TagsNone:    f.TagsNone,
		EntitiesAll: f.EntitiesAll,
		StartTime:   rearview.Timestamp(f.StartTime),
		EndTime:     rearview.Timestamp(f.EndTime),
	}
	for _, given := range f.Metadata {
		op := rearviewpb.Op(enumNumber(rearviewpb.Op_value, "OP_", given.Op))
		condition, err := rearview.NewCondition(given.Key, op, given.Value)
		if err != nil {
			return nil, err
		}
		message.Metadata = append(message.Metadata, condition)
	}
	return message, nil
}

func (g grant) message() *rearviewpb.Grant {
	access := rearviewpb.Access(enumNumber(rearviewpb.Access_value, "ACCESS_", g.Access))
	return &rearviewpb.Grant{Access: access, Scope: g.Scope, AllNamespaces: g.AllNamespaces}
}

func kind(name string) rearviewpb.Kind {
	return rearviewpb.Kind(enumNumber(rearviewpb.Kind_value, "KIND_", name))
}

func enumNumber(numbers map[string]int32, prefix, name string) int32 {
	number, ok := numbers[prefix+strings.ToUpper(name)]
	if !ok && name != "" {
		log.Fatalf("no enum value %s%s", prefix, name)
	}
	return number
}

func convertAll[From, To any](items []From, convert func(From) (To, error)) ([]To, error) {
	converted := make([]To, len(items))
	for i, item := range items {
		var err error
		if converted[i], err = convert(item); err != nil {
			return nil, err
		}
	}
	return converted, nil
}
