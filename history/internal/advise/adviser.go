// Package advise works out why an answer is not a plain one, and what to try next.
package advise

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history/advice"
	"github.com/pipewhy/pwhist/history/internal/diff"
)

// spellFlags returns flags as they are typed.
func spellFlags(flags []advice.Flag) string {
	var args advice.Command
	for _, f := range flags {
		args = append(args, f.Args()...)
	}
	return args.String()
}

// Flags returns flags without values.
func Flags(names ...string) []advice.Flag {
	flags := make([]advice.Flag, len(names))
	for i, name := range names {
		flags[i].Name = name
	}
	return flags
}

// An Adviser collects the advice about one dataset, or about the whole.
type Adviser struct {
	*advice.Advice
	dataset string
}

// New returns an adviser about the whole, which has said nothing yet.
func New() Adviser { return Adviser{Advice: new(advice.Advice)} }

// About returns an adviser about a dataset, which adds to the same advice.
func (a Adviser) About(dataset string) Adviser { return Adviser{a.Advice, dataset} }

func (a Adviser) Cause(kind advice.CauseKind, format string, args ...any) {
	a.CauseWith(kind, fmt.Sprintf(format, args...), nil)
}

// CauseWith adds a cause, unless it was the last to be given, as when both sides are one snapshot.
func (a Adviser) CauseWith(kind advice.CauseKind, text string, details []string) {
	cause := advice.Cause{Kind: kind, Dataset: a.dataset, Text: text, Details: details}
	if n := len(a.Causes); n == 0 || !reflect.DeepEqual(a.Causes[n-1], cause) {
		a.Causes = append(a.Causes, cause)
	}
}

func (a Adviser) Note(kind advice.CauseKind, text string) {
	a.Notes = append(a.Notes, advice.Cause{Kind: kind, Dataset: a.dataset, Text: text})
}

// Hint adds a hint, unless this adviser has given it already.
func (a Adviser) Hint(h advice.Hint) {
	h.Dataset = a.dataset
	if h.Step == "" {
		h.Step = advice.ByHand
	}
	for _, given := range slices.Backward(a.Hints) {
		if given.Dataset != h.Dataset {
			break
		}
		if given.Text == h.Text {
			return
		}
	}
	a.Hints = append(a.Hints, h)
}

// AddFlags adds a hint whose text ends with the flags to add.
func (a Adviser) AddFlags(kind advice.HintKind, purpose string, flags ...advice.Flag) {
	a.Hint(advice.Hint{Kind: kind, Text: purpose + ", add " + spellFlags(flags), Step: advice.AddFlags, Flags: flags})
}

// Failures adds a cause that lists the first few failures.
func (a Adviser) Failures(what string, failures []string) {
	const most = 5
	if len(failures) > most {
		failures = append(failures[:most:most], "and more")
	}
	a.CauseWith(advice.CauseFailure, what+":", failures)
}

// VerifyHint proposes to verify the store.
func VerifyHint(text string) advice.Hint {
	return advice.Hint{Kind: advice.HintVerify, Text: text, Step: advice.RunCommand, Command: advice.Command{"pwhist", "verify"}}
}

// Run adds a hint whose text ends with the command to run.
func (a Adviser) Run(kind advice.HintKind, purpose string, command advice.Command, further bool) {
	a.Hint(advice.Hint{Kind: kind, Text: purpose + ": " + command.String(), Step: advice.RunCommand, Command: command, Further: further})
}

// An Error has advice of its own, in place of what its kind would get.
type Error struct {
	Err    error
	Advice advice.Advice
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// OwnFailures returns a dataset's failures without its name before each.
func OwnFailures(d *diff.Summary) (failures []string) {
	for _, failure := range d.Failures {
		failures = append(failures, WithoutLabel(failure, d.Label))
	}
	return failures
}

// Unclaimed returns the failures that none of the datasets has.
func Unclaimed(failures []string, datasets []*diff.Summary) []string {
	claimed := map[string]bool{}
	for _, d := range datasets {
		for _, failure := range d.Failures {
			claimed[failure] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(failures), func(failure string) bool { return claimed[failure] })
}

// WithoutLabel undoes the way in which a dataset's failure is stored: after its name.
func WithoutLabel(failure, label string) string {
	if label == "" {
		return WithoutEcho(failure)
	}
	return strings.TrimPrefix(failure, label+": ")
}

// WithoutEcho drops the name before a stored message that goes on to start with it,
// as that of a file in a folder does.
func WithoutEcho(message string) string {
	name, text, found := strings.Cut(message, ": ")
	if !found || name == "" {
		return message
	}
	return advice.Cause{Dataset: name, Text: text}.String()
}
