package record

import (
	"math"
	"math/big"
	"strings"
	"testing"
	"time"
)

func TestAppendNumber(t *testing.T) {
	zeros := strings.Repeat("0", maxPadding)
	for want, spellings := range map[string][]string{
		"0":                 {"0", "-0", "+0.00", "0e5", "-.0", "00"},
		"123":               {"123", "0123", "+123", "123.", "123.000", "1.23e2", "12300E-2"},
		"-0.5":              {"-0.5", "-.5", "-0.50", "-5e-1"},
		"90071992547409931": {"90071992547409931", "9.0071992547409931e16"},
		"1" + zeros:         {"1" + zeros, "1e40"},
		"1e+41":             {"10" + zeros, "1e41"},
		"0." + zeros + "1":  {"1e-41"},
		"1.5e-42":           {"0.0" + zeros + "15"},
		"1e+999999999":      {"1e999999999", "10e999999998"},
		"NaN":               {"NaN", "nan", "-nan"},
		"Infinity":          {"inf", "+Inf", "INFINITY"},
		"-Infinity":         {"-inf", "-Infinity"},
		"":                  {"", "-", ".", "e5", "1e", "1e+", "1.2.3", "1,000", " 1", "1 ", "0x10", "1_0", "--1", "1e99999999999999999999", "١"},
	} {
		for _, spelling := range spellings {
			if got, ok := AppendNumber([]byte("="), []byte(spelling)); string(got) != "="+want || ok != (want != "") {
				t.Errorf("%q: got %q, %v, want %q", spelling, got[1:], ok, want)
			}
		}
	}
}

// math/big is the reference for both the value and its rounding.
func FuzzNumber(f *testing.F) {
	for _, seed := range []string{"0", "-0.50", "9.995", "99.9", "0.005", "-0.004", "1e41", "1.25e-3", "NaN", "1."} {
		f.Add(seed, uint8(2))
		f.Add(seed, uint8(0))
	}
	f.Fuzz(func(t *testing.T, spelling string, places uint8) {
		got, ok := AppendNumber(nil, []byte(spelling))
		if !ok {
			return
		}
		if again, _ := AppendNumber(nil, got); string(again) != string(got) {
			t.Fatalf("%q is %s, which is %s", spelling, got, again)
		}
		d, finite := parseDecimal(nil, []byte(spelling), '.')
		if !finite || len(d.digits) == 0 || d.point > 500 || d.point < -500 {
			return
		}
		if long := d.appendTo(nil); string(long) != string(got) {
			t.Fatalf("%q is both %s and %s", spelling, got, long)
		}
		want, _ := new(big.Rat).SetString(spelling)
		if value, _ := new(big.Rat).SetString(string(got)); value.Cmp(want) != 0 {
			t.Fatalf("%q became %s", spelling, got)
		}
		rounded, _ := AppendNumber(nil, []byte(want.FloatString(int(places))))
		if got := d.round(int(places)).appendTo(nil); string(got) != string(rounded) {
			t.Fatalf("%q to %d places: got %s, want %s", spelling, places, got, rounded)
		}
	})
}

func TestCanonicalText(t *testing.T) {
	huge, _ := new(big.Int).SetString("-123456789012345678901234567890", 10)
	at := time.Date(2024, 3, 1, 7, 0, 5, 9_900_000, time.FixedZone("", 8*3600))
	for want, got := range map[string][]byte{
		"1.50":                             AppendDecimal64(nil, 150, 2),
		"-0.05":                            AppendDecimal64(nil, -5, 2),
		"0.00":                             AppendDecimal(nil, new(big.Int), 2),
		"1500":                             AppendDecimal64(nil, 15, -2),
		"0":                                AppendDecimal64(nil, 0, -2),
		"7e-2000000000":                    AppendDecimal64(nil, 7, 2e9),
		"-922337203685477580.8":            AppendDecimal64(nil, math.MinInt64, 1),
		"-123456789012345678901234567.890": AppendDecimal(nil, huge, 3),
		"0.1":                              AppendFloat(nil, float64(float32(0.1)), 32),
		"1e+21":                            AppendFloat(nil, 1e21, 64),
		"1e-07":                            AppendFloat(nil, 1e-7, 64),
		"-0":                               AppendFloat(nil, math.Copysign(0, -1), 64),
		"NaN":                              AppendFloat(nil, math.NaN(), 64),
		"-Infinity":                        AppendFloat(nil, math.Inf(-1), 64),
		"-0043-03-15":                      AppendDate(nil, time.Date(-43, 3, 15, 0, 0, 0, 0, time.UTC)),
		"12345-01-02":                      AppendDate(nil, time.Date(12345, 1, 2, 0, 0, 0, 0, time.UTC)),
		"-838:00:00":                       AppendTime(nil, -838*time.Hour),
		"2024-03-01T07:00:05.0099":         AppendTimestamp(nil, at),
		"2024-02-29T23:00:05.0099Z":        AppendInstant(nil, at),
	} {
		if string(got) != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
