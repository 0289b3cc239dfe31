package api

import (
	"bytes"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"net"
	"net/url"
	"regexp"
	"strings"

	"github.com/radialine/radialine/internal/fault"
	"github.com/radialine/radialine/internal/option"
)

const (
	// maxFormFields bounds the option fields of one form.
	maxFormFields = 100_000
	// maxFormFieldBytes bounds the value of one option field.
	maxFormFieldBytes = 1 << 20
	// maxURLEncodedBytes is the longest body that may be detected as a URL-encoded form.
	maxURLEncodedBytes = 64 << 10
	// A file part is buffered in chunks that double in size, from minChunkBytes to maxChunkBytes.
	minChunkBytes, maxChunkBytes = 16 << 10, 1 << 20
)

// curl labels every body as a URL-encoded form by default, so the content decides.
var (
	// urlEncodedPattern matches options, as from `curl -d model=iris -d dataset=ID`.
	urlEncodedPattern = regexp.MustCompile(`\A[a-z_]+(\.[a-z_0-9]+)?=[^\r\n]*\z`)
	// singleLinePattern matches what `curl -d @table.csv` sends: the file without its newlines.
	singleLinePattern = regexp.MustCompile(`\A[^\s\[{\x1f][^\r\n\x00]*\z`)
)

// The hints for curl commands that send one line instead of a table.
const (
	hintStrippedNewlines = "the body is one line of text: send a file with --data-binary @table.csv, with the @, and not with -d, which strips newlines"
	hintMissingAtSign    = `the part "file" is one line of text: send a file with -F file=@table.csv, with the @`
)

// payload is a request body, split into option fields and a file.
type payload struct {
	fields []option.Raw
	file   io.Reader
	// fileSize is -1 if unknown.
	fileSize int64
	// curlHint is set if the file is a single line, and names the probable cause.
	curlHint string
}

// splitBody separates a form's fields from its file. Any other body is the file.
func splitBody(r *request, body io.Reader, size int64) (payload, error) {
	result := payload{file: body, fileSize: size}
	contentType := r.Header.Get("Content-Type")
	if hasMediaType(contentType, "multipart/form-data") {
		return readMultipart(r, body, contentType)
	}
	if !hasMediaType(contentType, "application/x-www-form-urlencoded") {
		return result, nil
	}
	prefix, err := io.ReadAll(io.LimitReader(body, maxURLEncodedBytes))
	if err == nil && len(prefix) < maxURLEncodedBytes && urlEncodedPattern.Match(prefix) {
		result.fields, err = option.ParseQuery(string(prefix))
		return result, err
	}
	result.file = io.MultiReader(bytes.NewReader(prefix), body)
	if singleLinePattern.Match(prefix) {
		result.curlHint = hintStrippedNewlines
	}
	return result, err
}

func hasMediaType(header, mediaType string) bool {
	return len(header) >= len(mediaType) && strings.EqualFold(header[:len(mediaType)], mediaType)
}

// readMultipart reads a whole form. The file is buffered, because a later field may be a parsing option.
func readMultipart(r *request, body io.Reader, contentType string) (payload, error) {
	_, parameters, err := mime.ParseMediaType(contentType)
	if err != nil || parameters["boundary"] == "" {
		return payload{}, fault.New(fault.Invalid, "the Content-Type multipart/form-data has no boundary; let the client set that header, as curl -F does")
	}
	form := multipartForm{fields: url.Values{}, file: bufferedFile{memory: &r.memory}}
	if err := form.readParts(multipart.NewReader(body, parameters["boundary"])); err != nil {
		if fault.KindOf(err) == fault.Internal {
			err = fault.New(fault.Invalid, "the multipart form is malformed or truncated: %.120v", err)
		}
		return payload{}, err
	}
	_, err = io.Copy(io.Discard, body) // A compressed body's checksum follows the final boundary.
	return payload{fields: option.FromValues(form.fields), file: &form.file, fileSize: form.file.size, curlHint: form.curlHint}, err
}

type multipartForm struct {
	fields   url.Values
	file     bufferedFile
	hasFile  bool
	curlHint string
}

func (f *multipartForm) readParts(parts *multipart.Reader) error {
	for range maxFormFields {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // A wrapped EOF means a truncated form.
			return nil
		}
		if err == nil {
			err = f.addPart(part)
		}
		if err != nil {
			return err
		}
	}
	return fault.New(fault.TooLarge, "the form has more than %d fields; send long lists as JSON", maxFormFields)
}

func (f *multipartForm) addPart(part *multipart.Part) error {
	name := part.FormName()
	if name == "file" {
		if f.hasFile {
			return fault.New(fault.Invalid, `the form has two parts named "file"; send one table`)
		}
		f.hasFile = true
		err := f.file.readAll(part)
		// A browser sends a part without a file name for a file input that was left empty.
		if err == nil && part.FileName() != "" && f.file.size == 0 {
			return fault.New(fault.Unprocessable, "the file %.80q is empty", part.FileName())
		}
		if err == nil && part.FileName() == "" && singleLinePattern.Match(f.file.chunks[0]) {
			f.curlHint = hintMissingAtSign
		}
		return err
	}
	if part.FileName() != "" && name != "params" {
		return fault.New(fault.Invalid, `the form has a file in the part %.80q; name the table's part "file", as in curl -F file=@table.csv`, name)
	}
	var text strings.Builder
	if _, err := io.Copy(&text, io.LimitReader(part, maxFormFieldBytes+1)); err != nil {
		return err
	}
	if text.Len() > maxFormFieldBytes {
		return fault.New(fault.TooLarge, `the form field %.80q is too long for an option; a table goes in the part "file"`, name)
	}
	f.fields.Add(name, text.String())
	return f.file.memory.grow(int64(len(name) + text.Len()))
}

// bufferedFile holds a file part in reserved memory. Reading it releases that memory.
type bufferedFile struct {
	chunks net.Buffers
	size   int64
	memory *requestMemory
}

func (f *bufferedFile) readAll(part io.Reader) error {
	for chunkSize := minChunkBytes; ; chunkSize = min(2*chunkSize, maxChunkBytes) {
		if err := f.memory.grow(int64(chunkSize)); err != nil {
			return err
		}
		chunk := bytes.NewBuffer(make([]byte, 0, chunkSize+bytes.MinRead))
		n, err := io.CopyN(chunk, part, int64(chunkSize))
		f.chunks = append(f.chunks, chunk.Bytes())
		f.size += n
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

func (f *bufferedFile) Read(p []byte) (int, error) {
	n, err := f.chunks.Read(p)
	_ = f.memory.grow(-int64(n)) // Shrinking cannot fail.
	return n, err
}
