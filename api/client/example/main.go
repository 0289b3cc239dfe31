// Command example trains a model on the iris table and calls it. Start a server, and then run it
// from the repository's root:
//
//	go run ./api/client/example http://localhost:8080
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/radialine/radialine/api/client"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: example SERVER_URL")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, url string) error {
	table, err := os.Open("examples/iris.csv")
	if err != nil {
		return err
	}
	defer table.Close()

	c := &client.Client{URL: url}
	job, err := c.TrainAndWait(ctx, client.TrainParams{Model: "iris", Target: []string{"species"}}, table)
	if err != nil {
		return err
	}
	flower := map[string]any{"sepal_length": 5.1, "sepal_width": 3.5, "petal_length": 1.4, "petal_width": 0.2}
	response, err := c.PredictRows(ctx, job.Model, flower)
	if err != nil {
		return err
	}
	fmt.Println(response.Predictions[0]) // setosa
	return nil
}
