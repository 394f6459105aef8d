package cli

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

// commands returns those that pwhist's help lists.
func (f *folder) commands() (names []string) {
	f.t.Helper()
	for _, found := range regexp.MustCompile(`(?m)^  ([a-z]+)  +[A-Z]`).FindAllStringSubmatch(f.run(0, "--help").stdout, -1) {
		names = append(names, found[1])
	}
	return names
}

func TestHelpFitsAndHasExamples(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	commands := []string{"", "completion bash", "completion zsh", "completion fish", "completion powershell"}
	commands = append(commands, f.commands()...)
	if len(commands) < 25 || commands[5] != "capture" || commands[6] != "init" {
		t.Fatalf("the commands are %q", commands)
	}
	for _, command := range commands {
		help := f.run(0, command+" --help")
		if other := f.run(0, "help "+command); other != help || help.stderr != "" {
			t.Errorf("help %s differs from --help, or writes to standard error", command)
		}
		if !regexp.MustCompile(`\nExamples:\n(  .*\n)*  .*pwhist ` + command).MatchString(help.stdout) {
			t.Errorf("%s has no example:\n%s", command, help.stdout)
		}
		for line := range strings.SplitSeq(help.stdout, "\n") {
			if utf8.RuneCountInString(line) > 80 || strings.ContainsAny(line, "`\t") || strings.HasSuffix(line, " ") {
				t.Errorf("%s: too long or untidy: %q", command, line)
			}
		}
	}
}
