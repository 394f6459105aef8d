package temporal

import (
	"errors"
	"slices"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/job"
)

func checkJob(j *job.Job) error {
	if len(j.Sources) == 0 {
		return errors.New("the job has no sources")
	}
	if slices.ContainsFunc(j.Sources, func(s job.Source) bool { return s.Location == "-" }) {
		return errors.New("workers cannot read standard input; save it where they can reach it")
	}
	if j.AllVersions {
		return errors.New("workers capture one version of a table; run all_versions with pwhist capture")
	}
	return j.CheckNoSecrets()
}

func (in *Input) requiresComplete() bool { return in.RequireComplete || in.Job.RequireComplete }

// request expands the job in the worker's environment. snapshots has the exported
// snapshot that a source is to read from, by the source's name.
func (w *Worker) request(in *Input, snapshots map[string]string) (history.Request, error) {
	j := in.Job
	j.Sources = slices.Clone(j.Sources)
	for i, s := range j.Sources {
		if id := snapshots[s.Name]; id != "" {
			j.Sources[i].Options.Snapshot = id
		}
	}
	q, err := j.Request(w.Env)
	if err != nil {
		return q, mistake{err}
	}
	q.ID = in.ID
	q.Time = in.Time
	q.RequireComplete = in.requiresComplete()
	return q, nil
}

// databases returns the URL of each PostgreSQL source that has no snapshot yet, by
// its name. The URLs must not leave the worker.
func (w *Worker) databases(j *job.Job) (map[string]string, error) {
	urls := map[string]string{}
	for _, s := range j.Sources {
		url, ok, err := j.PostgresURL(s, w.Env)
		if err != nil {
			return nil, mistake{err}
		}
		if ok && s.Options.Snapshot == "" {
			urls[s.Name] = url
		}
	}
	return urls, nil
}
