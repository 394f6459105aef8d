package parquet

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/direct"
	"github.com/pipewhy/pwhist/tests/expect"
)

// wantAsAppender holds a leaf's formatter to its appender, padding and all.
func wantAsAppender(t *testing.T, l *leaf, raw []byte) {
	t.Helper()
	const stride = 2 * direct.Slack
	junk := bytes.Repeat([]byte{0xff}, stripRows*stride)
	data := make([]byte, len(junk))
	var ends [stripRows]uint32
	var want [stride]byte
	for len(raw) > 0 {
		n := min(len(raw)/l.width, stripRows)
		copy(data, junk)
		for i := range ends {
			ends[i] = uint32(i * stride)
		}
		fields{data: data, ends: ends[:n], word: direct.FieldWord(3, l.tag)}.putFormatted(l, raw)
		for i := range n {
			text, err := l.append(nil, raw[:l.width])
			size := record.PutField(want[:], record.Strict, 3, record.Value{Tag: l.tag, Data: text})
			got := data[i*stride : ends[i]]
			if err != nil || !bytes.Equal(got, want[8:size]) || len(text) > longestSpelled[l.spelling] {
				t.Fatalf("%x: got %q, want %q (%v)", raw[:l.width], got, want[8:size], err)
			}
			raw = raw[l.width:]
		}
	}
}

// someIntegers are of every length, and include those around each power of ten.
func someIntegers() []int64 {
	all := []int64{0, math.MinInt64, math.MaxInt64, math.MinInt32, math.MaxInt32}
	r := rand.New(rand.NewPCG(3, 4))
	for power := int64(1); power <= 1e18 && power > 0; power *= 10 {
		all = append(all, power-1, power, power+1, 1-power, -power, -power-1)
		for range 1000 {
			n := int64(r.Uint64()) >> r.IntN(64)
			all = append(all, n, n/power*power)
		}
	}
	return all
}

func plain(width int, all []int64) (raw []byte) {
	for _, n := range all {
		raw = binary.LittleEndian.AppendUint64(raw, uint64(n))[:len(raw)+width]
	}
	return raw
}

func TestIntegersAndDecimalsManyAtATime(t *testing.T) {
	var small []int64
	for n := range int64(20_000) {
		small = append(small, n*4999>>(n%24))
	}
	for _, width := range []int{4, 8} {
		raw := plain(width, slices.Concat(small, someIntegers()))
		wantAsAppender(t, &leaf{scalar: scalar{record.Integer, "", appendSigned}, width: width, spelling: asInteger}, raw)
		for scale := range 9 {
			wantAsAppender(t, &leaf{scalar: scalar{record.Decimal, "", decimals(scale, false)}, width: width, spelling: asDecimal, scale: scale}, raw)
		}
	}
	wantAsAppender(t, &leaf{scalar: scalar{record.Bool, "", appendBool}, width: 1, spelling: asBool}, []byte{0, 1, 2, 255})
}

func TestDoublesManyAtATime(t *testing.T) {
	all := someIntegers()
	add := func(f float64) {
		stored := int64(math.Float64bits(f))
		all = append(all, stored, stored+1, stored-1)
	}
	for i, n := range someIntegers() {
		f, _ := strconv.ParseFloat(strconv.FormatInt(n, 10)+"e-"+strconv.Itoa(i%13), 64)
		add(f)
		add(float64(i) / 100)
	}
	for cents := range 20_000 {
		all = append(all, int64(math.Float64bits(float64(cents*4999)/100)))
	}
	for _, f := range []float64{math.Copysign(0, -1), math.NaN(), math.Inf(1), math.Inf(-1), 1e-7, 9e-7, 1e-6, 999999.99, 1e6, 99999999.9999999, 1e8, 1e21} {
		add(f)
	}
	wantAsAppender(t, &leaf{scalar: scalar{record.Float, "", appendFloat64}, width: 8, spelling: asDouble}, plain(8, all))
}

func TestDatesManyAtATime(t *testing.T) {
	all := someIntegers()
	const cycle = 146097 // the days after which the calendar repeats
	for day := range int64(cycle) {
		all = append(all, day-epochDay-9, lastDay-epochDay+9-day)
	}
	wantAsAppender(t, &leaf{scalar: scalar{record.Date, "", appendDate}, width: 4, spelling: asDate}, plain(4, all))
}

func TestMomentsManyAtATime(t *testing.T) {
	for _, unit := range []time.Duration{time.Millisecond, time.Microsecond, time.Nanosecond} {
		all := someIntegers()
		for second := int64(-90_000); second < 90_000; second += 7 {
			ticks := second * int64(time.Second/unit)
			all = append(all, ticks-1, ticks)
		}
		for _, tag := range []record.Tag{record.Timestamp, record.Instant} {
			l := &leaf{scalar: scalar{tag, "", timestamps(unit, tag == record.Instant)}, width: 8, spelling: asMoment, unit: unit}
			wantAsAppender(t, l, plain(8, all))
		}
	}
	var raw []byte
	for i, nanos := range someIntegers() {
		raw = binary.LittleEndian.AppendUint64(raw, uint64(nanos))
		raw = binary.LittleEndian.AppendUint32(raw, uint32(1_700_000+100*i))
	}
	wantAsAppender(t, &leaf{scalar: scalar{record.Timestamp, "", appendInt96}, width: 12, spelling: asMoment, unit: time.Nanosecond}, raw)
}

func TestACharacterDoesNotSpanValues(t *testing.T) {
	// The first byte of the second value's length would complete the first value's character.
	second := string(make([]byte, 0xa9))
	for _, data := range []string{"\x01\x00\x00\x00\xc3" + "\xa9\x00\x00\x00" + second, "\x01\x00\x00\x00\xc3\x01\x00\x00\x00\xa9"} {
		var v values
		if err := v.findPlain([]byte(data), 2, new(lease)); err != nil || v.allUTF8(2) {
			t.Errorf("%q passes for text (%v)", data, err)
		}
	}
}

func TestDictionariesOfEverySizeSpellAlike(t *testing.T) {
	type row struct {
		Wide   int64  `parquet:"wide,dict"`
		Narrow int32  `parquet:"narrow,dict"`
		Text   string `parquet:"text,dict"`
	}
	for _, distinct := range []int{100, 300, largeDictionary + 5} {
		var rows []row
		var want [][]string
		for i := range distinct + 700 {
			n := i * 7919 % distinct
			rows = append(rows, row{int64(n) * -1e9, int32(n), strconv.Itoa(n)})
			want = append(want, []string{strconv.FormatInt(int64(n)*-1e9, 10), strconv.Itoa(n), strconv.Itoa(n)})
		}
		expect.Equal(t, text(readAll(t, write(t, rows)).Strings()), text(want))
	}
}
