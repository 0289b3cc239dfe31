package xlsx

import (
	"cmp"
	"slices"
	"sort"
	"strings"

	"github.com/radialine/radialine/internal/table"
)

// A mergedRange is a cell merged across rows. Only the top row stores the value, which applies to all of them.
// pandas writes a repeated index value this way.
type mergedRange struct{ top, bottom int }

// addMerge records a range such as A2:A5.
func (r *sheetReader) addMerge(reference string) error {
	const bytesPerMerge = 64
	from, to, _ := strings.Cut(reference, ":")
	column, top := parseReference(from)
	_, bottom := parseReference(to)
	if bottom <= top {
		return nil
	}
	if r.merges == nil {
		r.merges = map[int][]mergedRange{}
	}
	r.merges[column] = append(r.merges[column], mergedRange{top, bottom})
	return r.Memory.Add(bytesPerMerge)
}

// fillMerges repeats the value of each merged cell in the rows that it covers.
func (r *sheetReader) fillMerges() error {
	for j := range r.Columns {
		merges := r.merges[j+r.leftOffset]
		if len(merges) == 0 {
			continue
		}
		sources := r.mapSourceRows(merges)
		if err := r.reserveRepeats(&r.Columns[j], sources); err != nil {
			return err
		}
		r.Columns[j].SelectRows(sources)
	}
	return nil
}

// mapSourceRows returns, for each row of a column, the row that holds its value.
func (r *sheetReader) mapSourceRows(merges []mergedRange) []int {
	slices.SortFunc(merges, func(a, b mergedRange) int { return cmp.Compare(a.top, b.top) })
	sources := make([]int, r.Rows)
	for row := range sources {
		sources[row] = row
		position := r.Positions.Lookup(row)
		i := sort.Search(len(merges), func(i int) bool { return merges[i].top >= position }) - 1
		if i >= 0 && position <= merges[i].bottom && row > 0 && r.Positions.Lookup(sources[row-1]) == merges[i].top {
			sources[row] = sources[row-1]
		}
	}
	return sources
}

// reserveRepeats checks the text that fillMerges will add against the limits.
func (r *sheetReader) reserveRepeats(c *table.RawColumn, sources []int) error {
	var added int64
	for row, text := range c.Texts() {
		for below := row + 1; below < len(sources) && sources[below] == row; below++ {
			added += int64(len(text))
		}
	}
	r.textBytes += added
	if r.textBytes > r.Limits.Decompressed {
		return r.Limits.DecompressedError()
	}
	return r.Memory.Add(2 * added) // Growth copies the buffer.
}
