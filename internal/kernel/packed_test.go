package kernel

import (
	"math/rand/v2"
	"testing"
)

func TestTilesMatchPortableGo(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 3))
	for k := 1; k <= 20; k++ {
		var b PackedMatrix
		b.Pack(newGuardedMatrix(rng, k, panelWidth))
		a, actual := newGuardedMatrix(rng, tileRows, k), newGuardedMatrix(rng, tileRows, panelWidth)
		expected := cloneMatrix(actual)
		kernels.productTile(k, 1.5, a.Data, a.Stride, 1, b.data, actual.Data, actual.Stride)
		productTileGo(k, 1.5, a.Data, a.Stride, 1, b.data, expected.Data, expected.Stride)
		requireClose(t, "product", actual.Data, expected.Data, 1e-13)
		a, actual = newGuardedMatrix(rng, 3*tileRows, k), newGuardedMatrix(rng, 3*tileRows, panelWidth)
		expected = cloneMatrix(actual)
		kernels.distanceTiles(a.Rows, k, a.Data, a.Stride, b.data, actual.Data, actual.Stride)
		distanceTilesGo(a.Rows, k, a.Data, a.Stride, b.data, expected.Data, expected.Stride)
		requireClose(t, "distance", actual.Data, expected.Data, 1e-13)
	}
}

func TestRowDistancesMatchPortableGoAndBatch(t *testing.T) {
	rng := rand.New(rand.NewPCG(9, 9))
	for count := 1; count <= 100; count++ {
		inputs := 1 + rng.IntN(9)
		var points PackedMatrix
		points.Pack(newGuardedMatrix(rng, inputs, count))
		x, batch := newGuardedMatrix(rng, tileRows, inputs), newGuardedMatrix(rng, tileRows, padToPanels(count))
		points.SquaredDistances(batch, x)
		singleRow, checkGuards := newGuardedSlice(t, rng, padToPanels(count))
		kernels.distanceRow(singleRow, Row(x, 1), points.data)
		requireClose(t, "row", singleRow, Row(batch, 1), 0)
		checkGuards()
		distanceRowGo(singleRow, Row(x, 1), points.data)
		requireClose(t, "portable row", singleRow, Row(batch, 1), 1e-13)
	}
}

func TestDistancesAreExactFarFromTheOrigin(t *testing.T) {
	x := NewMatrix(7, 2)
	for i := range x.Rows {
		copy(Row(x, i), []float64{1e9 + float64(i), -1e9})
	}
	var points PackedMatrix
	points.PackTransposed(x)
	actual := NewPaddedMatrix(x.Rows, x.Rows)
	points.SquaredDistances(actual, x)
	for i := range x.Rows {
		for j := range x.Rows {
			if expected := float64((i - j) * (i - j)); Row(actual, i)[j] != expected {
				t.Fatalf("distance %d,%d is %v, expected %v", i, j, Row(actual, i)[j], expected)
			}
		}
	}
}

func TestRowProductIsIndependentOfBatch(t *testing.T) {
	rng := rand.New(rand.NewPCG(4, 4))
	var weights PackedMatrix
	weights.Pack(newGuardedMatrix(rng, 37, 17))
	x, batch := newGuardedMatrix(rng, 11, 37), NewMatrix(11, 17)
	weights.AddProduct(batch, x)
	for i := range x.Rows {
		singleRow := NewMatrix(1, 17)
		weights.AddProduct(singleRow, Slice(x, i, 0, 1, x.Cols))
		requireClose(t, "row", singleRow.Data, Row(batch, i), 0)
	}
}
