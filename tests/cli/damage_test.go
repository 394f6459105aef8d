package cli

import (
	"math/rand/v2"
	"strings"
	"testing"

	bolt "go.etcd.io/bbolt"

	"github.com/pipewhy/pwhist/tests/expect"
	"github.com/pipewhy/pwhist/tests/workload"
)

func TestOtherFilesAreRefusedAndLeftAlone(t *testing.T) {
	t.Parallel()
	f := newFolder(t).copySamples()
	db, err := bolt.Open(f.path("foreign.db"), 0o600, nil)
	expect.NoError(t, err)
	expect.NoError(t, db.Update(func(tx *bolt.Tx) error {
		_, err := tx.CreateBucket([]byte("theirs"))
		return err
	}))
	expect.NoError(t, db.Close())
	f.write("empty.db", "")
	f.write("noise.db", strings.Repeat("not a store\n", 5000))
	for _, name := range []string{"foreign.db", "empty.db", "noise.db", "mon.csv"} {
		before := f.read(name)
		for _, line := range []string{"log", "diff", "show", "timeline orders", "forget --keep-last 1", "compact", "migrate", "backup copy", "capture tue.csv"} {
			contains(t, f.run(2, line+" --store "+name).stderr, name)
		}
		f.command("verify --store "+name).start().wait(1, 2)
		if f.read(name) != before {
			t.Errorf("%s was changed", name)
		}
	}
}

func TestDamageGivesTheRightAnswerOrAnError(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	for day := range uint64(2) {
		f.writeOrders("orders.csv", workload.Orders{Rows: 2000, Day: day})
		f.run(0, "capture orders.csv --key id --keep-values")
	}
	f.run(0, "compact")
	const question = "drill orders --all --format csv"
	sound, want := f.read("pwhist.db"), f.run(1, question).stdout
	used := len(strings.TrimRight(sound, "\x00"))
	random, found := rand.New(rand.NewPCG(5, 6)), 0
	for i := range 24 {
		damaged := []byte(sound)
		switch at := random.IntN(used); i % 3 {
		case 0:
			damaged = damaged[:at]
		case 1:
			damaged[at] ^= 1 << random.IntN(8)
		case 2:
			clear(damaged[at&^4095:][:64])
		}
		f.write("pwhist.db", string(damaged))
		r := f.command(question).start().wait(1, 2)
		if r.exit == 1 && r.stdout != want {
			t.Errorf("damage %d changes the answer", i)
		}
		verified := f.command("verify --format "+[]string{"text", "json"}[i%2]).start().wait(0, 1, 2)
		if verified.exit == 1 {
			found++
		} else if verified.exit == 0 && r.exit == 2 {
			t.Errorf("verify misses damage %d: %s", i, r.stderr)
		}
		f.command([]string{"capture orders.csv --key id --keep-values", "compact", "export", "timeline orders"}[i%4]).start().wait(0, 2)
	}
	if found < 8 {
		t.Errorf("verify found damage only %d times", found)
	}
}
