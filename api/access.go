package api

import "net/http"

type accessResponse struct {
	KeysRequired bool     `json:"keys_required"`
	Scopes       []string `json:"scopes"`
}

// hasScope reports whether the request is authorized for scope.
func (s *Server) hasScope(r *request, scope scopes) bool {
	return len(s.Keys) == 0 || s.Keys.authorize(r.Request, scope) == nil
}

// getAccess lists the caller's scopes. A missing key is not an error here. An invalid key is rejected
// as on every other route, so that brute-force attempts appear in the log and the metrics.
func (s *Server) getAccess(w *responseWriter, r *request) error {
	response := accessResponse{KeysRequired: len(s.Keys) > 0, Scopes: []string{}}
	if response.KeysRequired && r.Header.Get("Authorization") != "" {
		if err := s.Keys.authorize(r.Request, anyKey); err != nil {
			return err
		}
	}
	for bit, name := range listScopeNames() {
		if s.hasScope(r, 1<<bit) {
			response.Scopes = append(response.Scopes, name)
		}
	}
	w.Header().Set("Cache-Control", "no-store")
	return w.sendJSON(http.StatusOK, response)
}
