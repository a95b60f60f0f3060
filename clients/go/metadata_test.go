package rearview_test

import (
	"encoding/json"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"rearview.local/rearview"
	"rearview.local/rearview/rearviewpb"
)

func TestNewMetadataTakesTypedValues(t *testing.T) {
	type label string
	seven := 7
	metadata, err := rearview.NewMetadata(map[string]any{
		"城市":       label("北京"),
		"numbers":  []any{int64(-1 << 53), uint64(1 << 53), float32(0.1), 1e300, json.Number("12"), json.Number("1.5e2")},
		"nested":   map[label][2]bool{"flags": {true, false}},
		"pointers": []*int{&seven, nil},
		"empty":    []string(nil),
		"null":     nil,
	})
	must(t, err)
	want := map[string]any{
		"城市":       "北京",
		"numbers":  []any{float64(-1 << 53), float64(1 << 53), 0.1, 1e300, 12.0, 150.0},
		"nested":   map[string]any{"flags": []any{true, false}},
		"pointers": []any{7.0, nil},
		"empty":    []any{},
		"null":     nil,
	}
	if got := metadata.AsMap(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestNewMetadataRefusesWhatWouldChange(t *testing.T) {
	var loop any
	loop = &loop
	for _, value := range []any{
		int64(1<<53 + 1), int64(math.MinInt64), uint64(math.MaxUint64), math.NaN(), float32(math.Inf(-1)),
		json.Number("9007199254740993"), json.Number("99999999999999999999"), json.Number("1e999"), json.Number("NaN"),
		"\xff", map[string]int{"\xff": 1}, map[int]int{}, []byte("a"), time.Time{}, loop,
	} {
		_, err := rearview.NewMetadata(map[string]any{"a": map[string]any{"b": []any{0, value}}})
		wantInvalid(t, err, "metadata.a.b[1]")
	}
	cyclic := map[string]any{}
	cyclic["a"] = cyclic
	_, err := rearview.NewMetadata(cyclic)
	wantInvalid(t, err, "metadata"+strings.Repeat(".a", 32))
}

func TestConditions(t *testing.T) {
	null, err := rearview.NewCondition("k", rearviewpb.Op_OP_NE, nil)
	must(t, err)
	for condition, want := range map[*rearviewpb.MetadataCondition]string{
		rearview.Eq("k", true):              "k OP_EQ true",
		rearview.Ne("k", "7"):               `k OP_NE "7"`,
		rearview.Lt("k", 7):                 "k OP_LT 7",
		rearview.Lte("k", float32(0.1)):     "k OP_LTE 0.1",
		rearview.Gt("k", uint8(7)):          "k OP_GT 7",
		rearview.Gte("k", json.Number("7")): "k OP_GTE 7",
		rearview.In("k", "a", "b"):          `k OP_IN ["a","b"]`,
		null:                                "k OP_NE null",
	} {
		value, err := json.Marshal(condition.Value)
		must(t, err)
		wantEqual(t, "condition", condition.Key+" "+condition.Op.String()+" "+string(value), want)
	}
	_, err = rearview.NewCondition("k", rearviewpb.Op_OP_EQ, int64(1<<60))
	wantInvalid(t, err, "value")
}

func TestTimesKeepNanosecondsAndAbsence(t *testing.T) {
	moment := time.Date(1969, 5, 4, 3, 2, 1, 123456789, time.FixedZone("", 8*3600))
	wantEqual(t, "time", rearview.Time(rearview.Timestamp(moment)), moment.UTC())
	wantEqual(t, "zero time", rearview.Timestamp(time.Time{}), nil)
	wantEqual(t, "unset timestamp", rearview.Time(nil), time.Time{})
}
