package ingest

// firstLine returns what to add to the numbers of the reader's lines.
func (l *layout) firstLine() (int64, error) {
	if l.linesBefore == nil {
		return 0, nil
	}
	return l.linesBefore()
}

// renumber gives the batch's losses and notes the lines that they have in the whole file.
func (w *worker) renumber() error {
	b := &w.rows
	if len(b.Lost) == 0 && len(b.Notes) == 0 {
		return nil
	}
	before, err := w.firstLine()
	if err != nil {
		return err
	}
	for i := range b.Lost {
		if b.Lost[i].Line > 0 {
			b.Lost[i].Line += before
		}
	}
	for i := range b.Notes {
		if b.Notes[i].First > 0 {
			b.Notes[i].First += before
		}
	}
	return nil
}
