package ahead

import (
	"context"
	"errors"
	"runtime"
	"sync"
	"testing"

	"github.com/pipewhy/pwhist/tests/expect"
)

// A shelf is files that are their own numbers.
type shelf struct {
	weight int64

	mu sync.Mutex
	// open has the limit of each file that is neither taken nor discarded.
	open        map[int]int64
	early, most int64
}

func (s *shelf) queue() *Queue[int] {
	s.open = map[int]int64{}
	return &Queue[int]{Count: 100, Limit: 1 << 20, Early: func(i int) bool { return i%10 != 5 }, Open: s.openFile, Discard: s.forget}
}

var errGone = errors.New("it is gone")

func (s *shelf) openFile(ctx context.Context, i int) (int, error) {
	limit, early := From(ctx).Early()
	switch {
	case i == 20:
		return 0, errGone
	case early && i == 30:
		return 0, ErrTooEarly
	case early && i%10 == 5:
		return 0, errors.New("it had to wait for its turn")
	case s.weight > 0:
		From(ctx).Weigh(s.weight)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open[i] = limit
	if early {
		s.early++
	}
	s.most = max(s.most, int64(len(s.open)))
	return i, nil
}

func (s *shelf) forget(i int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.open, i)
}

func TestFilesComeInTurnAndNoneIsLeftOpen(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for weight, depth := range map[int64]int64{0: 0, 1000: 8, 1 << 30: 1} {
		s := &shelf{weight: weight}
		q := s.queue()
		for i := range 60 {
			if i%7 == 3 {
				continue
			}
			got, err := q.Take(t.Context(), i)
			if i == 20 {
				expect.Equal(t, err, errGone)
				continue
			}
			expect.NoError(t, err)
			expect.Equal(t, got, i)
			s.forget(i)
		}
		q.Close()
		expect.Equal(t, len(s.open), 0)
		expect.Equal(t, s.most <= depth+1, true)
		expect.Equal(t, s.early > 30, depth > 0)
	}
}
