// Package memory divides a fixed byte budget among uploads and jobs, which reserve an estimate before they
// allocate.
package memory

import (
	"context"
	"slices"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/radialine/radialine/internal/fault"
)

// smallFraction is the divisor of the budget that gives the largest small reservation.
const smallFraction = 8

// Budget is a pool of reservable bytes. It and its reservations are safe for concurrent use.
type Budget struct {
	size int64
	flag string

	mu        sync.Mutex
	used      int64
	waiters   []*waiter
	revocable []revocable
	// generation is incremented whenever another waiter becomes the first. earlierBytes is held by
	// the reservations of previous generations, which preceded that waiter.
	generation   int
	earlierBytes int64
}

type waiter struct {
	reservation *Reservation
	bytes       int64
	granted     chan struct{}
	isFirst     bool
}

// NewBudget returns a budget whose errors name flag as the way to raise it.
func NewBudget(bytes int64, flag string) *Budget { return &Budget{size: bytes, flag: flag} }

// Size returns the bytes in the budget.
func (b *Budget) Size() int64 { return b.size }

// MaxSmallBytes returns the size of the largest small reservation.
func (b *Budget) MaxSmallBytes() int64 { return b.size / smallFraction }

// IsSmall reports whether a reservation of this size may overtake a waiter that is blocked anyway.
func (b *Budget) IsSmall(bytes int64) bool { return bytes <= b.MaxSmallBytes() }

// Used returns the bytes reserved now.
func (b *Budget) Used() int64 {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.used
}

// Check returns a TooLarge fault if bytes exceeds the whole budget.
func (b *Budget) Check(bytes int64) error {
	if bytes >= 0 && bytes <= b.size {
		return nil
	}
	return fault.New(fault.TooLarge, "this needs at least %s of memory, and jobs and uploads share %s; "+
		"send fewer rows or columns, ask for a smaller model, or raise %s", formatBytes(bytes), formatBytes(b.size), b.flag)
}

func formatBytes(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

// Open returns an empty reservation.
func (b *Budget) Open() *Reservation { return &Reservation{budget: b} }

// Wait blocks until it can reserve bytes. The caller must hold no other reservation, or two waiters
// could deadlock.
func (b *Budget) Wait(ctx context.Context, bytes int64) (*Reservation, error) {
	if err := b.Check(bytes); err != nil {
		return nil, err
	}
	w := &waiter{reservation: b.Open(), bytes: bytes, granted: make(chan struct{})}
	b.update(func() { b.waiters = append(b.waiters, w) })
	select {
	case <-w.granted:
		return w.reservation, nil
	case <-ctx.Done():
		b.update(func() { b.waiters = slices.DeleteFunc(b.waiters, func(other *waiter) bool { return other == w }) })
		w.reservation.Release()
		return nil, ctx.Err()
	}
}

// update runs edit under the lock, and then grants the waiters that canGrant allows, oldest first.
func (b *Budget) update(edit func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	edit()
	for i := 0; i < len(b.waiters); {
		w := b.waiters[i]
		if i == 0 && !w.isFirst {
			w.isFirst = true
			b.generation++
			b.earlierBytes = b.used
		}
		if !b.canGrant(w.reservation, w.bytes) {
			i++
			continue
		}
		b.waiters = slices.Delete(b.waiters, i, i+1)
		w.reservation.add(w.bytes)
		close(w.granted)
	}
}

// canGrant reports whether r may grow by bytes now. It implements backfilling: a reservation that is
// newer than the first waiter may use only what that waiter will not need, unless it is small and
// the earlier reservations still block the waiter. Thus no stream of requests can starve a waiter.
func (b *Budget) canGrant(r *Reservation, bytes int64) bool {
	if !b.ensureFreeBytes(bytes) {
		return false
	}
	if bytes <= 0 || len(b.waiters) == 0 || b.waiters[0].reservation == r || r.isEarlier() {
		return true
	}
	spareBytes := b.size - b.waiters[0].bytes
	return b.used-b.earlierBytes+bytes <= spareBytes || b.earlierBytes > spareBytes && b.IsSmall(r.held+bytes)
}

// Reservation is the part of a budget that one request or job holds.
type Reservation struct {
	budget *Budget
	// These fields are guarded by budget.mu. generation is the budget's when held became positive.
	held       int64
	generation int
}

func (r *Reservation) isEarlier() bool { return r.held > 0 && r.generation < r.budget.generation }

func (r *Reservation) add(bytes int64) {
	if r.isEarlier() {
		r.budget.earlierBytes += bytes
	} else {
		r.generation = r.budget.generation
	}
	r.held += bytes
	r.budget.used += bytes
}

// Grow reserves more bytes, or releases some if bytes is negative. It never blocks: the fault is TooLarge if the
// total can never fit, and Busy if it does not fit now.
func (r *Reservation) Grow(bytes int64) (err error) {
	b := r.budget
	b.update(func() {
		if b.canGrant(r, bytes) {
			r.add(max(bytes, -r.held))
			return
		}
		err = b.Check(r.held + bytes)
		if err == nil {
			committed := b.used - r.held
			if len(b.waiters) > 0 {
				committed = min(committed+b.waiters[0].bytes, b.size)
			}
			err = fault.New(fault.Busy, "other uploads and jobs hold or wait for %s of the %s of memory that they share; try again later, or raise %s",
				formatBytes(committed), formatBytes(b.size), b.flag)
		}
	})
	return err
}

// Split moves up to bytes into a new reservation, which can outlive r.
func (r *Reservation) Split(bytes int64) *Reservation {
	part := r.budget.Open()
	r.budget.update(func() {
		part.generation = r.generation
		part.held = min(bytes, r.held)
		r.held -= part.held
	})
	return part
}

// HeldBytes returns the bytes that r holds.
func (r *Reservation) HeldBytes() int64 {
	r.budget.mu.Lock()
	defer r.budget.mu.Unlock()
	return r.held
}

// Release returns all of r's bytes to the budget. It is idempotent.
func (r *Reservation) Release() { r.budget.update(func() { r.add(-r.held) }) }
