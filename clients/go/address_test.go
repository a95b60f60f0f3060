package rearview

import "testing"

func TestAddressesAndWhichOfThemSkipTheProxy(t *testing.T) {
	for address, local := range map[string]bool{
		"127.0.0.1:50051":        true,
		"[::1]:50051":            true,
		"0.0.0.0:50051":          true,
		"LOCALHOST.:1":           true,
		"db.localhost:1":         true,
		"dns:///localhost:50051": true,
		"dns:///localhost":       true,
		"dns:50051":              false,
		"memory.example:443":     false,
		"[2001:db8::1%eth0]:1":   false,
		"unix:///run/r.sock":     false,
		"unix:r.sock":            false,
	} {
		target, err := parseAddress(address)
		if err != nil {
			t.Errorf("%s: %v", address, err)
		} else if isThisMachine(target) != local {
			t.Errorf("%s: isThisMachine = %v", address, !local)
		}
	}
}

func TestBadAddresses(t *testing.T) {
	for _, address := range []string{"", "localhost", ":1", "host:0", "host:65536", "host:http", "http://host:1", "a b:1", "::1:1", "dns:"} {
		if target, err := parseAddress(address); err == nil {
			t.Errorf("%q was read as %s", address, target)
		}
	}
}
