package ingest

// Lanes divides the workers among at most so many pools, each of which can read a
// small dataset while the others do. They are not closed, and p rests meanwhile.
//
// A small dataset gains nothing from a GPU. If one was asked for by name, there are no lanes.
func (p *Pool) Lanes(most int) []*Pool {
	if p.gpu != nil && p.gpu.required {
		return nil
	}
	lanes := make([]*Pool, min(most, len(p.workers)))
	for i := range lanes {
		lanes[i] = &Pool{budget: p.budget, workers: p.workers[i : i+1]}
	}
	return lanes
}
