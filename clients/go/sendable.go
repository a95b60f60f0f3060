package rearview

import (
	"fmt"
	"math"
	"strings"
	"unicode/utf8"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/known/structpb"
)

// Protobuf cannot parse metadata much deeper. This also ends the walk of a value that holds itself.
const maxMetadataDepth = 32

const (
	notUnicode = "is not valid UTF-8"
	notADouble = "is NaN, infinite or an integer beyond 2^53: send it as a string"
	tooDeep    = "is nested too deeply"
)

// A flaw is a value that would not arrive unchanged. Its path is built on the way out of the walk,
// so that a sound request pays nothing for paths.
type flaw struct{ path, problem string }

func (f *flaw) inField(name string) *flaw { return &flaw{"." + name + f.path, f.problem} }
func (f *flaw) inItem(index int) *flaw    { return &flaw{fmt.Sprintf("[%d]%s", index, f.path), f.problem} }

func (f *flaw) refusal(root string) *Error {
	return invalid(strings.TrimPrefix(root+f.path, "."), f.problem)
}

// checkSendable refuses what protobuf would mangle, or reject without naming the field. Limits are
// the server's to judge.
func checkSendable(m proto.Message, root string) *Error {
	if f := flawInMessage(m.ProtoReflect()); f != nil {
		return f.refusal(root)
	}
	return nil
}

func flawInMessage(m protoreflect.Message) *flaw {
	switch m := m.Interface().(type) {
	case *structpb.Struct:
		return flawInStruct(m, 1)
	case *structpb.Value:
		return flawInValue(m, 1)
	}
	for field, value := range m.Range {
		if f := flawInField(field, value); f != nil {
			return f.inField(string(field.Name()))
		}
	}
	return nil
}

func flawInField(field protoreflect.FieldDescriptor, value protoreflect.Value) *flaw {
	var check func(protoreflect.Value) *flaw
	switch {
	case field.Kind() == protoreflect.StringKind:
		check = func(v protoreflect.Value) *flaw { return flawInText(v.String()) }
	case field.Kind() == protoreflect.MessageKind && !field.IsMap():
		check = func(v protoreflect.Value) *flaw { return flawInMessage(v.Message()) }
	default:
		return nil
	}
	if !field.IsList() {
		return check(value)
	}
	list := value.List()
	for i := range list.Len() {
		if f := check(list.Get(i)); f != nil {
			return f.inItem(i)
		}
	}
	return nil
}

func flawInText(text string) *flaw {
	if !utf8.ValidString(text) {
		return &flaw{problem: notUnicode}
	}
	return nil
}

func flawInStruct(s *structpb.Struct, depth int) *flaw {
	for key, value := range s.GetFields() {
		if !utf8.ValidString(key) {
			return &flaw{problem: fmt.Sprintf("has the key %q, which %s", key, notUnicode)}
		}
		if f := flawInValue(value, depth+1); f != nil {
			return f.inField(key)
		}
	}
	return nil
}

func flawInValue(v *structpb.Value, depth int) *flaw {
	if depth > maxMetadataDepth {
		return &flaw{problem: tooDeep}
	}
	switch kind := v.GetKind().(type) {
	case *structpb.Value_StringValue:
		return flawInText(kind.StringValue)
	case *structpb.Value_NumberValue:
		if math.IsNaN(kind.NumberValue) || math.IsInf(kind.NumberValue, 0) {
			return &flaw{problem: notADouble}
		}
	case *structpb.Value_StructValue:
		return flawInStruct(kind.StructValue, depth)
	case *structpb.Value_ListValue:
		for i, item := range kind.ListValue.GetValues() {
			if f := flawInValue(item, depth+1); f != nil {
				return f.inItem(i)
			}
		}
	}
	return nil
}
