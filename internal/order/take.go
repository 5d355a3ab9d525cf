package order

// Take returns the given rows of a column, or nil for a nil column.
func Take[T any](column []T, rows []int32) []T {
	if column == nil {
		return nil
	}
	taken := make([]T, len(rows))
	for i, row := range rows {
		taken[i] = column[row]
	}
	return taken
}
