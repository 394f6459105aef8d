package temporal_test

import (
	"context"
	"fmt"
	"log"

	"go.temporal.io/sdk/client"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/job"
	"github.com/pipewhy/pwhist/history/temporal"
)

func ExampleStart() {
	ctx := context.Background()
	file, err := job.Load("pwhist.yaml")
	if err != nil {
		log.Fatal(err)
	}
	c, err := client.Dial(client.Options{HostPort: "temporal.example:7233"})
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()

	var verdict temporal.Verdict
	run, err := temporal.Start(ctx, c, temporal.DefaultTaskQueue, temporal.Input{
		Job: file.Jobs[0], PartsAt: "s3://scratch/parts",
		Gate: history.Gate{Budget: &history.Budget{Total: "2%"}},
	})
	if err == nil {
		err = run.Get(ctx, &verdict)
	}
	fmt.Println(verdict.SnapshotID, verdict.Outcome, err)
}

func ExampleInput_Validate() {
	for _, url := range []string{"postgres://reader:hunter2@db/shop", "postgres://reader:${SHOP_PASSWORD}@db/shop"} {
		in := temporal.Input{
			Job:     job.Job{Sources: []job.Source{{Name: "shop", Location: url}}, Expand: true},
			PartsAt: "s3://scratch/parts",
		}
		fmt.Println("safe to send:", in.Validate() == nil)
	}
	// Output:
	// safe to send: false
	// safe to send: true
}
