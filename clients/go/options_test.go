package rearview_test

import (
	"os"
	"path/filepath"
	"testing"

	"rearview.local/rearview"
)

func TestTheEnvironmentGivesTheDefaults(t *testing.T) {
	describe := func(opts ...rearview.Option) string {
		client, err := rearview.NewClient(opts...)
		must(t, err)
		defer client.Close()
		return client.String()
	}
	t.Setenv("REARVIEW_ADDRESS", "")
	t.Setenv("REARVIEW_NAMESPACE", "")
	wantEqual(t, "client", describe(), `rearview.Client(127.0.0.1:50051, namespace "")`)

	t.Setenv("REARVIEW_ADDRESS", "localhost:7")
	t.Setenv("REARVIEW_NAMESPACE", "bob")
	wantEqual(t, "client", describe(), `rearview.Client(localhost:7, namespace "bob")`)
	wantEqual(t, "client", describe(rearview.WithAddress("[::1]:8"), rearview.WithNamespace("eve")), `rearview.Client([::1]:8, namespace "eve")`)

	t.Setenv("REARVIEW_API_KEY", "密钥")
	_, err := rearview.NewClient()
	wantInvalid(t, err, "api_key")
}

func TestBadOptionsAreRefusedByName(t *testing.T) {
	junk := filepath.Join(t.TempDir(), "junk.pem")
	must(t, os.WriteFile(junk, []byte("junk"), 0o600))
	for _, test := range []struct {
		field  string
		option rearview.Option
	}{
		{"address", rearview.WithAddress("")},
		{"timeout", rearview.WithTimeout(0)},
		{"write_timeout", rearview.WithWriteTimeout(-1)},
		{"retry_timeout", rearview.WithRetryTimeout(-1)},
		{"tls.ca_file", rearview.WithTLS(rearview.TLS{CAFile: junk})},
		{"tls.ca_file", rearview.WithTLS(rearview.TLS{CAFile: junk + ".missing"})},
		{"tls.key_file", rearview.WithTLS(rearview.TLS{CertFile: junk})},
		{"tls.cert_file", rearview.WithTLS(rearview.TLS{KeyFile: junk})},
		{"tls.cert_file", rearview.WithTLS(rearview.TLS{CertFile: junk, KeyFile: junk})},
	} {
		_, err := rearview.NewClient(test.option)
		wantInvalid(t, err, test.field)
	}
}
