//go:build unix

package recipes

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/tests/servers"
)

func TestWorkersLeavePartsForTheCommit(t *testing.T) {
	s3 := servers.MinIO(t)
	lake, scratch := s3.Bucket(t), s3.Bucket(t)
	site := func() *site {
		s := newSite(t)
		s.env = append(append(s.env, s3.Env()...),
			"PWHIST_STORE="+s.store, "ORDERS_LAKE=s3://"+lake+"/orders", "ORDERS_PARTS=s3://"+scratch+"/parts")
		return s
	}
	upload := func(day, csv string) {
		lines := strings.Split(strings.TrimSpace(csv), "\n")
		for i, row := range lines[1:] {
			s3.Put(t, lake, fmt.Sprintf("orders/%s/%d.csv", day, i), []byte(lines[0]+"\n"+row+"\n"))
		}
	}
	work := func(day string, shares ...string) {
		for _, share := range shares {
			worker := site()
			worker.run(0, example(t, "workers/part.sh"), day, share, "3")
			if left, err := os.ReadDir(worker.dir); err != nil || len(left) > 0 {
				t.Errorf("a worker left %v behind: %v", left, err)
			}
		}
	}
	keeper, commit := site(), example(t, "workers/commit.sh")

	upload("2026-03-02", sample(t, "mon"))
	work("2026-03-02", "1", "2", "3")
	keeper.run(0, commit, "2026-03-02")

	t.Log("lost rows, and a repeat of that commit")
	upload("2026-03-04", truncated(sample(t, "mon")))
	work("2026-03-04", "1", "2", "3")
	for range 2 {
		stdout, _ := keeper.run(1, commit, "2026-03-04")
		wantText(t, stdout, "6 rows removed, and the limit is 1")
	}

	t.Log("a backfill, in which one worker runs twice and one is late")
	upload("2026-03-03", sample(t, "tue"))
	keeper.run(2, commit, "2026-03-03")
	work("2026-03-03", "3", "1", "1")
	keeper.run(2, commit, "2026-03-03")
	keeper.wantDays("2026-03-02", "2026-03-04")
	work("2026-03-03", "2")
	stdout, _ := keeper.run(0, commit, "2026-03-03")
	wantText(t, stdout, "orders-2026-03-02 -> orders-2026-03-03", "2 changed, 1 added, 1 removed, 5 same")

	t.Log("a worker that meets a broken file")
	upload("2026-03-05", sample(t, "wed")+`1010,"Yew`)
	site().run(3, example(t, "workers/part.sh"), "2026-03-05", "1", "1")
	keeper.run(2, commit, "2026-03-05")
	keeper.wantDays("2026-03-02", "2026-03-03", "2026-03-04")

	t.Log("the lost rows are still lost")
	upload("2026-03-06", truncated(sample(t, "mon")))
	work("2026-03-06", "1", "2", "3")
	stdout, _ = keeper.run(1, commit, "2026-03-06")
	wantText(t, stdout, "orders-2026-03-03 -> orders-2026-03-06")
}
