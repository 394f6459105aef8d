package run

import "sync"

// A chain is entries whose keys ascend and do not repeat: a [Run], a [tempRun], or blocks that are [held].
type chain interface{ Stream() Stream }

// held is a chain in memory.
type held struct{ blocks []*Block }

func (h *held) Stream() Stream {
	blocks := h.blocks
	return func() (*Block, error) {
		if len(blocks) == 0 {
			return nil, nil
		}
		b := blocks[0]
		blocks = blocks[1:]
		return b, nil
	}
}

// runOf returns nil for a chain in memory.
func runOf(c chain) *Run {
	switch c := c.(type) {
	case *Run:
		return c
	case *tempRun:
		return &c.Run
	}
	return nil
}

// runsOf leaves out the chains in memory.
func runsOf(chains []chain) (runs []*Run) {
	for _, c := range chains {
		if r := runOf(c); r != nil {
			runs = append(runs, r)
		}
	}
	return runs
}

func chainsOf(runs []*Run) []chain {
	chains := make([]chain, len(runs))
	for i, r := range runs {
		chains[i] = r
	}
	return chains
}

func streams(chains []chain) []Stream {
	all := make([]Stream, len(chains))
	for i, c := range chains {
		all[i] = c.Stream()
	}
	return all
}

// exclusive returns r for several cores, of which only one at a time calls its Read.
func (r *Run) exclusive() *Run {
	var reading sync.Mutex
	return &Run{Index: r.Index, Read: func(dst []byte, n int) ([]byte, error) {
		reading.Lock()
		defer reading.Unlock()
		return r.Read(dst, n)
	}}
}
