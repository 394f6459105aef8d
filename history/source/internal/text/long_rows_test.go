package text

import (
	"errors"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/history/internal/inflight"
	"github.com/pipewhy/pwhist/tests/expect"
)

func TestFewShortRowsJoinALongOne(t *testing.T) {
	const length = 2*longRow + 1
	text := strings.Repeat("x", length) + strings.Repeat("\ny", length)
	announced := 0
	ctx := inflight.With(t.Context(), func(bytes int) error {
		announced = bytes
		return nil
	})
	in := expect.Must(Open(ctx, strings.NewReader(text), unchanged, ""))
	p := expect.Must(in.Next(ctx, 256<<10, cutLines))
	if len(p.Data) <= length || len(p.Data) > length+length/16 || !(&Claim{piece: p}).IsLong() {
		t.Errorf("the piece has %d bytes", len(p.Data))
	}
	if announced > length || announced < length-length/16 {
		t.Errorf("%d bytes were announced", announced)
	}
	p.Release()
	expect.Equal(t, cap(borrow(256<<10)) < longRow, true)
	expect.Equal(t, strings.HasSuffix(in.Version(), ":long-rows"), true)
}

func TestALongRowIsNotReadOnceItIsForbidden(t *testing.T) {
	forbidden := errors.New("too long")
	ctx := inflight.With(t.Context(), func(int) error { return forbidden })
	text := strings.NewReader(strings.Repeat("x", longRow))
	in := expect.Must(Open(ctx, text, unchanged, ""))
	_, err := in.Next(ctx, 1000, cutLines)
	expect.Equal(t, err, forbidden)
	if text.Len() < longRow/2 {
		t.Errorf("only %d bytes were left unread", text.Len())
	}
}

func TestAConfinedInputDoesNotPeekFar(t *testing.T) {
	forbidden := errors.New("too long")
	ctx := inflight.Confine(t.Context(), longRow/2, func() error { return forbidden })
	in := expect.Must(Open(ctx, strings.NewReader(strings.Repeat("x", longRow)), unchanged, ""))
	_, _, err := in.Peek(ctx, longRow/4)
	expect.NoError(t, err)
	_, _, err = in.Peek(ctx, longRow)
	expect.Equal(t, err, forbidden)
}
