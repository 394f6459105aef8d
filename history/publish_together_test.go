package history_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source"
)

// daysOfShelves returns a history in which keys come, go, return and repeat, and in
// which tables stay as they are, break off or are large.
func daysOfShelves() (days []history.Request) {
	random := rand.New(rand.NewPCG(1, 2))
	tables := map[string]source.Source{}
	for day := range 8 {
		today := shelf{tables: map[string]source.Source{}}
		for n := range 12 {
			name := fmt.Sprint("table", n)
			if tables[name] == nil || random.IntN(4) > 0 {
				tables[name] = randomGrid(random)
			}
			today.tables[name] = tables[name]
		}
		today.tables["table5-large"] = grid("id,v " + fmt.Sprint(day/2, ",") + strings.Repeat("v", 3<<20))
		days = append(days, withID(fmt.Sprint("day", day), askValues(today, "id")))
	}
	return days
}

func randomGrid(random *rand.Rand) source.Table {
	text := "id,v"
	for range random.IntN(30) {
		text += fmt.Sprintf(" %d,%d", random.IntN(60), random.IntN(3))
	}
	if random.IntN(5) == 0 {
		text += " !"
	}
	return grid(text)
}

func TestDatasetsMergedSideBySideGetTheSameIDs(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	days := daysOfShelves()
	exports := map[int]string{}
	for _, cores := range []int{1, 4} {
		runtime.GOMAXPROCS(cores)
		r := newRig(t, history.Options{})
		var out strings.Builder
		for _, q := range days {
			fmt.Fprintf(&out, "%+v\n", r.capture(q).Datasets)
			noError(t, r.Export(t.Context(), &out, history.Scope{}, history.Ref(q.ID)))
		}
		r.wantSound()
		exports[cores] = observedAt.ReplaceAllString(out.String(), "")
	}
	wantSameText(t, exports[4], exports[1])
}
