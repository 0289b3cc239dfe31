package api

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/radialine/radialine/internal/memory"
)

const (
	// A transfer is slow if its average rate, in bytes per second, is below these after slowClientGracePeriod.
	// The upload rate is lower because uplinks are slower, and an aborted upload loses more work.
	minResponseRate, minUploadRate = 1 << 20, 64 << 10
	slowClientGracePeriod          = 2 * time.Second
)

// slowClientGuard keeps a slow upload or response from holding the budget. While such a transfer is blocked,
// the request's reservation is revocable: if another request or a job needs it, the transfer is aborted.
type slowClientGuard struct {
	memory  *requestMemory
	minRate float64
	start   time.Time
	timer   *time.Timer
	// isAborted is set once the reservation has been revoked.
	isAborted atomic.Bool

	// mu orders the timer's callback with disarm.
	mu        sync.Mutex
	isArmed   bool
	revocable *memory.Reservation
}

// arm guards one blocking read or write. transferredBytes counts the earlier ones. setDeadline must
// be able to interrupt the call from another goroutine.
func (g *slowClientGuard) arm(transferredBytes int64, setDeadline func(time.Time) error) {
	reservation := g.memory.getReservation()
	if reservation == nil {
		return
	}
	if g.start.IsZero() {
		g.start = time.Now()
	}
	allowedTime := slowClientGracePeriod + time.Duration(float64(transferredBytes)/g.minRate*float64(time.Second))
	g.mu.Lock()
	defer g.mu.Unlock()
	g.isArmed = true
	g.timer = time.AfterFunc(time.Until(g.start.Add(allowedTime)), func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if !g.isArmed {
			return
		}
		g.revocable = reservation
		reservation.SetRevocable(func() {
			g.isAborted.Store(true)
			_ = setDeadline(time.Now()) // If this fails, the connection is already closed.
		})
	})
}

func (g *slowClientGuard) disarm() {
	if g.timer == nil {
		return
	}
	g.timer.Stop()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.isArmed = false
	if g.revocable != nil {
		g.revocable.SetRevocable(nil)
		g.revocable = nil
	}
}
