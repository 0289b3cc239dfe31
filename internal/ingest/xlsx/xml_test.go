package xlsx

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/radialine/radialine/internal/table"
)

// listTagsWithEncodingXML describes each tag as FuzzTags does. ok is false if encoding/xml rejects the text.
func listTagsWithEncodingXML(text string) (tags []string, ok bool) {
	decoder, precedingText := xml.NewDecoder(strings.NewReader(text)), ""
	for {
		token, err := decoder.RawToken()
		if err != nil {
			return tags, errors.Is(err, io.EOF)
		}
		switch token := token.(type) {
		case xml.StartElement:
			value := ""
			if i := slices.IndexFunc(token.Attr, func(a xml.Attr) bool { return a.Name.Local == "r" && !strings.HasPrefix(a.Name.Space, "xmlns") }); i >= 0 {
				value = token.Attr[i].Value
			}
			tags = append(tags, fmt.Sprintf("%q true %s %q", precedingText, token.Name.Local, value))
			precedingText = ""
		case xml.EndElement:
			tags = append(tags, fmt.Sprintf(`%q false %s ""`, precedingText, token.Name.Local))
			precedingText = ""
		case xml.CharData:
			precedingText += string(token)
		case xml.Directive:
			return nil, false
		}
	}
}

// FuzzTags compares tagReader with encoding/xml.
func FuzzTags(f *testing.F) {
	f.Add("<?xml version='1.0'?>\r\n<x:c xmlns:r='n' t = \"a>b\" x:r='&lt;&#65;'><!-- <c> -->a&amp;<![CDATA[<b>]]><v/></x:c >")
	f.Add("<a>" + strings.Repeat("<c r='A1'>text</c>", 4000))
	// Workbooks have no names with an empty prefix or several colons, and no references to C1 controls or NUL.
	unsupported := regexp.MustCompile(`[<\s/"']:|:[^\s=>]*:|:[\s=/>]|&#0*(1[2-5]\d)?;|&#x0*([89][[:xdigit:]])?;|&#\d;`)
	f.Fuzz(func(t *testing.T, text string) {
		reader := newTagReader(iotest.HalfReader(strings.NewReader(text)), table.DefaultLimits())
		var actual []string
		for reader.next() {
			actual = append(actual, fmt.Sprintf("%q %v %s %q", reader.precedingText, reader.isStart, reader.name, reader.attribute("r")))
		}
		expected, ok := listTagsWithEncodingXML(text)
		if ok && !unsupported.MatchString(text) && (reader.err != nil || !slices.Equal(actual, expected)) {
			t.Fatalf("got %q and error %v, expected %q", actual, reader.err, expected)
		}
	})
}
