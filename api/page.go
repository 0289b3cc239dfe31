package api

import (
	"net/http"

	"github.com/radialine/radialine/internal/store"
)

// pageOptions holds the pagination options of every list.
type pageOptions struct {
	Cursor string `json:"cursor"`
	Limit  uint32 `json:"limit"`
}

func (o pageOptions) toPage(r *request) store.Page {
	return store.Page{Cursor: o.Cursor, Limit: int(o.Limit), Reserve: r.memory.grow}
}

// sendPage responds with the converted records under listName and, except on the last page, next_cursor.
func sendPage[Record, Item any](w *responseWriter, listName string, records []Record, nextCursor string, convert func(Record) Item) error {
	items := make([]Item, len(records))
	for i, record := range records {
		items[i] = convert(record)
	}
	response := map[string]any{listName: items}
	if nextCursor != "" {
		response["next_cursor"] = nextCursor
	}
	return w.sendJSON(http.StatusOK, response)
}
