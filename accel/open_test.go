package accel

import (
	"context"
	"errors"
	"flag"
	"runtime"
	"slices"
	"testing"
	"time"
)

var expectAuto = flag.String("expect-auto", "", "the detail of the back end that auto must choose, to prove that an emulator runs it")

func TestAutoChoosesTheWidestKernel(t *testing.T) {
	want := portable{}.detail()
	if i := slices.IndexFunc(kernels(), func(k kernel) bool { return k.supported }); i >= 0 {
		want = kernels()[i].detail()
	}
	if *expectAuto != "" {
		want = *expectAuto
	}
	withoutGPU := slices.DeleteFunc(candidates(), func(c candidate) bool { return c.name == gpuName })
	for _, name := range []string{"", "auto"} {
		b, err := open(name, withoutGPU)
		if err != nil {
			t.Fatal(err)
		}
		if got := b.(backend).detail(); got != want {
			t.Errorf("%q chose %s; want %s", name, got, want)
		}
	}
}

func TestOpenByName(t *testing.T) {
	for _, b := range backends(t) {
		if got := mustOpen(t, b.Name()).Name(); got != b.Name() {
			t.Errorf("Open(%q) gave %s", b.Name(), got)
		}
	}
}

func TestOpenSaysWhyNot(t *testing.T) {
	_, err := Open("sse9")
	expectError(t, err, `"sse9"`, "none of that name", "available: auto, ", "portable")
	for _, c := range candidates() {
		if c.unsupported == nil {
			continue
		}
		cause := "this processor lacks"
		if c.name == gpuName {
			cause = "-tags cuda"
		}
		_, err := Open(c.name)
		expectError(t, err, c.name, cause, "portable")
	}
}

// faulty is the portable back end with a fault of the test's choosing.
type faulty struct {
	portable
	name      string
	newHasher func() error
	after     func(b *Batch, out []Digest) error // out is the sum, for Sum
	closed    bool
}

func (f *faulty) Name() string { return f.name }
func (f *faulty) Close() error { f.closed = true; return nil }

func (f *faulty) candidate() candidate {
	return candidate{name: f.name, start: func() (backend, error) { return f, nil }}
}

func (f *faulty) NewHasher() (Hasher, error) {
	if f.newHasher != nil {
		if err := f.newHasher(); err != nil {
			return nil, err
		}
	}
	return faultyHasher{portableHasher{newReference()}, f}, nil
}

type faultyHasher struct {
	portableHasher
	*faulty
}

func (faultyHasher) Close() error { return nil }

func (h faultyHasher) Digests(b *Batch, out []Digest) error {
	return errors.Join(h.portableHasher.Digests(b, out), h.after(b, out[:b.Len()]))
}

func (h faultyHasher) Sum(b *Batch) (Digest, error) {
	sum, err := h.portableHasher.Sum(b)
	out := []Digest{sum}
	err = errors.Join(err, h.after(b, out))
	return out[0], err
}

//nolint:unparam // The faults share one signature.
func TestAWrongBackendIsRefused(t *testing.T) {
	for cause, after := range map[string]func(*Batch, []Digest) error{
		"wrong digest": func(_ *Batch, out []Digest) error { out[len(out)-1][3] ^= 1; return nil },
		"wrong sum": func(_ *Batch, out []Digest) error {
			if len(out) == 1 {
				out[0][0]++
			}
			return nil
		},
		"on fire": func(*Batch, []Digest) error { return errors.New("on fire") },
	} {
		wrong := &faulty{name: "wrong", after: after}
		list := append([]candidate{wrong.candidate()}, candidates()...)
		_, err := open("wrong", list)
		expectError(t, err, "known-answer test", cause)
		if !wrong.closed {
			t.Error("a refused back end was left open")
		}
		if b, err := open("auto", list); err != nil || b.Name() == "wrong" {
			t.Errorf("auto = %v, %v; want the next back end", b, err)
		}
		_, err = open("auto", list[:1])
		expectError(t, err, "no hashing back end works", cause)
	}
}

func TestSurvey(t *testing.T) {
	usable := map[string]bool{}
	for _, b := range backends(t) {
		usable[b.Name()] = true
	}
	var names []string
	for _, r := range Survey(t.Context(), time.Millisecond) {
		names = append(names, r.Name)
		if usable[r.Name] != (r.Err == nil) || usable[r.Name] != (r.NsPerRecord > 0 && r.BytesPerSecond > 0 && r.Detail != "") {
			t.Errorf("report %+v, but usable is %v", r, usable[r.Name])
		}
	}
	want := []string{"portable", "cuda"}
	if len(kernels()) > 0 {
		want = append(map[string][]string{"amd64": {"avx512", "avx2"}, "arm64": {"neon"}}[runtime.GOARCH], want...)
	}
	if !slices.Equal(names, want) {
		t.Errorf("reports for %v; want %v", names, want)
	}
}

func TestSurveyFindsWhatTheKnownAnswerMisses(t *testing.T) {
	wrong := &faulty{name: "wrong", after: func(b *Batch, out []Digest) error {
		if b.Len() == 9 {
			out[0][1]++
		}
		return nil
	}}
	expectError(t, wrong.candidate().survey(t.Context(), time.Millisecond).Err, "wrong digest for message 1 of 9")
}

func TestSurveyStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, r := range Survey(ctx, time.Hour) {
		if !errors.Is(r.Err, context.Canceled) {
			t.Errorf("%s: %v", r.Name, r.Err)
		}
	}
}
