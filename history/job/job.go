// Package job turns a pwhist.yaml file, or locations and options from a command
// line, into a [history.Request]. It links every kind of source.
//
// Start with [Load] or [ParseSource], and then call [Job.Request]. [Init] proposes
// a file from the data.
package job

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/lineage"
)

// DefaultMaskSecretEnv is the variable that holds the secret for masked columns.
const DefaultMaskSecretEnv = "PWHIST_MASK_SECRET"

// A Job describes a capture. It is plain data that survives encoding/json, and
// holds nothing from the environment.
type Job struct {
	Name            string         `json:"name,omitempty"`
	Namespace       string         `json:"namespace,omitempty"`
	Scope           string         `json:"scope,omitempty"`
	Profile         record.Profile `json:"profile,omitempty"`
	Ordered         bool           `json:"ordered,omitempty"`
	RequireComplete bool           `json:"require_complete,omitempty"`
	// Timeout is as in [history.Request].
	Timeout time.Duration `json:"timeout,omitempty"`
	// MaskSecretEnv names a variable to use in place of [DefaultMaskSecretEnv].
	MaskSecretEnv string                 `json:"mask_secret_env,omitempty"`
	Sources       []Source               `json:"sources"`
	Rules         history.Rules          `json:"rules,omitzero"`
	Datasets      []history.DatasetRules `json:"datasets,omitempty"`
	Lineage       lineage.Config         `json:"lineage,omitzero"`
	// Evolve is as in [history.Request].
	Evolve bool `json:"evolve,omitempty"`
	// AllVersions asks for [history.Store.CaptureVersions] in place of one capture.
	AllVersions bool `json:"all_versions,omitempty"`
	// Against and Gates are as in [history.CheckOptions]; see [Job.CheckOptions].
	Against history.Ref           `json:"against,omitempty"`
	Gates   []history.DatasetGate `json:"gates,omitempty"`
	// Pairs are for a comparison of two of the sources: see [Job.Side].
	Pairs []history.Pair `json:"pairs,omitempty"`
	// Dir is where relative paths start. Empty means the working directory.
	Dir string `json:"dir,omitempty"`
	// Expand makes [Job.Request] replace ${NAME} and $$ in the sources. It is set
	// for a job from a file, and not for arguments that a shell has expanded.
	Expand bool `json:"expand,omitempty"`
}

// A Source is a path, a glob, a URL or "-" for standard input, under a name.
type Source struct {
	Name     string  `json:"name"`
	Location string  `json:"location"`
	Options  Options `json:"options,omitzero"`
}

// Env is what a job takes from the process that runs it.
type Env struct {
	// Lookup finds a variable. The default is [os.LookupEnv].
	Lookup func(string) (string, bool)
	// Stdin is the source "-", which is refused if this is nil.
	Stdin io.Reader
	// Ignore has the paths of files that are never data: the store and the configuration.
	Ignore []string
	// Memory is the budget of [Init], in bytes. Zero means the default of a capture.
	Memory int64
	// Waiting, if set, is told what [Init] is waiting for when a source is slow to answer.
	Waiting func(message string)
}

func (e Env) lookup(name string) (string, bool) {
	if e.Lookup == nil {
		return os.LookupEnv(name)
	}
	return e.Lookup(name)
}

// Request returns the job's capture. It opens nothing, and no source need exist.
//
// Each option is used for the sources that it fits, and one that fits none of
// those that have it is an error.
func (j *Job) Request(env Env) (history.Request, error) {
	targets, err := j.targets(env)
	if err != nil {
		return history.Request{}, err
	}
	q := history.Request{
		Namespace: j.Namespace, Scope: j.Scope, Evolve: j.Evolve, Profile: j.Profile, Ordered: j.Ordered, RequireComplete: j.RequireComplete,
		Timeout: j.Timeout, Rules: j.Rules, Datasets: slices.Clone(j.Datasets), Lineage: j.lineage(env),
	}
	if q.MaskSecret, err = j.maskSecret(env); err != nil {
		return history.Request{}, err
	}
	selectRest(&q, targets)
	columns := selection{all: q.Rules.Columns, some: q.Datasets}
	for _, t := range targets {
		q.Sources = append(q.Sources, history.Source{
			Name: t.Name, Source: t.source(env, columns), Settings: t.Options.settings(), At: t.Options.At, Incremental: t.Options.Incremental,
		})
	}
	return q, nil
}

// targets resolves the sources, and leaves each the options that fit it.
func (j *Job) targets(env Env) ([]*target, error) {
	var targets []*target
	stdinFree := env.Stdin != nil
	for _, s := range j.Sources {
		t, err := j.resolve(s, env)
		if err != nil {
			return nil, fmt.Errorf("source %q: %w", s.Name, err)
		}
		if t.kind == kindStdin {
			if !stdinFree {
				return nil, fmt.Errorf("source %q: standard input is not available, or is another source's", s.Name)
			}
			stdinFree = false
		}
		targets = append(targets, t)
	}
	return targets, fitOptions(targets)
}

func (j *Job) maskSecret(env Env) ([]byte, error) {
	if !masks(j.Rules) && !slices.ContainsFunc(j.Datasets, func(d history.DatasetRules) bool { return masks(d.Rules) }) {
		return nil, nil
	}
	name := cmp.Or(j.MaskSecretEnv, DefaultMaskSecretEnv)
	secret, _ := env.lookup(name)
	if secret == "" {
		return nil, fmt.Errorf("masking needs a secret: set the environment variable %s to long, random text", name)
	}
	return []byte(secret), nil
}

func masks(r history.Rules) bool {
	for _, rule := range r.Column {
		if rule.Mask {
			return true
		}
	}
	return false
}

// PostgresURL returns the expanded URL of one of the job's sources, and whether
// that source is PostgreSQL. The URL may hold a password.
func (j *Job) PostgresURL(s Source, env Env) (url string, ok bool, err error) {
	t, err := j.resolve(s, env)
	if err != nil {
		return "", false, fmt.Errorf("source %q: %w", s.Name, err)
	}
	if t.kind != kindPostgres {
		return "", false, nil
	}
	return t.address, true, nil
}

// CheckNoSecrets refuses a job that spells out a password, and so is not safe to
// send or keep.
func (j *Job) CheckNoSecrets() error {
	var errs []error
	for _, s := range j.Sources {
		if hasPassword(s.Location, j.Expand) || hasPassword(s.Options.S3Endpoint, j.Expand) {
			errs = append(errs, fmt.Errorf(
				"source %q has a password in its URL: write ${VARIABLE} in its place in pwhist.yaml, or use PGPASSWORD or MYSQL_PWD", s.Name))
		}
	}
	return errors.Join(errs...)
}
