package adaline_test

import (
	"fmt"
	"testing"

	"github.com/radialine/radialine/internal/models/learn/learntest"
)

func BenchmarkTwentyShuffledEpochs(b *testing.B) {
	for _, shape := range [][3]int{{200_000, 32, 1}, {200_000, 2, 1}, {200_000, 33, 1}, {30_000, 200, 1}, {5000, 2000, 1}, {50_000, 32, 26}} {
		rows, inputs, outputs := shape[0], shape[1], shape[2]
		p := newLinearSet(rows, inputs, outputs, 0.5)
		for _, c := range [][2]string{{"derived", ``}, {"given", `, "learning_rate": 0.0002`}, {"l2", `, "l2": 0.0001`}} {
			b.Run(fmt.Sprintf("%dx%d/outputs=%d/%s", rows, inputs, outputs, c[0]), func(b *testing.B) {
				for b.Loop() {
					mustFit(b, p, `{"max_epochs": 20, "tolerance": 0`+c[1]+`}`)
				}
			})
		}
	}
}

func BenchmarkDefaultFit(b *testing.B) {
	p := newLinearSet(200_000, 32, 1, 0.5)
	for _, params := range []string{`{}`, `{"rule": "least_squares"}`, `{"batch_size": 32}`, `{"rule": "nlms"}`} {
		b.Run(params, func(b *testing.B) {
			for b.Loop() {
				mustFit(b, p, params)
			}
		})
	}
}

func BenchmarkScores(b *testing.B) {
	p := newLinearSet(1000, 32, 1, 0.5)
	network := mustFit(b, p, `{}`).Network
	scores, x := learntest.ComputeScores(network, p).RawMatrix().Data, p.X.RawMatrix().Data
	for _, rows := range []int{1, 1000} {
		b.Run(fmt.Sprint("rows=", rows), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				network.Scores(scores[:rows], x[:32*rows])
			}
		})
	}
}
