package rearview

import (
	"crypto/tls"
	"crypto/x509"
	"os"
)

// TLS is the argument of [WithTLS]. Every field is optional, and the files are PEM.
type TLS struct {
	// CAFile holds the certificates to trust in place of the system's roots.
	CAFile string
	// CertFile and KeyFile hold a client certificate and its key. Set both or neither.
	CertFile, KeyFile string
	// ServerName is the name to expect of the server, if it is not the host in the address.
	ServerName string
}

func (t TLS) load() (*tls.Config, error) {
	config := &tls.Config{ServerName: t.ServerName}
	if t.CAFile != "" {
		pem, err := os.ReadFile(t.CAFile)
		if err != nil {
			return nil, invalidBecause("tls.ca_file", "cannot be read", err)
		}
		config.RootCAs = x509.NewCertPool()
		if !config.RootCAs.AppendCertsFromPEM(pem) {
			return nil, invalid("tls.ca_file", "holds no PEM certificate: "+t.CAFile)
		}
	}
	switch {
	case t.CertFile == "" && t.KeyFile == "":
	case t.KeyFile == "":
		return nil, invalid("tls.key_file", "is needed with a client certificate")
	case t.CertFile == "":
		return nil, invalid("tls.cert_file", "is needed with a client key")
	default:
		certificate, err := tls.LoadX509KeyPair(t.CertFile, t.KeyFile)
		if err != nil {
			return nil, invalidBecause("tls.cert_file", "cannot be loaded with its key", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	return config, nil
}
