package expect

import "os"

// Cases returns how many of its cases a long test is to try: a few, or all of them
// if PWHIST_TEST_THOROUGH is set, as it is in CI.
func Cases[N int | uint64](few, all N) N {
	if os.Getenv("PWHIST_TEST_THOROUGH") != "" {
		return all
	}
	return few
}
