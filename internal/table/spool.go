package table

import "context"

// Spool holds the requested columns of a source, to be taken some rows at a time.
type Spool struct {
	// Held has the columns that were to stay in memory.
	Held *Table
}

// NewSpool reads a source as Read does.
func NewSpool(ctx context.Context, request Request, _ []string) (*Spool, error) {
	whole, err := Read(ctx, request)
	return &Spool{whole}, err
}

// Take copies some rows of all the columns.
func (s *Spool) Take(rows []int32) (*Table, error) { return s.Held.Take(rows), nil }

// Close lets go of the rows.
func (s *Spool) Close() { s.Held = nil }
