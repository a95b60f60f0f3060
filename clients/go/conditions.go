package rearview

import (
	"cmp"
	"math"
	"reflect"

	"google.golang.org/protobuf/types/known/structpb"

	"rearview.local/rearview/rearviewpb"
)

// A Scalar is a string, number or boolean that metadata can be compared with.
type Scalar interface{ cmp.Ordered | ~bool }

// Eq holds where the metadata at key equals value. Dots in a key reach into nested objects.
//
// Here and in the other comparisons, a number that a double cannot hold fails the call that is
// given the condition. To compare with null, or with a value of any type, use [NewCondition].
func Eq[T Scalar](key string, value T) *rearviewpb.MetadataCondition {
	return compare(key, rearviewpb.Op_OP_EQ, value)
}

// Ne is the opposite of [Eq]. It holds for a memory that lacks the key.
func Ne[T Scalar](key string, value T) *rearviewpb.MetadataCondition {
	return compare(key, rearviewpb.Op_OP_NE, value)
}

// Lt holds where the metadata at key is less than value.
func Lt[T cmp.Ordered](key string, value T) *rearviewpb.MetadataCondition {
	return compare(key, rearviewpb.Op_OP_LT, value)
}

// Lte holds where the metadata at key is less than or equal to value.
func Lte[T cmp.Ordered](key string, value T) *rearviewpb.MetadataCondition {
	return compare(key, rearviewpb.Op_OP_LTE, value)
}

// Gt holds where the metadata at key is greater than value.
func Gt[T cmp.Ordered](key string, value T) *rearviewpb.MetadataCondition {
	return compare(key, rearviewpb.Op_OP_GT, value)
}

// Gte holds where the metadata at key is greater than or equal to value.
func Gte[T cmp.Ordered](key string, value T) *rearviewpb.MetadataCondition {
	return compare(key, rearviewpb.Op_OP_GTE, value)
}

// In holds where the metadata at key equals one of values.
func In[T Scalar](key string, values ...T) *rearviewpb.MetadataCondition {
	list := &structpb.ListValue{}
	for _, value := range values {
		list.Values = append(list.Values, scalarValue(value))
	}
	return &rearviewpb.MetadataCondition{Key: key, Op: rearviewpb.Op_OP_IN, Value: structpb.NewListValue(list)}
}

// NewCondition compares the metadata at key with a value whose type is known only at run time.
// It converts and refuses values as [NewMetadata] does.
func NewCondition(key string, op rearviewpb.Op, value any) (*rearviewpb.MetadataCondition, error) {
	converted, err := newValue(value, "value")
	if err != nil {
		return nil, err
	}
	return &rearviewpb.MetadataCondition{Key: key, Op: op, Value: converted}, nil
}

func compare[T Scalar](key string, op rearviewpb.Op, value T) *rearviewpb.MetadataCondition {
	return &rearviewpb.MetadataCondition{Key: key, Op: op, Value: scalarValue(value)}
}

func scalarValue[T Scalar](value T) *structpb.Value {
	converted, f := toValue(reflect.ValueOf(value), 1)
	if f != nil {
		// Only a number can fail here. No call accepts NaN, so it is refused then, by its path.
		return structpb.NewNumberValue(math.NaN())
	}
	return converted
}
