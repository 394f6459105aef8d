package store

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/store/run"
	"github.com/pipewhy/pwhist/tests/expect"
)

// changingDays has a first day, a few changes, a new base and keys that come back.
func changingDays() (days []rows) {
	random := rand.New(rand.NewPCG(1, 2))
	all := rows{}
	keys := make([]string, 16_000)
	for i := range keys {
		keys[i] = fmt.Sprintf("%016x", random.Uint64())
		all[keys[i]] = strings.Repeat("v", random.IntN(400))
	}
	for day, changed := range []int{0, 1, 100, 1, 1} {
		today := rows{}
		for _, key := range keys {
			if random.IntN(100) < changed {
				all[key] += fmt.Sprint(day)
			}
			if random.IntN(50) > 0 {
				today[key] = all[key]
			}
		}
		days = append(days, today)
	}
	return days
}

// digestOfRuns covers every stored byte of the runs, and so the records' numbers and the ends of blocks.
func digestOfRuns(s *Store) (string, error) {
	digest := sha256.New()
	err := s.view(func(t txn) error {
		names, err := t.names(shop.in(runsBucket), "")
		for i := 0; i < len(names) && err == nil; i++ {
			err = t.each(shop.in(runsBucket).in(names[i]), "", func(_, sealed []byte) error {
				_, err := digest.Write(sealed)
				return err
			})
		}
		fmt.Fprint(digest, names)
		return err
	})
	return fmt.Sprintf("%x", digest.Sum(nil)), err
}

func TestRunsDependOnNeitherCoresNorMemory(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	days := changingDays()
	var first string
	for _, machine := range []struct{ cores, memory int }{{1, ampleMemory}, {3, 2 << 20}, {64, ampleMemory}} {
		runtime.GOMAXPROCS(machine.cores)
		at := newSite(t)
		at.memory = machine.memory
		for day, today := range days {
			check(t, at.capture(fmt.Sprint(day), orders(today)))
		}
		check(t, at.use(Read, func(s *Store, _ *run.Scratch) error {
			digest := expect.Must(digestOfRuns(s))
			if first == "" {
				first = digest
			}
			expect.Equal(t, digest, first)
			return nil
		}))
	}
}
