package rearview

import "rearview.local/rearview/rearviewpb"

// VectorQuery matches by the meaning of text, which the server embeds.
//
// A hit's score is the weighted mean of its scores by each sub-query. A weight of 0 turns one off.
func VectorQuery(text string, weight float64) *rearviewpb.SubQuery {
	return &rearviewpb.SubQuery{Type: rearviewpb.QueryType_QUERY_TYPE_VECTOR, Text: text, Weight: &weight}
}

// EmbeddingQuery is a [VectorQuery] with an embedding of your own.
func EmbeddingQuery(vector []float32, weight float64) *rearviewpb.SubQuery {
	return &rearviewpb.SubQuery{Type: rearviewpb.QueryType_QUERY_TYPE_VECTOR, Vector: vector, Weight: &weight}
}

// KeywordQuery matches by the words of text, with BM25.
func KeywordQuery(text string, weight float64) *rearviewpb.SubQuery {
	return &rearviewpb.SubQuery{Type: rearviewpb.QueryType_QUERY_TYPE_KEYWORD, Text: text, Weight: &weight}
}

// EntityQuery matches by the name of one entity. Set the result's Hops to match related ones too.
func EntityQuery(name string, weight float64) *rearviewpb.SubQuery {
	return &rearviewpb.SubQuery{Type: rearviewpb.QueryType_QUERY_TYPE_ENTITY, Entity: name, Weight: &weight}
}

// EntityTextQuery is an [EntityQuery] for the entities that the server finds in text.
func EntityTextQuery(text string, weight float64) *rearviewpb.SubQuery {
	return &rearviewpb.SubQuery{Type: rearviewpb.QueryType_QUERY_TYPE_ENTITY, Text: text, Weight: &weight}
}
