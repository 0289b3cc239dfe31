package logformat

import (
	"encoding/binary"
	"math/bits"
)

const (
	entryBytes = 16
	// entriesPerPage keeps a page under the 2 KiB at which Postgres moves a value out of its row.
	entriesPerPage = 64
	// fullRunEntries is the size from which a run is no longer merged. It trades the length of a merge's
	// transaction against the number of runs that a lookup reads, about 40 for ten million records.
	fullRunEntries = 1 << 18
	// mergeFactorBits is log₂ of the number of runs of a size class that are merged.
	mergeFactorBits = 3
)

// Entry states that the block with this number has a record with this key.
type Entry struct{ Key, Block int64 }

// Run is an immutable hash table of entries. Its pages are numbered from 0, and all of them exist.
type Run struct {
	Number     int64
	EntryCount int64
	// NewestAt is the time at which the newest of the run's blocks was written.
	NewestAt int64
}

// CountPages returns the number of pages.
func (r Run) CountPages() int64 { return r.EntryCount/entriesPerPage + 1 }

// FindPage returns the number of the page that holds a key's entries.
func (r Run) FindPage(key int64) int64 {
	page, _ := bits.Mul64(uint64(key), uint64(r.CountPages()))
	return int64(page)
}

// EncodePages returns the pages of the run that consists of entries.
func EncodePages(entries []Entry) [][]byte {
	run := Run{EntryCount: int64(len(entries))}
	pages := make([][]byte, run.CountPages())
	for i := range pages {
		pages[i] = make([]byte, 0, entryBytes*entriesPerPage*5/4)
	}
	for _, entry := range entries {
		page := &pages[run.FindPage(entry.Key)]
		*page = binary.LittleEndian.AppendUint64(*page, uint64(entry.Key))
		*page = binary.LittleEndian.AppendUint64(*page, uint64(entry.Block))
	}
	return pages
}

// ForEachEntry calls visit with each entry of a page.
func ForEachEntry(page []byte, visit func(Entry)) error {
	d := Decoder{Data: page}
	for len(d.Data) > 0 {
		visit(Entry{Key: int64(d.ReadUint64()), Block: int64(d.ReadUint64())})
	}
	return d.Err
}

// SelectMerge returns the runs to merge next, or nil. It implements size-tiered compaction: runs whose
// sizes have the same ⌊log₈⌋ are merged once there are eight of them, or they add up to a full run.
func SelectMerge(runs []Run) []Run {
	byClass, entryCounts := map[int][]Run{}, map[int]int64{}
	for _, run := range runs {
		if run.EntryCount >= fullRunEntries {
			continue
		}
		class := (bits.Len64(uint64(run.EntryCount)) - 1) / mergeFactorBits
		byClass[class] = append(byClass[class], run)
		entryCounts[class] += run.EntryCount
		if len(byClass[class]) == 1<<mergeFactorBits || entryCounts[class] >= fullRunEntries {
			return byClass[class]
		}
	}
	return nil
}
