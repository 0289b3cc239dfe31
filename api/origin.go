package api

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/radialine/radialine/internal/fault"
)

// checkOrigin protects a server without keys from cross-site request forgery and DNS rebinding.
func (s *Server) checkOrigin(r *http.Request) error {
	if host := (&url.URL{Host: r.Host}).Hostname(); !s.isAllowedHost(host) {
		return fault.New(fault.Forbidden,
			"without API keys this server does not accept the host name %.80q; add it to --allowed-hosts, or set --api-keys", host)
	}
	if isCrossOrigin(r) {
		return fault.New(fault.Forbidden, "without API keys this server rejects cross-origin requests; set --api-keys")
	}
	return nil
}

// isAllowedHost accepts AllowedHosts, and names that public DNS cannot resolve.
func (s *Server) isAllowedHost(host string) bool {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if host == "" || host == "localhost" || s.Anonymous && !strings.Contains(host, ".") {
		return true
	}
	if address, err := netip.ParseAddr(host); err == nil && (s.Anonymous || address.IsLoopback() || address.IsUnspecified()) {
		return true
	}
	return slices.ContainsFunc(s.AllowedHosts, func(allowed string) bool {
		return allowed == "*" || strings.EqualFold(allowed, host)
	})
}

// isCrossOrigin reports whether a browser sent r from another origin, other than by top-level
// navigation. Unlike http.CrossOriginProtection, it also covers GET requests.
func isCrossOrigin(r *http.Request) bool {
	switch r.Header.Get("Sec-Fetch-Site") {
	case "same-origin", "none":
		return false
	case "":
		origin := r.Header.Get("Origin")
		_, host, _ := strings.Cut(origin, "://")
		return origin != "" && !strings.EqualFold(host, r.Host)
	default:
		return r.Method != http.MethodGet || r.Header.Get("Sec-Fetch-Mode") != "navigate"
	}
}
