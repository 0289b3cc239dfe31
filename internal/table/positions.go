package table

import (
	"fmt"
	"sort"
)

// SourcePositions maps row indexes to positions in the upload, such as line numbers. It stores an entry only
// where positions are not consecutive.
type SourcePositions struct {
	Unit    string          `json:"Noun"`
	Offsets []PositionEntry `json:"Jumps"`
}

// A PositionEntry starts a run of rows at consecutive positions.
type PositionEntry struct {
	Row      int `json:"Row"`
	Position int `json:"Position"`
}

// Add records the position of a row. Rows must be added in ascending order.
func (p *SourcePositions) Add(row, position int) {
	last := PositionEntry{0, 1}
	n := len(p.Offsets)
	if n > 0 {
		last = p.Offsets[n-1]
	}
	if position-last.Position != row-last.Row {
		p.Offsets = append(p.Offsets, PositionEntry{row, position})
	}
}

// Lookup returns the 1-based position of a row.
func (p *SourcePositions) Lookup(row int) int {
	i := sort.Search(len(p.Offsets), func(i int) bool { return p.Offsets[i].Row > row })
	if i == 0 {
		return row + 1
	}
	return p.Offsets[i-1].Position + row - p.Offsets[i-1].Row
}

// Describe formats a row's position, such as "line 12".
func (p *SourcePositions) Describe(row int) string {
	if p.Unit == "" {
		return fmt.Sprintf("row %d", p.Lookup(row))
	}
	return fmt.Sprintf("%s %d", p.Unit, p.Lookup(row))
}

// exclude returns the rows in [0, rowCount) that are not in the ascending list excluded, and their positions.
func (p *SourcePositions) exclude(excluded []int, rowCount int) (retained []int, positions SourcePositions) {
	retained, positions.Unit = make([]int, 0, rowCount-len(excluded)), p.Unit
	for row := range rowCount {
		if len(excluded) > 0 && excluded[0] == row {
			excluded = excluded[1:]
			continue
		}
		positions.Add(len(retained), p.Lookup(row))
		retained = append(retained, row)
	}
	return retained, positions
}
