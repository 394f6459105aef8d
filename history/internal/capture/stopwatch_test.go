package capture

import (
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestStopwatchTimesEachWaitFromItsOwnStart(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var told []string
		began := time.Now()
		w := &stopwatch{what: "rows", tell: func(message string) {
			told = append(told, fmt.Sprint(time.Since(began), ": ", message))
		}}
		for _, turn := range []struct{ waiting, working time.Duration }{{7, 0}, {7, 30}, {75, 0}, {11, 0}, {9, 0}} {
			w.start()
			time.Sleep(turn.waiting * time.Second)
			w.pause()
			time.Sleep(turn.working * time.Second)
		}
		w.stop()
		time.Sleep(time.Hour)
		want := []string{
			"54s: still waiting for rows, after 10s",
			"1m54s: still waiting for rows, after 1m10s",
			"2m9s: still waiting for rows, after 10s",
		}
		if !slices.Equal(told, want) {
			t.Errorf("told %q, want %q", told, want)
		}
	})
}
