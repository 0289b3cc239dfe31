package memory

import "slices"

// SetRevocable lets the budget take r's bytes back when another reservation needs them. The budget then
// calls abort under its lock, which must make r's owner free the memory promptly. A nil abort undoes this.
func (r *Reservation) SetRevocable(abort func()) {
	b := r.budget
	b.update(func() {
		b.revocable = slices.DeleteFunc(b.revocable, func(other revocable) bool { return other.reservation == r })
		if abort != nil {
			b.revocable = append(b.revocable, revocable{r, abort})
		}
	})
}

type revocable struct {
	reservation *Reservation
	abort       func()
}

// ensureFreeBytes reports whether bytes are free, after it has revoked the oldest revocable reservations
// that this requires. It revokes none if all of them would not suffice. The caller holds b.mu.
func (b *Budget) ensureFreeBytes(bytes int64) bool {
	availableBytes := b.size - b.used
	for _, candidate := range b.revocable {
		availableBytes += candidate.reservation.held
	}
	if bytes > availableBytes {
		return false
	}
	for bytes > b.size-b.used {
		oldest := b.revocable[0]
		b.revocable = slices.Delete(b.revocable, 0, 1)
		oldest.reservation.add(-oldest.reservation.held)
		oldest.abort()
	}
	return true
}
