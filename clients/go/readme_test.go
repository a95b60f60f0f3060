package rearview_test

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// The examples are compiled, so the snippets are too. `make quick-start` runs the whole program.
func TestEachSnippetOfTheReadmeIsInAnExample(t *testing.T) {
	readme, err := os.ReadFile("README.md")
	must(t, err)
	examples, err := os.ReadFile("example_test.go")
	must(t, err)
	words := func(code []byte) string { return strings.Join(strings.Fields(string(code)), " ") }
	blocks := regexp.MustCompile("(?s)```go\\s(.*?)```").FindAllSubmatch(readme, -1)
	if len(blocks) == 0 {
		t.Fatal("found no snippets")
	}
	for _, block := range blocks {
		if snippet := words(block[1]); !strings.HasPrefix(snippet, "package main") && !strings.Contains(words(examples), snippet) {
			t.Errorf("example_test.go lacks:\n%s", block[1])
		}
	}
}
