package ingest

// Lanes divides the workers among at most so many pools, each of which can read a
// small dataset while the others do. They are not closed, and p rests meanwhile.
func (p *Pool) Lanes(most int) []*Pool {
	lanes := make([]*Pool, min(most, len(p.workers)))
	for i := range lanes {
		lane := *p
		lane.workers = p.workers[i : i+1]
		lanes[i] = &lane
	}
	return lanes
}
