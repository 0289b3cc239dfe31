package store

import "sync"

// The notification topics. Each job's id is also a topic. A notification has no payload.
const (
	modelsTopic  = "models"
	garbageTopic = "garbage"
)

// WatchJob notifies when a job may have finished, on any replica. The caller must call stop.
func (s *Store) WatchJob(id string) (changed <-chan struct{}, stop func()) {
	return s.pubSub.subscribe(id)
}

// WatchModels notifies when a version or an alias may have changed, on any replica.
func (s *Store) WatchModels() (changed <-chan struct{}, stop func()) {
	return s.pubSub.subscribe(modelsTopic)
}

// WatchGarbage notifies when a deletion may have left unreferenced data for Sweep.
func (s *Store) WatchGarbage() (changed <-chan struct{}, stop func()) {
	return s.pubSub.subscribe(garbageTopic)
}

// pubSub delivers notifications to this process's subscribers. Pending notifications are coalesced.
type pubSub struct {
	mu          sync.Mutex
	subscribers map[string]map[chan struct{}]bool
}

func (s *pubSub) subscribe(topic string) (<-chan struct{}, func()) {
	subscriber := make(chan struct{}, 1)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.subscribers == nil {
		s.subscribers = map[string]map[chan struct{}]bool{}
	}
	if s.subscribers[topic] == nil {
		s.subscribers[topic] = map[chan struct{}]bool{}
	}
	s.subscribers[topic][subscriber] = true
	return subscriber, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.subscribers[topic], subscriber)
		if len(s.subscribers[topic]) == 0 {
			delete(s.subscribers, topic)
		}
	}
}

func (s *pubSub) publish(topic string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	notifySubscribers(s.subscribers[topic])
}

// publishAllExcept notifies the subscribers of every other topic, in place of notifications that were not received.
func (s *pubSub) publishAllExcept(excludedTopic string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for topic, subscribers := range s.subscribers {
		if topic != excludedTopic {
			notifySubscribers(subscribers)
		}
	}
}

func notifySubscribers(subscribers map[chan struct{}]bool) {
	for subscriber := range subscribers {
		select {
		case subscriber <- struct{}{}:
		default:
		}
	}
}
