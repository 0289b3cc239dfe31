package api

import (
	"net/http"

	"github.com/radialine/radialine/internal/fault"
)

type healthResponse struct {
	Status   string `json:"status"`
	Database string `json:"database"`
	Version  string `json:"version"`
}

func (s *Server) getHealth(w *responseWriter, _ *request) error {
	response := healthResponse{Status: "ok", Database: "up", Version: s.Version}
	if !s.Store.IsUp() {
		response.Database = "down"
	}
	return w.sendJSON(http.StatusOK, response)
}

// getReadiness does not depend on the database: cached models work without it, and an outage must
// not remove every replica from the load balancer at once.
func (s *Server) getReadiness(w *responseWriter, r *request) error {
	if err := s.checkReady(); err != nil {
		return err
	}
	return s.getHealth(w, r)
}

func (s *Server) checkReady() error {
	if s.draining.Load() {
		return fault.New(fault.Unavailable, "this replica is shutting down; retry on another")
	}
	return nil
}
