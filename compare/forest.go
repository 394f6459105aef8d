package compare

// noRow is the position of a row that does not exist.
const noRow = -1

// childrenFirst orders the rows of a forest so that each comes before its
// parent. It loops where a walk would recurse, so depth costs nothing. Rows on
// a cycle are left out.
func childrenFirst(parent []int) []int {
	waiting := make([]int, len(parent))
	for _, p := range parent {
		if p != noRow {
			waiting[p]++
		}
	}
	order := make([]int, 0, len(parent))
	for row, children := range waiting {
		if children == 0 {
			order = append(order, row)
		}
	}
	for next := 0; next < len(order); next++ {
		if p := parent[order[next]]; p != noRow {
			waiting[p]--
			if waiting[p] == 0 {
				order = append(order, p)
			}
		}
	}
	return order
}
