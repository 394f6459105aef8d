package cli

import (
	"fmt"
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

// setHelp groups flags by heading and fits them in 80 columns.
func setHelp(root *cobra.Command) {
	cobra.EnableCommandSorting = false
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
		writeCommands(&b, cmd)
		writeFlags(&b, cmd)
		_, err := fmt.Fprint(cmd.OutOrStdout(), b.String())
		return err
	})
}

func writeCommands(b *strings.Builder, cmd *cobra.Command) {
	groups := cmd.Groups()
	if len(groups) == 0 && cmd.HasAvailableSubCommands() {
		groups = []*cobra.Group{{Title: "Commands:"}}
	}
	for _, group := range groups {
		fmt.Fprintf(b, "\n%s\n", group.Title)
		for _, sub := range cmd.Commands() {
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
	value, text := pflag.UnquoteUsage(f)
	if !strings.Contains(" false 0 0s [] ", " "+f.DefValue+" ") && f.DefValue != "" {
		text += " (default " + f.DefValue + ")"
	}
	line := strings.TrimRight("  --"+f.Name+" "+strings.ToUpper(value), " ")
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
