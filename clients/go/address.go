package rearview

import (
	"fmt"
	"net"
	"net/url"
	"strconv"
	"strings"

	"google.golang.org/grpc/resolver"
)

// parseAddress returns the gRPC target that an address stands for.
func parseAddress(address string) (*url.URL, error) {
	if isHostAndPort(address) {
		// This looks the host up on each dial. gRPC's DNS resolver would keep a restarted
		// server's old IP address for 30 seconds, and a failed look-up for up to two minutes.
		return &url.URL{Scheme: "passthrough", Path: "/" + address}, nil
	}
	target, err := url.Parse(address)
	if err == nil && resolver.Get(target.Scheme) != nil && target.Path+target.Opaque != "" {
		return target, nil
	}
	return nil, invalid("address", fmt.Sprintf("must be HOST:PORT, such as %s, not %q", defaultAddress, address))
}

func isHostAndPort(address string) bool {
	host, port, err := net.SplitHostPort(address)
	if err != nil || host == "" || strings.ContainsAny(host, "/ \t\r\n") {
		return false
	}
	number, err := strconv.ParseUint(port, 10, 16)
	return err == nil && number > 0
}

func isThisMachine(target *url.URL) bool {
	endpoint := url.URL{Host: resolver.Target{URL: *target}.Endpoint()}
	host := strings.TrimSuffix(strings.ToLower(endpoint.Hostname()), ".")
	if ip := net.ParseIP(host); ip != nil {
		return ip.IsLoopback() || ip.IsUnspecified()
	}
	return host == "localhost" || strings.HasSuffix(host, ".localhost")
}
