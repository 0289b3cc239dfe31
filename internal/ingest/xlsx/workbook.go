// Package xlsx reads a sheet of an Office Open XML workbook.
//
// It does not use excelize, which cannot do so in bounded memory: its streaming rows are untyped strings, and
// looking up a cell's type or style loads the whole sheet.
package xlsx

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/flate"
	"golang.org/x/text/transform"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/ingest/stream"
	"github.com/radialine/radialine/internal/table"
)

// A workbook holds the parts of an xlsx file that its sheets share.
type workbook struct {
	*table.Builder
	archive       *zip.Reader
	sheets        []sheetEntry
	targets       map[string]string // part names, by relationship id and by relationship type
	uses1904Epoch bool
	// Shared string i is stringText[stringEnds[i]:stringEnds[i+1]].
	stringText []byte
	stringEnds []int
	styles     []numberStyle
}

type sheetEntry struct {
	name, id string
	hidden   bool
}

// maxEntries bounds a workbook's lists of sheets, relationships and formats.
const maxEntries = 1 << 16

// Read reads one sheet of the workbook in file into the builder. fields is nil in training.
func Read(ctx context.Context, builder *table.Builder, file []byte, o *table.Options, fields []table.Field) error {
	b := &workbook{Builder: builder, targets: map[string]string{}}
	if err := b.open(file); err != nil {
		return err
	}
	if err := b.readIndex(ctx); err != nil {
		return err
	}
	if err := errors.Join(b.readPart(ctx, b.targets["styles"], b.readStyles), b.readPart(ctx, b.targets["sharedStrings"], b.readStrings)); err != nil {
		return err
	}
	sheet, err := b.chooseSheet(ctx, o.Sheet)
	if err != nil {
		return err
	}
	r := &sheetReader{workbook: b, name: sheet.name}
	if b.targets[sheet.id] == "" {
		return newCorruptError()
	}
	return b.readPart(ctx, b.targets[sheet.id], func(t *tagReader) error { return r.read(t, o, fields) })
}

func newCorruptError() error {
	return fault.New(fault.Unprocessable, "the xlsx file is corrupt or truncated; open it in a spreadsheet program and save it again")
}

// open rejects an archive whose decompressed size exceeds the limit. archive/zip enforces each part's declared
// size.
func (w *workbook) open(file []byte) (err error) {
	const bytesPerEntry = 512
	if err := w.Memory.Add(bytesPerEntry * int64(bytes.Count(file, []byte("PK\x01\x02")))); err != nil {
		return err
	}
	w.archive, err = zip.NewReader(bytes.NewReader(file), int64(len(file)))
	if err != nil {
		return newCorruptError()
	}
	w.archive.RegisterDecompressor(zip.Deflate, flate.NewReader)
	remaining := uint64(w.Limits.Decompressed)
	for _, part := range w.archive.File {
		if part.UncompressedSize64 > remaining {
			return w.Limits.DecompressedError()
		}
		remaining -= part.UncompressedSize64
	}
	return nil
}

