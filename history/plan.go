package history

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/internal/errkind"
)

// plan checks a request, and settles all that is known of its snapshot before
// anything is read.
func (q *Request) plan(ctx context.Context) (*capture.Plan, error) {
	if err := q.validate(); err != nil {
		return nil, err
	}
	settings, err := q.settings()
	if err != nil {
		return nil, errkind.Invalid("%w", err)
	}
	at := q.Time
	if at.IsZero() {
		at = time.Now()
	}
	selected := map[string][]string{}
	selections := map[string]capture.Selection{}
	for _, s := range q.Sources {
		err := q.waitFor(ctx, "source "+s.Name, func(ctx context.Context) (err error) {
			selected[s.Name], err = q.selectionOf(ctx, s)
			return err
		})
		if err != nil {
			return nil, err
		}
		selections[s.Name] = capture.NewSelection(selected[s.Name])
	}
	scope := q.scope(selected)
	read := q.toRead()
	return &capture.Plan{
		ID: cmp.Or(q.ID, newID(at)), Namespace: scope.Namespace, Scope: scope.Name,
		Settings: settings, SourceVersion: q.SourceVersion, Time: at.UnixNano(),
		Algorithm: fingerprint.AlgorithmID(), Profile: read.Profile.ID(), Mode: read.Mode(),
		RequireComplete: q.RequireComplete, Evolve: q.Evolve, Selections: selections, Selected: selected,
	}, nil
}

// selectionOf waits no longer than ctx and the timeout allow. A source may have to
// ask its server, as a bucket does to tell a glob from a key. Without the answer there
// is no scope in which to record a failure.
func (q *Request) selectionOf(ctx context.Context, s Source) ([]string, error) {
	var late <-chan time.Time
	if q.Timeout > 0 {
		late = time.After(max(q.Timeout, time.Second)) // most sources need no time at all
	}
	answer := make(chan []string, 1)
	go func() { answer <- s.Source.Selection() }()
	select {
	case selection := <-answer:
		return slices.Sorted(slices.Values(selection)), nil
	case <-late:
		return nil, fmt.Errorf("the timeout passed while waiting for source %s: %w", s.Name, context.DeadlineExceeded)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func newID(t time.Time) string {
	return t.UTC().Format("20060102T150405Z-") + strings.ToLower(rand.Text()[:6])
}

// scope returns the name and the digest of what is selected.
func (q *Request) scope(selected map[string][]string) Scope {
	suffix := capture.ScopeSuffix(selected)
	name := capture.DefaultScopeName(slices.Collect(maps.Keys(selected)))
	name = strings.TrimSuffix(cmp.Or(q.Scope, name), suffix)
	return Scope{cmp.Or(q.Namespace, DefaultNamespace), name + suffix}
}

// settings identifies all that shapes a snapshot, other than the data and the scope.
func (q *Request) settings() (string, error) {
	sources := map[string][]string{}
	for _, s := range q.Sources {
		if len(s.Settings) > 0 {
			sources[s.Name] = slices.Sorted(slices.Values(s.Settings))
		}
	}
	read := q.toRead()
	text, err := json.Marshal(struct {
		Profile  record.Profile      `json:"profile"`
		Ordered  bool                `json:"ordered,omitempty"`
		Rules    Rules               `json:"rules"`
		Datasets []DatasetRules      `json:"datasets,omitempty"`
		Sources  map[string][]string `json:"sources,omitempty"`
	}{read.Profile, q.Ordered, q.Rules, q.Datasets, sources})
	var secret []byte
	if slices.ContainsFunc(read.AllRules(), capture.Rules.Masks) {
		secret = q.MaskSecret
	}
	mac := hmac.New(sha256.New, secret)
	mac.Write(text)
	return hex.EncodeToString(mac.Sum(nil)[:16]), err
}

// waitFor runs a step that comes before reading under the request's timeout, and
// takes from that the time that the step took.
func (q *Request) waitFor(ctx context.Context, what string, step func(context.Context) error) error {
	if q.Timeout <= 0 {
		return step(ctx)
	}
	// Even with no time left, a retry should find its snapshot in a store that is free.
	const least = time.Second
	start := time.Now()
	limited, cancel := context.WithTimeout(ctx, max(q.Timeout, least))
	defer cancel()
	err := step(limited)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return fmt.Errorf("the timeout passed while waiting for %s: %w", what, err)
	}
	q.Timeout = max(q.Timeout-time.Since(start), time.Nanosecond)
	return err
}
