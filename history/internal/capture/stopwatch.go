package capture

import (
	"fmt"
	"sync"
	"time"
)

// A wait for a source is told of after firstNotice, and then at every nextNotice.
const (
	firstNotice = 10 * time.Second
	nextNotice  = time.Minute
)

// A stopwatch tells of a long wait for one thing. Most waits last microseconds, and hold
// up every worker. So its timer runs on from one to the next, and then sees whether one is due.
type stopwatch struct {
	what string
	// tell is nil if nobody listens.
	tell func(message string)

	mu sync.Mutex
	// since is zero between waits, and due is how long this one may last before the next notice.
	since time.Time
	due   time.Duration
	timer *time.Timer
}

func (w *stopwatch) start() {
	if w.tell == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Now()
	if w.timer == nil {
		w.timer = time.AfterFunc(firstNotice, w.ring)
	} else if w.due > firstNotice {
		w.timer.Reset(firstNotice)
	}
	w.due = firstNotice
}

// pause ends a wait that others will follow.
func (w *stopwatch) pause() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Time{}
}

// stop ends the last wait.
func (w *stopwatch) stop() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Time{}
	if w.timer != nil {
		w.timer.Stop()
	}
}

func (w *stopwatch) ring() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.since.IsZero() {
		w.timer = nil
		return
	}
	waited := time.Since(w.since)
	if waited >= w.due {
		w.tell(fmt.Sprintf("still waiting for %s, after %s", w.what, w.due))
		w.due += nextNotice
	}
	w.timer.Reset(w.due - waited)
}