func (w *workbook) findPart(name string) *zip.File {
	for _, part := range w.archive.File {
		if strings.EqualFold(strings.ReplaceAll(part.Name, `\`, "/"), name) { // Some Windows tools write backslashes.
			return part
		}
	}
	return nil
}

// readPart calls read with the tags of the named part. It does nothing if name is empty.
func (w *workbook) readPart(ctx context.Context, name string, read func(*tagReader) error) error {
	if name == "" {
		return nil
	}
	part := w.findPart(name)
	if part == nil {
		return newCorruptError()
	}
	content, err := part.Open()
	if err != nil {
		return newCorruptError()
	}
	defer content.Close()
	text := stream.DecodeText(contextReader{ctx, content}, transform.Nop)
	tags := newTagReader(text, w.Limits)
	switch err := read(tags); {
	case ctx.Err() != nil:
		return ctx.Err()
	case tags.err == nil:
		return err
	case fault.KindOf(tags.err) == fault.Internal:
		return newCorruptError()
	}
	return tags.err
}

type contextReader struct {
	ctx context.Context
	io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}

func (w *workbook) readIndex(ctx context.Context) error {
	if w.findPart("_rels/.rels") != nil {
		if err := w.readRelationships(ctx, ""); err != nil {
			return err
		}
	}
	main := w.targets["officeDocument"]
	if strings.HasSuffix(main, ".bin") || w.findPart("mimetype") != nil && w.findPart("content.xml") != nil {
		return fault.New(fault.Unprocessable, "the file is an .ods or .xlsb workbook, which cannot be read; save it as .xlsx or CSV")
	}
	if !strings.HasSuffix(main, ".xml") || !strings.Contains(strings.ToLower(main), "workbook") {
		return fault.New(fault.Unprocessable, "the file is a zip archive, but not an xlsx workbook; send the table itself, plain or in gzip")
	}
	if err := w.readRelationships(ctx, main); err != nil {
		return err
	}
	return w.readPart(ctx, main, func(t *tagReader) error {
		for len(w.sheets) < maxEntries && t.next() {
			state := t.attribute("state")
			if t.isStartOf("sheet") {
				w.sheets = append(w.sheets, sheetEntry{fault.Truncate(t.attribute("name")), fault.Truncate(t.attribute("id")), state != "" && state != "visible"})
			} else if flag := t.attribute("date1904"); flag != "" {
				w.uses1904Epoch = flag == "1" || flag == "true"
			}
		}
		return nil
	})
}

// readRelationships records the names of the parts that owner refers to.
func (w *workbook) readRelationships(ctx context.Context, owner string) error {
	const maxLength = 1024
	directory, name := path.Split(owner)
	return w.readPart(ctx, directory+"_rels/"+name+".rels", func(t *tagReader) error {
		for len(w.targets) < maxEntries && t.next() {
			if !t.isStartOf("Relationship") || len(t.attribute("Id"))+len(t.attribute("Type"))+len(t.attribute("Target")) > maxLength {
				continue
			}
			target, absolute := strings.CutPrefix(t.attribute("Target"), "/")
			if !absolute {
				target = path.Join(directory, target)
			}
			w.targets[t.attribute("Id")], w.targets[path.Base(t.attribute("Type"))] = target, target
		}
		return nil
	})
}

// findFirstTable returns the first visible sheet that is not a title sheet.
func (w *workbook) findFirstTable(ctx context.Context, names []string) (sheetEntry, error) {
	const maxTitleSheets = 8
	visible := slices.DeleteFunc(slices.Clone(w.sheets), func(s sheetEntry) bool {
		return s.hidden || strings.Contains(w.targets[s.id], "chartsheets/")
	})
	if len(visible) == 0 {
		return sheetEntry{}, fault.New(fault.Unprocessable, "the workbook has no visible sheet; name a hidden one with the option sheet")
	}
	if len(visible) == 1 {
		return visible[0], nil
	}
	chosen := visible[max(0, slices.IndexFunc(visible[:min(len(visible), maxTitleSheets)], func(s sheetEntry) bool { return !w.isTitleSheet(ctx, s) }))]
	w.Warn("sheet %q was read, of %s; the option sheet chooses another", chosen.name, fault.QuoteTruncated(names))
	return chosen, nil
}

func (w *workbook) isTitleSheet(ctx context.Context, sheet sheetEntry) (isTitle bool) {
	const maxTitleLines = 20
	err := w.readPart(ctx, w.targets[sheet.id], func(t *tagReader) error {
		sample, err := (&sheetReader{workbook: w}).readSample(t)
		isTitle = len(sample) <= maxTitleLines && !slices.ContainsFunc(sample, func(row sheetRow) bool { return len(row.cells) != 1 || !row.cells[0].isString })
		return err
	})
	return isTitle && err == nil // Reading the sheet reports the error.
}

func (w *workbook) chooseSheet(ctx context.Context, requested string) (sheetEntry, error) {
	var names []string
	for _, sheet := range w.sheets {
		names = append(names, sheet.name)
	}
	if requested == "" {
		return w.findFirstTable(ctx, names)
	}
	i := table.FindName(names, requested)
	if i < 0 {
		i = parseCount(requested) - 1
	}
	if i < 0 || i >= len(names) {
		return sheetEntry{}, fault.New(fault.Unprocessable, "the workbook has no sheet %q; set sheet to one of %s, or to its position from 1", fault.Truncate(requested), fault.QuoteTruncated(names))
	}
	return w.sheets[i], nil
}

func (w *workbook) readStrings(t *tagReader) error {
	w.stringEnds = []int{0}
	for reservedBytes := 0; t.next(); {
		if !t.isStartOf("si") {
			continue
		}
		w.stringText = t.readString(w.stringText, "si")
		w.stringEnds = append(w.stringEnds, len(w.stringText))
		size := cap(w.stringText) + 8*cap(w.stringEnds)
		if size > reservedBytes {
			if err := w.Memory.Add(2 * int64(size-reservedBytes)); err != nil { // Growth copies the buffers.
				return err
			}
			reservedBytes = size
		}
	}
	return nil
}
