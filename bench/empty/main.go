// Command empty serves a chi handler that does nothing, as an upper bound for the rate of /predict.
package main

import (
	"io"
	"log"
	"net/http"
	"os"

	"github.com/go-chi/chi/v5"
)

func main() {
	mux := chi.NewRouter()
	mux.HandleFunc("/*", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "{}") })
	log.Fatal(http.ListenAndServe(os.Args[1], mux))
}
