package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// heading is the annotation that puts a flag under a heading in help.
const heading = "heading"

// addFlags adds the flags that define makes, under a heading.
func addFlags(cmd *cobra.Command, title string, define func(*pflag.FlagSet)) {
	set := pflag.NewFlagSet(title, pflag.ContinueOnError)
	set.SortFlags, cmd.Flags().SortFlags = false, false
	define(set)
	set.VisitAll(func(f *pflag.Flag) {
		f.Annotations = map[string][]string{heading: {title}}
		cmd.Flags().AddFlag(f)
	})
}

func showHelp(cmd *cobra.Command, _ []string) error { return cmd.Help() }

// noSuchCommand checks the arguments of a command that only has others beneath it.
func noSuchCommand(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return nil
	}
	if like := cmd.SuggestionsFor(args[0]); len(like) > 0 && args[0] != "" {
		return usage("there is no command %q; did you mean %s?", args[0], strings.Join(like, " or "))
	}
	return usage("there is no command %q", args[0])
}

// placeholder is the annotation that names a flag's value in help. It is taken from
// a back-quoted word in the flag's description, which is dropped if it comes first.
const placeholder = "placeholder"

func takePlaceholder(f *pflag.Flag) {
	if f.Annotations[placeholder] != nil {
		return
	}
	name, text := pflag.UnquoteUsage(f)
	if strings.HasPrefix(f.Usage, "`") {
		text = strings.TrimPrefix(text, name+" ")
	}
	if f.Annotations == nil {
		f.Annotations = map[string][]string{}
	}
	f.Usage, f.Annotations[placeholder] = text, []string{strings.ToUpper(name)}
}

// setHelp lists commands in the order given, groups flags by heading and fits them
// in 80 columns.
func setHelp(root *cobra.Command, order []*cobra.Command) {
	root.PersistentFlags().VisitAll(takePlaceholder)
	for _, cmd := range root.Commands() {
		cmd.Flags().VisitAll(takePlaceholder)
		if cmd.Name() == "help" {
			cmd.Short, cmd.Long, cmd.Example = "Describe a command", "", "  pwhist help capture"
			cmd.Args = func(_ *cobra.Command, args []string) error {
				found, rest, _ := root.Find(args)
				return noSuchCommand(found, rest)
			}
		}
	}
	root.PersistentFlags().SortFlags = false
	root.SetUsageFunc(func(cmd *cobra.Command) error {
		var b strings.Builder
		if cmd.HasAvailableSubCommands() {
			fmt.Fprintf(&b, "Usage:\n  %s COMMAND\n", cmd.CommandPath())
		} else {
			fmt.Fprintf(&b, "Usage:\n  %s\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"))
		}
		if cmd.Example != "" {
			fmt.Fprintf(&b, "\nExamples:\n%s\n", cmd.Example)
		}
		writeCommands(&b, cmd, order)
		writeFlags(&b, cmd)
		_, err := fmt.Fprint(cmd.OutOrStdout(), b.String())
		return err
	})
}

func writeCommands(b *strings.Builder, cmd *cobra.Command, order []*cobra.Command) {
	rank := func(c *cobra.Command) uint { return uint(slices.Index(order, c)) } // those not in it come last
	commands := slices.SortedStableFunc(slices.Values(cmd.Commands()), func(a, b *cobra.Command) int { return cmp.Compare(rank(a), rank(b)) })
	groups := cmd.Groups()
	if len(groups) == 0 && cmd.HasAvailableSubCommands() {
		groups = []*cobra.Group{{Title: "Commands:"}}
	}
	for _, group := range groups {
		fmt.Fprintf(b, "\n%s\n", group.Title)
		for _, sub := range commands {
			if sub.GroupID == group.ID && !sub.Hidden {
				fmt.Fprintf(b, "  %-11s %s\n", sub.Name(), sub.Short)
			}
		}
	}
}

func writeFlags(b *strings.Builder, cmd *cobra.Command) {
	last := ""
	cmd.Flags().SortFlags = false
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		if f.Hidden || f.Name == "help" || cmd.Root().PersistentFlags().Lookup(f.Name) != nil {
			return
		}
		if title := append(f.Annotations[heading], "Flags")[0]; title != last {
			fmt.Fprintf(b, "\n%s:\n", title)
			last = title
		}
		writeFlag(b, f)
	})
	if cmd.HasParent() {
		b.WriteString("\nFor --store, --scope, --format and the other flags that every command takes,\nsee pwhist --help.\n")
		return
	}
	b.WriteString("\nFlags for every command:\n")
	cmd.PersistentFlags().VisitAll(func(f *pflag.Flag) { writeFlag(b, f) })
}

func writeFlag(b *strings.Builder, f *pflag.Flag) {
	const margin, room = 28, 80
	value, text := strings.Join(f.Annotations[placeholder], ""), f.Usage
	if !strings.Contains(" false 0 0s [] ", " "+f.DefValue+" ") && f.DefValue != "" {
		text += " (default " + f.DefValue + ")"
	}
	line := strings.TrimRight("  --"+f.Name+" "+value, " ")
	if len(line) >= margin-1 {
		b.WriteString(line + "\n")
		line = ""
	}
	line = fmt.Sprintf("%-*s", margin-1, line)
	for word := range strings.FieldsSeq(text) {
		if len(line)+1+len(word) > room {
			b.WriteString(line + "\n")
			line = strings.Repeat(" ", margin-1)
		}
		line += " " + word
	}
	b.WriteString(line + "\n")
}
