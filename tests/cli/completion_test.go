package cli

import (
	"regexp"
	"slices"
	"strings"
	"testing"
)

// withHistory returns a folder with the job "main", the dataset "orders" and the snapshot "monday".
func withHistory(t *testing.T) *folder {
	t.Helper()
	f := newFolder(t).copySamples()
	f.run(0, "init orders=mon.csv")
	f.run(0, "capture --id monday --allow-first")
	return f
}

// offered returns what a shell is offered for the word after line.
func (f *folder) offered(line string) []string {
	f.t.Helper()
	words := strings.Fields(f.run(0, "__completeNoDesc "+line, "").stdout)
	return words[:len(words)-1] // the last is a directive to the shell
}

func TestEveryCommandAndArgumentIsCompleted(t *testing.T) {
	t.Parallel()
	f := withHistory(t)
	// What each word of a usage line must offer. Files are left to the shell.
	examples := map[string]string{
		"DATASET": "orders", "ARTIFACT": "orders",
		"SNAPSHOT": "monday", "BEFORE": "monday", "AFTER": "monday", "FROM": "monday", "TO": "monday",
		"NAME": "", "SOURCE": "", "OLD": "", "NEW": "", "PART": "", "FILE": "", "COMMAND": "",
	}
	usage := regexp.MustCompile(`Usage:\n  pwhist ([^\n-]*)`)
	commands := f.offered("")
	for _, command := range f.commands() {
		if !slices.Contains(commands, command) {
			t.Errorf("%s is not offered", command)
		}
		line := command
		form := usage.FindStringSubmatch(f.run(0, command+" --help").stdout)[1]
		for _, argument := range regexp.MustCompile(`[A-Z]+`).FindAllString(form, -1) {
			example, known := examples[argument]
			switch {
			case !known:
				t.Errorf("%s: say what its argument %s must offer", command, argument)
			case example != "" && !slices.Contains(f.offered(line), example):
				t.Errorf("%q is not offered after %q", example, line)
			}
			line += " " + example
		}
	}
}

func TestEveryFlagWithASetOfValuesIsCompleted(t *testing.T) {
	t.Parallel()
	f := withHistory(t)
	// A flag must offer something, unless its value or its name is listed here as free.
	free := strings.Fields(`CHAR COLUMN COLUMNS DURATION FILE FOLDER GLOB I/N ID LABEL MANIFEST N PATH PERIOD
		REGEXP SIZE SQL TEXT TIME URL VALUE VERSION --column --encoding --header-has --namespace --sheet --table`)
	flag := regexp.MustCompile(`(?m)^  (--[a-z0-9-]+) ([A-Z/]+)((?:  .*)?\n(?:    .*\n)*)`)
	choices := regexp.MustCompile(`(\w+,\s+)+\w+\s+or\s+\w+`)
	completed := 0
	for _, command := range append(f.commands(), "") {
		for _, found := range flag.FindAllStringSubmatch(f.run(0, command+" --help").stdout, -1) {
			name, value, description := found[1], found[2], found[3]
			if slices.Contains(free, name) || slices.Contains(free, value) {
				continue
			}
			completed++
			offered := f.offered(command + " " + name)
			if len(offered) == 0 {
				t.Errorf("%s %s offers nothing", command, name)
			}
			for _, choice := range strings.Fields(strings.ReplaceAll(choices.FindString(description), ",", " ")) {
				if choice != "or" && !slices.Contains(offered, choice) {
					t.Errorf("%s %s does not offer %s, which its help names", command, name, choice)
				}
			}
		}
	}
	if completed < 25 {
		t.Errorf("only %d flags were found in the help", completed)
	}
}

func TestEveryBackEndIsCompleted(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	offered := f.offered("version --accel")
	refusal := f.run(2, "version --accel none").stderr
	known := regexp.MustCompile(`available: (.*)`).FindStringSubmatch(refusal)
	if known == nil {
		t.Fatalf("the back ends are not listed in %q", refusal)
	}
	for _, name := range regexp.MustCompile(`\w+`).FindAllString(known[1], -1) {
		if !slices.Contains(offered, name) {
			t.Errorf("--accel does not offer %s", name)
		}
	}
}
