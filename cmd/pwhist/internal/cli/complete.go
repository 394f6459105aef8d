package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/pipewhy/pwhist/cmd/pwhist/internal/render"
	"github.com/pipewhy/pwhist/history"
)

// A candidates function lists what an argument can be. Completion is best effort,
// so it has nothing to say of errors.
type candidates func(ctx context.Context, store *history.Store, in history.Scope) []string

func nothing(context.Context, *history.Store, history.Scope) []string { return nil }

func snapshots(ctx context.Context, store *history.Store, in history.Scope) []string {
	log, _ := store.Log(ctx, in)
	ids := []string{string(history.Latest), string(history.LastComplete), string(history.LastPassed)}
	for _, s := range log {
		ids = append(ids, s.ID())
	}
	return ids
}

func scopes(ctx context.Context, store *history.Store, in history.Scope) (names []string) {
	log, _ := store.Log(ctx, history.Scope{Namespace: in.Namespace})
	for _, s := range log {
		names = append(names, history.ScopeName(s.Context.Scope))
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// datasets lists those in the latest snapshot of each scope.
func datasets(ctx context.Context, store *history.Store, in history.Scope) (names []string) {
	log, _ := store.Log(ctx, in)
	seen := map[string]bool{}
	for _, s := range log {
		if seen[s.Context.Scope] {
			continue
		}
		seen[s.Context.Scope] = true
		if shown, err := store.Show(ctx, history.Scope{}, history.Ref(s.ID())); err == nil {
			for _, d := range shown.Datasets {
				names = append(names, d.Label)
			}
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func datasetsAndSnapshots(ctx context.Context, store *history.Store, in history.Scope) []string {
	return append(datasets(ctx, store, in), snapshots(ctx, store, in)...)
}

// complete completes each argument from its candidates. The last serve for all that follow.
func (a *app) complete(positions ...candidates) cobra.CompletionFunc {
	return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		a.resources.LockTimeout = 300 * time.Millisecond
		store, err := a.open()
		if err != nil {
			return offer(nil, prefix)
		}
		list := positions[min(len(args), len(positions)-1)]
		return offer(list(cmd.Context(), store, a.scope), prefix)
	}
}

// offer keeps the names that start with prefix, in their order.
func offer(names []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	names = slices.DeleteFunc(names, func(name string) bool {
		// Names come from data, and some shells expand what they are offered.
		return !strings.HasPrefix(name, prefix) || render.Safe(name) != name || strings.ContainsAny(name, "`$")
	})
	return names, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
}

// completeJobs offers the jobs of the configuration.
func (a *app) completeJobs(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []string
	if file, _ := a.config(); file != nil {
		for _, j := range file.Jobs {
			names = append(names, j.Name)
		}
	}
	return offer(names, prefix)
}

func completeFormats(cmd *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
	var names []string
	for _, format := range formatsOf(cmd) {
		names = append(names, string(format))
	}
	return offer(names, prefix)
}

func words(fixed ...string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return offer(slices.Clone(fixed), prefix)
	}
}

func (a *app) addCompletion(root *cobra.Command) {
	// A flag's name means the same in every command, with or without a side's prefix.
	flags := map[string]cobra.CompletionFunc{
		"accel":           words("auto", "portable", "avx2", "avx512", "neon", "cuda"),
		"add-to":          a.completeJobs,
		"against":         a.complete(snapshots),
		"column":          words(),
		"finding":         words(),
		"dialect":         words("spark", "mysql", "postgres", "redshift", "hive"),
		"diff-resolution": words("dataset", "record", "value"),
		"format":          completeFormats,
		"input-format":    words("csv", "tsv", "json", "jsonl", "parquet", "xlsx", "file"),
		"job":             a.completeJobs,
		"output-format":   words("csv", "tsv", "jsonl", "json", "parquet"),
		"profile":         words("strict", "logical"),
		"ragged":          words("pad", "skip"),
		"resolution":      words("dataset", "record", "value"),
		"scope":           a.complete(scopes),
		"sql":             words("postgres", "mysql", "sqlite"),
		"status":          words("same", "changed", "added", "removed", "unknown", "incomparable"),
		"thin-to":         words("dataset", "record"),
	}
	for _, cmd := range append(root.Commands(), root) {
		// Registering fails only for a flag that the command does not have.
		for name, complete := range flags {
			for _, side := range []string{"", "old-", "new-"} {
				_ = cmd.RegisterFlagCompletionFunc(side+name, complete)
			}
		}
		if cmd.Name() == "why" { // elsewhere --since takes only a time
			_ = cmd.RegisterFlagCompletionFunc("since", a.complete(snapshots))
		}
	}
	root.InitDefaultCompletionCmd()
	root.InitDefaultHelpCmd()
	for _, cmd := range root.Commands() {
		if cmd.Name() == "completion" {
			describeCompletion(cmd)
		}
	}
}

func describeCompletion(cmd *cobra.Command) {
	examples := map[string]string{
		"bash":       "  source <(pwhist completion bash)",
		"zsh":        "  source <(pwhist completion zsh)",
		"fish":       "  pwhist completion fish | source",
		"powershell": "  pwhist completion powershell | Out-String | Invoke-Expression",
	}
	cmd.Short, cmd.Long, cmd.Example = "Print a script that completes commands, snapshots and datasets", "", examples["bash"]
	cmd.Args, cmd.RunE = noSuchCommand, showHelp
	for _, shell := range cmd.Commands() {
		shell.Short, shell.Long, shell.Example = "Print the script for "+shell.Name(), "", examples[shell.Name()]
	}
}

// formatsOf lists the values of --format that a command takes.
func formatsOf(cmd *cobra.Command) []render.Format {
	if _, ok := cmd.Annotations[listsRows]; ok {
		return []render.Format{render.Text, render.JSON, render.JSONL, render.CSV, render.Markdown}
	}
	return []render.Format{render.Text, render.JSON}
}
