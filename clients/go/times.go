package rearview

import (
	"time"

	"google.golang.org/protobuf/types/known/timestamppb"
)

// Timestamp converts t, with its nanoseconds. The zero time gives nil, which leaves a field unset.
func Timestamp(t time.Time) *timestamppb.Timestamp {
	if t.IsZero() {
		return nil
	}
	return timestamppb.New(t)
}

// Time converts a timestamp to UTC. An unset one gives the zero time, where AsTime gives 1970.
func Time(t *timestamppb.Timestamp) time.Time {
	if t == nil {
		return time.Time{}
	}
	return t.AsTime()
}
