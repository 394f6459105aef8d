package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"

	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/output"
	"github.com/pipewhy/pwhist/history/report"
)

func mend(ctx context.Context, store *history.Store, url string) error {
	traced, err := store.Why(ctx, "finance", history.WhyOptions{})
	if err != nil {
		return err
	}
	fmt.Println(traced.Summary())
	if len(traced.Origins) == 0 {
		return nil
	}
	origin := &traced.Origins[0]
	fmt.Println(origin.PathText())
	for _, number := range origin.Telling {
		fmt.Println(origin.Explanation.Findings[number-1])
	}
	if err := writeReport(ctx, store); err != nil {
		return err
	}
	if origin.Undo == nil {
		return errors.New("no patch can undo that")
	}
	patch, err := store.Patch(ctx, origin.Name, *origin.Undo)
	if err != nil {
		return err
	}
	defer patch.Close()
	fmt.Println(patch.Updated, "rows to update")
	return apply(ctx, patch, url)
}

func writeReport(ctx context.Context, store *history.Store) error {
	page, err := report.Build(ctx, store, report.Options{Between: history.Between{Before: history.LastPassed}})
	if err != nil {
		return err
	}
	fmt.Println(page.Summary())
	file := output.File{Path: "incident.html", Kind: output.Report}
	return file.Write(ctx, func(f *os.File) error { return page.Write(f) })
}

func apply(ctx context.Context, patch *history.Patch, url string) error {
	db, err := sql.Open("pgx", url)
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Conn(ctx) // the statements are one transaction
	if err != nil {
		return err
	}
	defer conn.Close()
	for statement, err := range patch.Statements() {
		if err == nil {
			_, err = conn.ExecContext(ctx, statement)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
