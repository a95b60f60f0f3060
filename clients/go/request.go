package rearview

import (
	"crypto/rand"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"rearview.local/rearview/rearviewpb"
)

const (
	namespaceField protoreflect.Name = "namespace"
	keyField       protoreflect.Name = "idempotency_key"
	pageTokenField protoreflect.Name = "page_token"
)

// prepare returns a shallow copy of req with its namespace and idempotency key filled in, if it has
// such fields, and the error if that copy must not be sent.
func prepare[M proto.Message](req M, namespace string) (M, *Error) {
	req = shallowCopy(req)
	if isBlank(req, keyField) {
		setText(req, keyField, rand.Text())
	}
	if isBlank(req, namespaceField) {
		if _, ok := any(req).(*rearviewpb.DeleteNamespaceRequest); ok {
			return req, invalid("namespace",
				"is empty: set it in the request, as DeleteNamespace never takes that of the client or of a view")
		}
		if namespace == "" && needsNamespace(req) {
			return req, invalid("namespace",
				"is empty: set it in the request, or with WithNamespace, ForNamespace or REARVIEW_NAMESPACE")
		}
		setText(req, namespaceField, namespace)
	}
	return req, checkSendable(req, "")
}

func needsNamespace(req proto.Message) bool {
	batch, ok := req.(*rearviewpb.BatchSearchRequest)
	return !ok || slices.ContainsFunc(batch.GetSearches(), func(search *rearviewpb.SearchRequest) bool {
		return search.GetNamespace() == ""
	})
}

// shallowCopy shares the lists and messages that m holds. A nil m gives an empty message.
func shallowCopy[M proto.Message](m M) M {
	from := m.ProtoReflect()
	to := from.New()
	for field, value := range from.Range {
		to.Set(field, value)
	}
	to.SetUnknown(from.GetUnknown())
	return to.Interface().(M)
}

func fieldNamed(m proto.Message, name protoreflect.Name) protoreflect.FieldDescriptor {
	return m.ProtoReflect().Descriptor().Fields().ByName(name)
}

// isBlank reports whether m has such a field, and leaves it empty.
func isBlank(m proto.Message, name protoreflect.Name) bool {
	return fieldNamed(m, name) != nil && getText(m, name) == ""
}

// getText returns "" if m has no such field.
func getText(m proto.Message, name protoreflect.Name) string {
	if field := fieldNamed(m, name); field != nil {
		return m.ProtoReflect().Get(field).String()
	}
	return ""
}

func setText(m proto.Message, name protoreflect.Name, text string) {
	m.ProtoReflect().Set(fieldNamed(m, name), protoreflect.ValueOfString(text))
}
