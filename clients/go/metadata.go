package rearview

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"google.golang.org/protobuf/types/known/structpb"
)

const maxExactInteger = 1 << 53

// NewMetadata converts fields to a memory's metadata. To read metadata, use its AsMap method.
//
// It takes nil, booleans, strings, numbers, [json.Number], and any slices, arrays, string-keyed maps
// and pointers of those. Unlike [structpb.NewStruct], it refuses what would not come back unchanged:
// NaN, infinity, an integer beyond 2^53, invalid UTF-8, and other types, such as []byte and structs.
func NewMetadata(fields map[string]any) (*structpb.Struct, error) {
	value, err := newValue(fields, "metadata")
	return value.GetStructValue(), err
}

func newValue(from any, root string) (*structpb.Value, error) {
	value, f := toValue(reflect.ValueOf(from), 1)
	if f != nil {
		return nil, f.refusal(root)
	}
	if refusal := checkSendable(value, root); refusal != nil {
		return nil, refusal
	}
	return value, nil
}

// toValue refuses only what conversion would hide from checkSendable.
func toValue(v reflect.Value, depth int) (*structpb.Value, *flaw) {
	// The count ends the walk of a pointer that points to itself.
	for hops := 0; v.Kind() == reflect.Interface || v.Kind() == reflect.Pointer; hops++ {
		if hops > maxMetadataDepth {
			return nil, &flaw{problem: tooDeep}
		}
		v = v.Elem()
	}
	switch kind := v.Kind(); {
	case depth > maxMetadataDepth:
		return nil, &flaw{problem: tooDeep}
	case kind == reflect.Invalid:
		return structpb.NewNullValue(), nil
	case kind == reflect.Bool:
		return structpb.NewBoolValue(v.Bool()), nil
	case v.Type() == reflect.TypeFor[json.Number]():
		return parseNumber(v.String())
	case kind == reflect.String:
		return structpb.NewStringValue(v.String()), nil
	case v.CanInt():
		return integerValue(v.Int())
	case v.CanUint():
		return integerValue(int64(min(v.Uint(), maxExactInteger+1)))
	case kind == reflect.Float32:
		// By its shortest digits, as encoding/json does, so that 0.1 equals other languages' 0.1.
		number, _ := strconv.ParseFloat(strconv.FormatFloat(v.Float(), 'g', -1, 32), 64)
		return structpb.NewNumberValue(number), nil
	case kind == reflect.Float64:
		return structpb.NewNumberValue(v.Float()), nil
	case kind == reflect.Map && v.Type().Key().Kind() == reflect.String:
		return mapValue(v, depth)
	case (kind == reflect.Slice || kind == reflect.Array) && v.Type().Elem() != reflect.TypeFor[byte]():
		return listValue(v, depth)
	}
	const wanted = "a string, number, boolean, nil, slice or map with string keys"
	return nil, &flaw{problem: fmt.Sprintf("must be %s, not %s", wanted, v.Type())}
}

func integerValue(integer int64) (*structpb.Value, *flaw) {
	if integer > maxExactInteger || integer < -maxExactInteger {
		return nil, &flaw{problem: notADouble}
	}
	return structpb.NewNumberValue(float64(integer)), nil
}

func parseNumber(text string) (*structpb.Value, *flaw) {
	if strings.ContainsAny(text, ".eE") {
		if number, err := strconv.ParseFloat(text, 64); err == nil {
			return structpb.NewNumberValue(number), nil
		}
	} else if integer, err := strconv.ParseInt(text, 10, 64); err == nil {
		return integerValue(integer)
	}
	return nil, &flaw{problem: notADouble}
}

func mapValue(v reflect.Value, depth int) (*structpb.Value, *flaw) {
	fields := make(map[string]*structpb.Value, v.Len())
	for key, item := range v.Seq2() {
		value, f := toValue(item, depth+1)
		if f != nil {
			return nil, f.inField(key.String())
		}
		fields[key.String()] = value
	}
	return structpb.NewStructValue(&structpb.Struct{Fields: fields}), nil
}

func listValue(v reflect.Value, depth int) (*structpb.Value, *flaw) {
	values := make([]*structpb.Value, v.Len())
	for i := range values {
		var f *flaw
		if values[i], f = toValue(v.Index(i), depth+1); f != nil {
			return nil, f.inItem(i)
		}
	}
	return structpb.NewListValue(&structpb.ListValue{Values: values}), nil
}
