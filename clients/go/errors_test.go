package rearview_test

import (
	"errors"
	"fmt"
	"testing"
	"testing/synctest"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"rearview.local/rearview"
	"rearview.local/rearview/rearviewpb"
)

func TestAnErrorWorksWithTheStandardTools(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		blame := &errdetails.BadRequest{FieldViolations: []*errdetails.BadRequest_FieldViolation{{Field: "id"}}}
		sent := refusal(codes.NotFound, "MEMORY_NOT_FOUND", blame)
		client, _ := serve(t, failWith(sent))
		_, err := client.Get(t.Context(), nil)
		wantEqual(t, "text", err.Error(), "rearview: refused (NotFound, MEMORY_NOT_FOUND)")
		wantEqual(t, "same status", proto.Equal(status.Convert(err).Proto(), status.Convert(sent).Proto()), true)

		err = fmt.Errorf("wrapped: %w", err)
		e := wantError(t, err, rearview.ErrNotFound)
		wantEqual(t, "Field", e.Field, "id")
		wantEqual(t, "IdempotencyKey", e.IdempotencyKey, "")
		wantEqual(t, "is another", errors.Is(err, rearview.ErrAborted), false)
		wantEqual(t, "status.Code", status.Code(err), codes.NotFound)
		wantEqual(t, "ReasonOf", rearview.ReasonOf(err), rearviewpb.ErrorReason_ERROR_REASON_MEMORY_NOT_FOUND)
	})
}

func TestAReasonFromANewerServerKeepsItsName(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, _ := serve(t, failWith(refusal(codes.Aborted, "YET_TO_COME")))
		_, err := client.Get(t.Context(), nil)
		wantEqual(t, "Reason", wantError(t, err, rearview.ErrAborted).Reason, "YET_TO_COME")
		wantEqual(t, "ReasonOf", rearview.ReasonOf(err), rearviewpb.ErrorReason_ERROR_REASON_UNSPECIFIED)
	})
}

func TestFromFailure(t *testing.T) {
	must(t, rearview.FromFailure(nil))
	err := rearview.FromFailure(&rearviewpb.Failure{Code: 3, Reason: "INVALID_FIELD", Message: "no", Field: "searches[2].limit"})
	wantInvalid(t, err, "searches[2].limit")
	wantEqual(t, "details", len(status.Convert(err).Details()), 2)
	wantEqual(t, "code of a failure that has none", status.Code(rearview.FromFailure(&rearviewpb.Failure{})), codes.Unknown)
}
