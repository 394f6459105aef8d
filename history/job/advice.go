package job

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/pipewhy/pwhist/history/source"
)

// adviceIn returns the advice that a failure gives, if any.
func adviceIn(err error) []source.Advice {
	if advice, ok := errors.AsType[source.Advice](err); ok {
		return []source.Advice{advice}
	}
	return nil
}

// follow sets the option that some advice names. It returns the option, and false
// if that is set already.
func (o *Options) follow(advice source.Advice) (option, bool) {
	named := func(opt option) bool { return opt.name == strings.ReplaceAll(advice.Option, "-", "_") }
	i := slices.IndexFunc(o.list(), named)
	if i < 0 || slices.ContainsFunc(o.given(), named) {
		return option{}, false
	}
	opt := o.list()[i]
	switch field := opt.value.Addr().Interface().(type) {
	case *string:
		*field = advice.Value
	case *bool:
		*field = true
	case *[]string:
		*field = []string{advice.Value}
	case **int:
		n, _ := strconv.Atoi(advice.Value) // a source gives a number for a number
		*field = &n
	}
	return opt, true
}

// A guess is an option that Init has added to a source, and why.
type guess struct{ option, reason string }

// surveyFollowing surveys a source that is one dataset, and gives it the options
// that its reading advises. Each must leave the source readable.
func (p *proposal) surveyFollowing(ctx context.Context, t *target, env Env, s *survey, err error) (*survey, error) {
	for pending := adviceOf(s, err); len(pending) > 0 && ctx.Err() == nil; {
		advice := pending[0]
		pending = pending[1:]
		trial := *t
		opt, ok := trial.Options.follow(advice)
		if !ok {
			continue
		}
		again, failed := p.surveyAgain(ctx, &trial, env)
		if failed != nil && len(adviceIn(failed)) == 0 {
			continue
		}
		t.Options = trial.Options
		p.guesses[t.Name] = append(p.guesses[t.Name], guess{opt.name, reasonOf(advice)})
		s, err = again, failed
		pending = adviceOf(s, err)
	}
	return s, err
}

func (p *proposal) surveyAgain(ctx context.Context, t *target, env Env) (*survey, error) {
	inv, err := t.look(ctx, env)
	if err != nil {
		return nil, err
	}
	if inv.Close != nil {
		defer inv.Close() //nolint:errcheck // Only reading was done.
	}
	if len(inv.Datasets) != 1 {
		return nil, errors.New("it is no longer one dataset")
	}
	return surveyDataset(ctx, inv.Datasets[0], true, p.most)
}

func adviceOf(s *survey, err error) []source.Advice {
	if err != nil {
		return adviceIn(err)
	}
	return s.advice
}

// reasonOf returns what was seen, without the words that lead up to the flag.
func reasonOf(advice source.Advice) string {
	reason, _, _ := strings.Cut(advice.Reason, "; ")
	return reason
}

// suggest writes advice that Init cannot follow: the options of a folder hold for
// all its files, and a pipe cannot be read again.
func (p *proposal) suggest(advice []source.Advice) {
	var named Options
	for _, a := range advice {
		if opt, ok := named.follow(a); ok {
			p.comment(4, "Its source may need %s: %s (%s).", opt.name, opt.yaml(), reasonOf(a))
		}
	}
}
