// Package advice has the causes and hints that the command line prints beside an
// answer, as data. Start from the Advice method of a result of package history,
// or from history.AdviceFor for an error.
package advice

import (
	"strings"

	"github.com/pipewhy/pwhist/history/internal/words"
)

// Advice says why an answer is not a plain one, and what to try next. The kinds
// are for programs, and later releases add to them. The texts are for people:
// they quote names from the data, which output.Safe makes fit for a terminal.
type Advice struct {
	// Causes bear on the answer. Notes only say what was detected or skipped in reading.
	Causes, Notes []Cause
	Hints         []Hint
}

// A Cause is one fact behind an answer.
type Cause struct {
	Kind CauseKind
	// Dataset is the dataset that it is about, or empty if it is about the whole.
	Dataset string
	Text    string
	// Details is a list that Text introduces.
	Details []string
}

// String returns the text after the name of its dataset, unless it starts with that.
func (c Cause) String() string {
	if c.Dataset == "" || strings.HasPrefix(c.Text, c.Dataset+" ") {
		return c.Text
	}
	return c.Dataset + ": " + c.Text
}

// A Hint is something to try next.
type Hint struct {
	Kind HintKind
	// Dataset is the dataset that it is about, or empty if it is about the whole.
	Dataset string
	Text    string
	// Step says what to do with Flags or Command.
	Step    Step
	Flags   []Flag
	Command Command
	// Further marks a hint that only leads from a plain answer to more detail.
	Further bool
}

// A Step is the way in which a hint is followed.
type Step string

const (
	// ByHand is a step that only the hint's text describes.
	ByHand Step = "by_hand"
	// AddFlags repeats the same command with the hint's flags.
	AddFlags Step = "add_flags"
	// CaptureWith gives the hint's flags to the captures from now on.
	CaptureWith Step = "capture_with"
	// CaptureAlike gives each of the hint's flags to both captures alike, or to neither.
	CaptureAlike Step = "capture_alike"
	// CaptureWithout leaves the hint's flags out of the captures from now on.
	CaptureWithout Step = "capture_without"
	// RunCommand runs the hint's command, with its flags if it has any.
	RunCommand Step = "run_command"
)

// A Flag is one of the command line's, without its dashes.
type Flag struct {
	Name string
	// Value is empty if the flag takes none, or if its value is the user's to choose.
	Value string
	// Empty says that the value is the empty text itself.
	Empty bool
}

// Args returns the flag as the arguments of a command.
func (f Flag) Args() []string {
	if f.Value == "" && !f.Empty {
		return []string{"--" + f.Name}
	}
	return []string{"--" + f.Name, f.Value}
}

// A Command is a program and its arguments.
type Command []string

// String returns the command as a POSIX shell would read it.
func (c Command) String() string { return words.Shell(c...) }

// ByDataset sorts causes and hints by the dataset that they are about. Those about
// the whole are under the empty name.
func (a Advice) ByDataset() map[string]Advice {
	about := map[string]Advice{}
	for _, c := range a.Causes {
		own := about[c.Dataset]
		own.Causes = append(own.Causes, c)
		about[c.Dataset] = own
	}
	for _, h := range a.Hints {
		own := about[h.Dataset]
		own.Hints = append(own.Hints, h)
		about[h.Dataset] = own
	}
	return about
}

// Lines returns the text of each cause, followed by its details.
func Lines(causes []Cause) []string {
	lines := []string{}
	for _, c := range causes {
		lines = append(append(lines, c.Text), c.Details...)
	}
	return lines
}
