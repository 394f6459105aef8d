// Command gates measures the learned gate on simulated pipelines, and prints the
// figures that docs/accuracy.md publishes.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/tests/pipeline"
	"github.com/pipewhy/pwhist/tests/pipeline/trial"
)

func main() {
	pipelines := flag.Int("pipelines", 30, "how many pipelines to run")
	nights := flag.Int("nights", 60, "how many nights each has")
	scale := flag.Float64("scale", 1, "multiply the sizes of the tables by this")
	tuning := flag.Bool("tuning", false, "use the shapes and seeds that are for tuning")
	keysOnly := flag.Bool("keys-only", false, "retain records, and no values")
	unattended := flag.Bool("unattended", false, "never accept a false alarm")
	verbose := flag.Bool("v", false, "list each false alarm and each miss")
	flag.Parse()

	opts := trial.Options{Rules: history.Rules{KeepValues: !*keysOnly}, Unattended: *unattended}
	var result trial.Result
	// An interrupt ends the run after the pipeline under way, with the figures so far.
	interrupted, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	for n := 0; n < *pipelines && interrupted.Err() == nil; n++ {
		config := pipeline.Reporting(n)
		if *tuning {
			config = pipeline.Tuning(n)
		}
		config.Nights = *nights
		config.Scale = *scale
		if err := run(&result, config, opts); err != nil {
			log.Fatal(err)
		}
		log.Printf("ran %d of %d pipelines", n+1, *pipelines)
	}
	report(&result)
	if *verbose {
		for _, line := range result.Errors {
			fmt.Println(line)
		}
	}
}

func run(result *trial.Result, config pipeline.Config, opts trial.Options) (err error) {
	dir, err := os.MkdirTemp("", "pwhist-gates")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	store, err := history.Open(filepath.Join(dir, "pwhist.db"), history.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, store.Close()) }()
	return result.Run(context.Background(), store, config, opts)
}

func report(r *trial.Result) {
	fmt.Println("False alarms on clean nights:  ", r.Clean)
	fmt.Println("False alarms on mending nights:", r.Mending)
	fmt.Println("Caught on the first night:     ", r.First)
	fmt.Println("Caught on later nights:        ", r.Later)
	fmt.Println("\n| Fault | First night | Later nights |\n|---|---|---|")
	for _, kind := range pipeline.Kinds() {
		if c := r.ByKind[kind]; c != nil {
			fmt.Printf("| %s | %v | %v |\n", kind, c.First, c.Later)
		}
	}
}
